"""Times memref operations in PyTorch for mgpu-bench, on the device named.

Each line of input is JSON, and gets one line back. A list describes an operation
to set up. A number asks for the seconds that so many steps of it take.
"""

import json
import sys
import time
from collections.abc import Callable

import torch

DEVICE = sys.argv[1]
TYPES = {1: torch.int8, 2: torch.float16, 4: torch.float32, 8: torch.float64}

Step = Callable[[], object]
# Strides and an offset.
View = tuple[list[int], int]


def wait() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def prepare(
    kind: str, element_bytes: int, sizes: list[int], destination: View, source: View
) -> Step:
    def allocate(strides: list[int], offset: int) -> torch.Tensor:
        last = sum(
            (size - 1) * stride for size, stride in zip(sizes, strides, strict=True)
        )
        block = torch.empty(
            offset + last + 1, dtype=TYPES[element_bytes], device=DEVICE
        )
        return block.random_(100).as_strided(sizes, strides, offset)

    to, given = allocate(*destination), allocate(*source)
    if kind == "copy":
        return lambda: to.copy_(given)
    if kind == "fill":
        return lambda: to.fill_(1.5)
    if kind == "batch":
        to_rows, given_rows = to.unbind(), given.unbind()

        def copy_rows() -> None:
            torch._foreach_copy_(to_rows, given_rows)
            wait()

        return copy_rows
    indices = torch.randperm(sizes[0], device=DEVICE)
    steps: dict[str, Step] = {
        "gather": lambda: torch.index_select(given, 0, indices, out=to),
        "scatter": lambda: to.index_copy_(0, indices, given),
        "scatter-add": lambda: to.index_add_(0, indices, given),
    }
    return steps[kind]


def time_steps(step: Step, count: int) -> float:
    # The first step pays for the device's switch from the other process.
    step()
    wait()
    start = time.perf_counter()
    for _ in range(count):
        step()
    wait()
    return time.perf_counter() - start


def main() -> None:
    step: Step = wait
    for line in sys.stdin:
        request = json.loads(line)
        if isinstance(request, list):
            step = prepare(*request)
            print("ready", flush=True)
        else:
            print(time_steps(step, request), flush=True)


if __name__ == "__main__":
    main()
