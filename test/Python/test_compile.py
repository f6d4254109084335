import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import mgpu
import numpy as np
import pytest
from conftest import BACKEND

ANSWER = """func.func @answer() -> i32 {
  %0 = arith.constant 42 : i32
  return %0 : i32
}"""
TOOLS = Path(sys.executable).parent


def test_each_kind_of_source(tmp_path):
    from torch_mlir import ir

    path = tmp_path / 'an "odd" {name}.mlir'
    path.write_text(ANSWER.replace("\n", "\r\n"), encoding="utf-16")
    with ir.Context():
        foreign = ir.Module.parse(ANSWER)
    with open(tmp_path / "bytecode", "wb") as file:
        foreign.operation.write_bytecode(file)
    bytecode = (tmp_path / "bytecode").read_bytes()
    for source in [
        path,
        str(path),
        ANSWER,
        "\ufeff" + ANSWER,
        ANSWER.encode(),
        bytecode,
        foreign,
    ]:
        assert mgpu.compile(source).answer() == 42


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("missing.mlir", {}, "cannot read 'missing.mlir'"),
        ("", {}, "empty"),
        (
            ANSWER.replace("return %0", "return %1"),
            {},
            r"(?s):3:10: error: .*return %1",
        ),
        (ANSWER, {"pipeline": '--no-"such"-pass'}, "no-such-pass"),
        (ANSWER, {"shared_libs": ["libmissing.so"]}, "libmissing.so"),
        (ANSWER, {"device": 63}, "device 63 does not exist"),
        (
            ANSWER,
            {"check": True},
            "check cannot be '1', since this process began with '0'",
        ),
        (
            "func.func private @gone()\nfunc.func @f() { call @gone() : () -> () return }",
            {},
            "gone",
        ),
    ],
)
def test_errors_say_why(source, options, message):
    with pytest.raises(mgpu.Error, match=message):
        mgpu.compile(source, **options)


def test_host_code_cannot_end_the_interpreter():
    module = mgpu.compile("""
    func.func private @exit(i32)
    func.func @leave(%status: i32) {
      call @exit(%status) : (i32) -> ()
      return
    }
    func.func @divide(%a: i32, %b: i32) -> i32 {
      %c = arith.divsi %a, %b : i32
      return %c : i32
    }
    func.func @load(%m: memref<1xi64>, %i: index) -> i64 {
      %value = memref.load %m[%i] : memref<1xi64>
      return %value : i64
    }
    func.func @allocate(%count: index) -> i8 {
      %one = arith.constant 1 : i8
      %c0 = arith.constant 0 : index
      %m = gpu.alloc host_shared (%count) : memref<?xi8>
      memref.store %one, %m[%c0] : memref<?xi8>
      return %one : i8
    }
    func.func @tasks(%m: memref<?xi64>, %at: index) -> i64 {
      %c0 = arith.constant 0 : index
      %first, %loaded = async.execute -> !async.value<i64> {
        %value = memref.load %m[%at] : memref<?xi64>
        async.yield %value : i64
      }
      %second = async.execute [%first] (%loaded as %value: !async.value<i64>) {
        %next = arith.addi %value, %value : i64
        memref.store %next, %m[%c0] : memref<?xi64>
        async.yield
      }
      async.await %second : !async.token
      %result = memref.load %m[%c0] : memref<?xi64>
      return %result : i64
    }
    func.func @peek() -> i8 {
      %c0 = arith.constant 0 : index
      %block = gpu.alloc () : memref<1xi8>
      %table = memref.alloca() : memref<memref<1xi8>>
      memref.store %block, %table[] : memref<memref<1xi8>>
      %hidden = memref.load %table[] : memref<memref<1xi8>>
      %value = memref.load %hidden[%c0] : memref<1xi8>
      return %value : i8
    }
    func.func @overlapping(%m: memref<2x2xf32, strided<[1, 1]>>) {
      return
    }
    func.func @task(%holds: i1) {
      %token = async.execute {
        cf.assert %holds, "in a task"
        async.yield
      }
      async.await %token : !async.token
      return
    }""")
    for call, message in [
        (lambda: module.leave(3), "called exit"),
        (lambda: module.divide(1, 0), "division by zero"),
        (lambda: module.load(np.zeros(1, np.int64), 2**55), "illegal memory access"),
        (lambda: module.allocate(2**62), "out of .*memory"),
        (module.peek, "touched device memory at offset 0 .*gpu.memcpy"),
        (lambda: module.task(False), "in a task"),
        (lambda: module.tasks(np.ones(1, np.int64), 2**55), "illegal memory access"),
        (
            lambda: module.overlapping(np.ones((2, 2), np.float32)),
            "argument 1.*overlap",
        ),
    ]:
        with pytest.raises(mgpu.Error, match=message):
            call()
        assert module.tasks(np.full(1, 21), 0) == 42
        assert module.divide(6, 2) == 3
        module.task(True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%m = memref.alloca() : !M", "memref.alloca"),
        ("%m = memref.alloc() : !M  memref.dealloc %m : !M", "has freed"),
        ("%m = gpu.alloc () : !M  gpu.dealloc %m : !M", "has freed"),
        (
            "%m = gpu.alloc host_shared () : !M  %t = memref.alloca() : memref<!M> "
            "memref.store %m, %t[] : memref<!M>  %n = memref.load %t[] : memref<!M> "
            "memref.dealloc %n : !M",
            "use gpu.dealloc",
        ),
        ("%m = memref.alloca() : !M  memref.dealloc %m : !M", "not allocated"),
    ],
)
def test_nor_can_mistakes_with_memory(body, message):
    source = f"!M = memref<4xf32> func.func @f() -> !M {{ {body} return %m : !M }}"
    function = mgpu.compile(source).f
    for _ in range(2):
        with pytest.raises(mgpu.Error, match=message):
            function()


