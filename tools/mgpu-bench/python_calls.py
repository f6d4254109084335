#!/usr/bin/env python3
"""Times calls through the installed Python package, beside Triton, CuPy and mgpu-run."""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cupy
import mgpu
import numpy as np
import torch
import triton
import triton.language as tl

COUNT = 1024
ADD = f"""
func.func @add(%a: memref<{COUNT}xf32>, %b: memref<{COUNT}xf32>, %c: memref<{COUNT}xf32>) {{
  linalg.add ins(%a, %b : memref<{COUNT}xf32>, memref<{COUNT}xf32>) outs(%c : memref<{COUNT}xf32>)
  return
}}
func.func @sum(%a: tensor<{COUNT}xf32>, %b: tensor<{COUNT}xf32>) -> tensor<{COUNT}xf32> {{
  %c = arith.addf %a, %b : tensor<{COUNT}xf32>
  return %c : tensor<{COUNT}xf32>
}}"""
RAW_ADD = """extern "C" __global__ void add(const float *a, const float *b, float *c) {
  c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}"""
CALLS = 500


@triton.jit  # type: ignore[misc]
def triton_add(a, b, c, count: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.arange(0, count)
    tl.store(c + i, tl.load(a + i) + tl.load(b + i))


def verdict(figure: float, target: float) -> str:
    return f"{figure:.3g} <= {target} {'met' if figure <= target else 'MISSED'}"


def microseconds_to_queue(call: Callable[[], object]) -> float:
    """Too few calls to fill the driver's queue, so only the host counts."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    return 1e6 * (time.perf_counter() - start) / CALLS


def resident_mebibytes() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 2**20


def time_calls() -> None:
    module, raw = mgpu.compile(ADD), cupy.RawKernel(RAW_ADD, "add")
    a, b, c = torch.rand(3, COUNT, device="cuda")
    x, y, z = (cupy.from_dlpack(one) for one in (a, b, c))
    calls: dict[str, Callable[[], object]] = {
        "mgpu": lambda: module.add(a, b, c),
        "Triton": lambda: triton_add[(1,)](a, b, c, COUNT),
        "CuPy": lambda: raw((1,), (COUNT,), (x, y, z)),
        "mgpu on CuPy's arrays": lambda: module.add(x, y, z),
    }
    for name, call in calls.items():
        c.zero_()
        call()
        if not torch.equal(c, a + b):
            sys.exit(f"{name} gave a wrong result")
    calls["mgpu with a new result"] = lambda: module.sum(a, b)
    rounds = [[microseconds_to_queue(one) for one in calls.values()] for _ in range(51)]
    times = dict(zip(calls, np.median(rounds, axis=0), strict=True))
    for name, figure in times.items():
        print(f"{name}: {figure:.2f} us a call")
    print("mgpu / Triton:", verdict(times["mgpu"] / times["Triton"], 1))
    print("mgpu / CuPy:", verdict(times["mgpu"] / times["CuPy"], 1.5))
    before = resident_mebibytes(), torch.cuda.mem_get_info()[0]
    for _ in range(1_000_000):
        module.sum(a[:], b)
    torch.cuda.synchronize()
    on_device = (before[1] - torch.cuda.mem_get_info()[0]) / 2**20
    print(
        f"a million calls: {resident_mebibytes() - before[0]:.1f} MiB more on the host, "
        f"{on_device:.1f} on the device"
    )


def time_import() -> None:
    script = "import time; t = time.time(); import mgpu; print(time.time() - t)"
    runs = [subprocess.check_output([sys.executable, "-c", script]) for _ in range(9)]
    print("import, ms:", verdict(1e3 * statistics.median(map(float, runs)), 100))


def time_model(source: Path) -> None:
    """As mgpu-run does it: until the result is there, and without its free."""
    given = source.with_suffix(".x.npy")
    runner = Path(sys.executable).with_name("mgpu-run")
    command = [
        runner,
        source,
        "--entry=forward",
        f"--input={given}",
        f"--repeat={CALLS}",
    ]
    printed = subprocess.check_output([str(word) for word in command], text=True)
    theirs = float(printed.splitlines()[-1].split()[0])
    forward, x = mgpu.compile(source).forward, torch.from_numpy(np.load(given)).cuda()
    wait, times = torch.cuda.current_stream().synchronize, []
    for _ in range(CALLS):
        start = time.perf_counter()
        result = forward(x)
        wait()
        times.append(1e6 * (time.perf_counter() - start))
        del result
    own = statistics.median(times)
    start = time.perf_counter()
    microseconds_to_queue(lambda: forward(x))
    wait()
    in_a_row = 1e6 * (time.perf_counter() - start) / CALLS
    print(
        f"{source.stem}: {own:.1f} us, {in_a_row:.1f} in a row, mgpu-run {theirs:.1f}:",
        verdict(own / theirs, 1.1),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", help="files from export.py")
    options = parser.parse_args()
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, "
        f"Triton {triton.__version__}, CuPy {cupy.__version__}"
    )
    time_calls()
    time_import()
    for source in options.models:
        time_model(source)


if __name__ == "__main__":
    main()
