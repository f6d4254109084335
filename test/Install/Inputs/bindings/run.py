"""Runs a kernel from MLIR's Python bindings, and turns a failure into an exception."""

import argparse
import contextlib
import ctypes
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from mlir.execution_engine import ExecutionEngine
from mlir.ir import Context, Module
from mlir.passmanager import PassManager
from mlir.runtime import get_ranked_memref_descriptor


class MgpuError(RuntimeError):
    pass


class Error(ctypes.Structure):
    """MgpuError, of mgpu/Error.h."""

    _fields_ = (
        ("code", ctypes.c_int32),
        ("entry_point", ctypes.c_char_p),
        ("message", ctypes.c_char_p),
    )


class DeviceInfo(ctypes.Structure):
    """The start of MgpuDeviceInfo, of mgpu/Device.h."""

    _fields_ = (
        ("ordinal", ctypes.c_int32),
        ("driver_version", ctypes.c_int32),
        ("backend", ctypes.c_char_p),
    )


class Runtime:
    def __init__(self, path: Path) -> None:
        self.path = str(path.absolute())
        self.library = ctypes.CDLL(self.path)
        self.library.mgpuGetDeviceInfo.restype = ctypes.POINTER(DeviceInfo)

    @contextlib.contextmanager
    def raising(self) -> Iterator[None]:
        """Raises the first failure at the end. One thread may use it at a time."""
        messages: list[str] = []

        def note(address: int, _user_data: int | None) -> None:
            # An exception cannot pass through compiled code, which carries on.
            error = Error.from_address(address)
            text = error.entry_point + b": " + error.message
            messages.append(text.decode(errors="replace"))

        handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(note)
        self.library.mgpuSetErrorHandler(handler, None)
        try:
            yield
        finally:
            # mgpu outlives the interpreter, and must not call into it then.
            self.library.mgpuSetErrorHandler(None, None)
            self.library.mgpuTakeLastError()
        if messages:
            raise MgpuError(messages[0])

    def compile(self, source: str) -> ExecutionEngine:
        with self.raising():
            device = self.library.mgpuGetDeviceInfo(-1)
        image = "llvm" if device.contents.backend == b"cpu" else "isa"
        target = f"cubin-chip=sm_70 cubin-features=+ptx70 cubin-format={image}"
        with Context(), self.raising():
            module = Module.parse(source)
            pipeline = f"builtin.module(gpu-lower-to-nvvm-pipeline{{{target}}})"
            PassManager.parse(pipeline).run(module.operation)
            engine = ExecutionEngine(module, shared_libs=[self.path])
            # Bindings that have this load no kernel without it.
            if hasattr(engine, "initialize"):
                engine.initialize()
        return engine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the path of libmgpu.so")
    runtime = Runtime(parser.parse_args().library)
    engine = runtime.compile(Path(__file__).with_name("squares.mlir").read_text())

    # No block can have 5000 threads.
    for count in (4, 5000, 6):
        values = np.arange(count, dtype=np.float32)
        memref = ctypes.pointer(ctypes.pointer(get_ranked_memref_descriptor(values)))
        try:
            with runtime.raising():
                engine.invoke("squares", memref)
            print(values)
        except MgpuError as error:
            print(f"caught: {error}")


if __name__ == "__main__":
    main()
