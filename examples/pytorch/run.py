"""Runs an MLIR function on PyTorch's tensors and current stream, with no copy.

python3 examples/pytorch/run.py build/lib/libmgpu.so
"""

import contextlib
import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch

MGPU_PATH = Path(sys.argv[1]).resolve()
mgpu = ctypes.CDLL(str(MGPU_PATH))


def compile_library(source: Path) -> ctypes.CDLL:
    major, minor = torch.cuda.get_device_capability()
    target = f"cubin-chip=sm_{major}{minor} cubin-features=+ptx80 cubin-format=isa"
    data = source.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            ["mlir-opt-22", f"--gpu-lower-to-nvvm-pipeline={target}"],
            ["mlir-translate-22", "--mlir-to-llvmir"],
            ["llc-22", "--relocation-model=pic", "--filetype=obj", "-o", "code.o"],
            ["cc", "-shared", "code.o", str(MGPU_PATH), "-o", "code.so"],
        ):
            data = subprocess.check_output(command, input=data, cwd=folder)
        return ctypes.CDLL(f"{folder}/code.so")


def as_memref(tensor: torch.Tensor) -> list[ctypes.c_int64]:
    """The arguments that a memref becomes: two pointers, an offset, sizes, strides."""
    fields = [tensor.data_ptr(), tensor.data_ptr(), 0, *tensor.shape, *tensor.stride()]
    return [ctypes.c_int64(field) for field in fields]


@contextlib.contextmanager
def on_current_stream() -> Iterator[None]:
    mgpu.mgpuStreamPush(ctypes.c_void_p(torch.cuda.current_stream().cuda_stream))
    try:
        yield
    finally:
        mgpu.mgpuStreamPop()


def current_context() -> tuple[int | None, int]:
    context = ctypes.c_void_p()
    ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))
    return context.value, torch.cuda.current_device()


def main() -> None:
    library = compile_library(Path(__file__).with_name("sums.mlir"))
    x = torch.zeros(100_000, device="cuda")
    y = torch.zeros_like(x)
    before = current_context()

    def sums() -> None:
        with on_current_stream():
            library.sums(*as_memref(x), *as_memref(y))

    def is_right() -> bool:
        scaled = 2 * x + 1
        return bool(torch.equal(y, scaled + scaled.flip(0)))

    # The first use of a kernel loads it, which waits for the device.
    x.random_(1000)
    sums()
    torch.cuda.synchronize()
    streams = {"default": torch.cuda.default_stream(), "side": torch.cuda.Stream()}
    for name, stream in streams.items():
        with torch.cuda.stream(stream):
            # The input is not ready when the function is called.
            torch.cuda._sleep(200_000_000)
            x.random_(1000)
            sums()
            print(f"{name} stream: still busy {not stream.query()}, right {is_right()}")

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.add_(1)
        sums()
    for _ in range(3):
        graph.replay()
    print(f"torch.cuda.graph: right {is_right()}")

    print(f"context and device unchanged: {current_context() == before}")


if __name__ == "__main__":
    main()