def test_the_compiler_cannot_either(python):
    printed = python("""
        import resource
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
        try:
            mgpu.compile("module {" * 100_000 + "}" * 100_000)
        except mgpu.Error as error:
            print(error)""")
    assert re.search("the compiler (failed|ended)", printed)


def test_import_loads_nothing(python):
    maps = python("print(open('/proc/self/maps').read())")
    assert "libmgpu" not in maps
    assert "libcuda" not in maps


def test_it_needs_no_llvm_and_no_tools(python):
    environment = {**os.environ, "PATH": "", "MGPU_CACHE": "off"}
    printed = python(
        """
        print(mgpu.compile(SOURCE).twice(np.ones((1, 2), np.float32)))
        print(open("/proc/self/maps").read())""",
        env=environment,
    )
    assert printed.startswith("[[2. 2.]]")
    assert not re.search("/lib(LLVM|MLIR)|/libmlir", printed)
    compiler = ctypes.CDLL(str(mgpu.path("runtime").with_name("libmgpu-compiler.so")))
    assert not hasattr(compiler, "LLVMContextCreate")


def test_settings_are_arguments(python, tmp_path):
    printed = python("""
        import os
        try:
            mgpu.compile(SOURCE, backend="tpu")
        except mgpu.Error as error:
            print(error)
        module = mgpu.compile(SOURCE, backend="cpu", cpu_devices=2, device=1, cache="mine",
                              trace=True, check=True)
        print(module.backend, module.device, module.twice(np.ones((1, 1), np.float32)))
        print(mgpu.compile(SOURCE, backend="cpu").device, "MGPU_TRACE" in os.environ)""")
    assert "'tpu' is not understood" in printed
    assert "cpu 1 [[2.]]\n0 False" in printed
    assert "mgpuLaunchKernel" in printed
    assert len(list((tmp_path / "mine").glob("mgpu-code/llvmcache-*"))) >= 2


def test_output_comes_in_order_and_the_exit_is_clean(python):
    printed = python('''
        import threading
        say = mgpu.compile("""func.func @say(%x: i32) { vector.print %x : i32 return }""").say
        twice = mgpu.compile(SOURCE).twice
        def loop():
            while True:
                twice(np.ones((9, 9), np.float32))
        threading.Thread(target=loop, daemon=True).start()
        say(1), print(2, flush=True), say(3)''')
    assert printed == "1\n2\n3\n"


def test_the_tools_are_installed(tmp_path):
    def output_of(*command, **options):
        return subprocess.check_output(command, text=True, cwd=tmp_path, **options)

    assert output_of(
        TOOLS / "mgpu-run", "--entry=answer", "--repeat=1", input=ANSWER
    ).startswith("42")
    assert BACKEND in output_of(TOOLS / "mgpu-info").lower()
    assert (
        output_of(sys.executable, "-m", "mgpu", "plugin") == f"{mgpu.path('plugin')}\n"
    )
    assert (mgpu.path("include") / "mgpu/mgpu.h").exists()
    assert (Path(mgpu.__file__).parent / "py.typed").exists()


def test_a_call_outlasts_the_tasks_that_it_does_not_await():
    module = mgpu.compile("""
    func.func private @usleep(i32) -> i32
    func.func @late(%m: memref<i32>) {
      %token = async.execute {
        %time = arith.constant 50000 : i32
        %status = func.call @usleep(%time) : (i32) -> i32
        memref.store %time, %m[] : memref<i32>
        async.yield
      }
      return
    }""")
    word = np.zeros((), np.int32)
    module.late(word)
    assert word == 50000
