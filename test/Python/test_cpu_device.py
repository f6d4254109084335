import re
import threading

import mgpu
import numpy as np
import pytest

FAULTS = """
gpu.module @kernels {
  gpu.func @store(%m: memref<?xi32>, %i: index, %holds: i1) kernel {
    cf.assert %holds, "as asked"
    %one = arith.constant 1 : i32
    memref.store %one, %m[%i] : memref<?xi32>
    gpu.return
  }
  gpu.func @poll(%m: memref<2xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %old = memref.atomic_rmw addi %one, %m[%c0] : (i32, memref<2xi32>) -> i32
    scf.while : () -> () {
      %seen = memref.atomic_rmw addi %zero, %m[%c1] : (i32, memref<2xi32>) -> i32
      %waits = arith.cmpi eq, %seen, %zero : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
    gpu.return
  }
}"""


@pytest.fixture(scope="module")
def kernels():
    return mgpu.compile(FAULTS).kernels


def test_the_device_is_usable_after_a_fault(kernels, module):
    for index, holds, message in [
        (2**55, True, "illegal memory"),
        (0, False, ":4: .*as asked"),
    ] * 2:
        x = np.zeros(2, np.int32)
        with pytest.raises(mgpu.Error, match=message):
            kernels["store"](x, index, holds, grid=64, block=32)
        kernels["store"](x, 1, True, grid=1, block=1)
        assert x.tolist() == [0, 1]
        assert module.twice(np.ones((1, 1), np.float32)) == 2


def test_a_fault_spares_other_threads(kernels, module):
    failures = []

    def fault():
        for _ in range(300):
            try:
                kernels["store"](np.zeros(1, np.int32), 0, False, grid=1, block=1)
            except mgpu.Error as error:
                failures.append(error)

    thread = threading.Thread(target=fault)
    thread.start()
    while thread.is_alive():
        assert (module.twice(np.ones((64, 64), np.float32)) == 2).all()
    assert len(failures) == 300


def test_a_call_releases_the_gil_and_copies_nothing(kernels):
    flags = np.zeros(2, np.int32)

    def answer():
        while flags[0] == 0:
            pass
        flags[1] = 1

    threading.Thread(target=answer, daemon=True).start()
    kernels["poll"](flags, grid=1, block=1)
    assert flags.tolist() == [1, 1]


def test_a_forked_child_gets_an_error(python):
    printed = python("""
        import os, sys
        twice = mgpu.compile(SOURCE).twice
        y = twice(np.ones((1, 1), np.float32))
        if os.fork() == 0:
            try:
                twice(y)
            except mgpu.Error as error:
                print(error, y)
            sys.exit()
        assert os.wait()[1] == 0""")
    assert "'spawn' start method) [[2.]]" in printed


def test_checks_name_the_line_and_leave_the_device_usable(python):
    said = python(f"""
        store = mgpu.compile({FAULTS!r}, check=True).kernels["store"]
        x = np.zeros(4, np.int32)
        try:
            store(x[:2], 2, True, grid=1, block=1)
        except mgpu.Error as error:
            print(error)
        store(x, 1, True, grid=2, block=2)
        print(x)
    """)
    assert re.search(r"out of bounds: a write of 4 bytes at .*:6 by thread", said)
    assert "[0 1 0 0]" in said
