"""Runs generated kernels, and compares their results with those of an H100.

A line of answers.txt has a kernel's name and a hash of its buffer or, if its results
are inexact, the first of those. After a change to the kernels, run this on a GPU of
sm_90 with --record.
"""

import argparse
import hashlib
import os
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from copies import copies, tensors
from kernel import OUT, SIZE, program
from matrices import mma, moves, rough, sparse, wgmma, wmma
from scalars import scalars

FAMILIES = (mma, sparse, wmma, moves, wgmma, rough, tensors, copies, scalars)
ANSWERS = Path(__file__).with_name("answers.txt")
FLOATS = struct.Struct("<64f")
BATCH = 16


def run(path, kernels):
    """Gives each kernel's buffer, or what stopped it."""
    source, data, results = map(path.with_suffix, (".mlir", ".in", ".out"))
    source.write_text(program(kernels))
    data.write_bytes(b"".join(one.data for one in kernels))
    with data.open() as given, results.open("w") as taken:
        status = subprocess.run(
            ["timeout", "30", "mgpu-run", source],
            stdin=given,
            stdout=taken,
            stderr=subprocess.PIPE,
            text=True,
        )
    if status.returncode == 0:
        found = results.read_bytes()
        return [found[i * SIZE : (i + 1) * SIZE] for i in range(len(kernels))]
    if len(kernels) == 1:
        return [f"status {status.returncode}: {status.stderr}"]
    half = len(kernels) // 2
    return run(path, kernels[:half]) + run(path, kernels[half:])


def answer(kernel, buffer):
    if kernel.bound:
        return buffer[OUT : OUT + FLOATS.size].hex()
    return hashlib.shake_128(buffer).hexdigest(6)


def complaint(kernel, buffer, right):
    if isinstance(buffer, str):
        return buffer
    if not right:
        return "has no answer"
    if not kernel.bound:
        return answer(kernel, buffer) != right and "differs"
    pairs = zip(
        FLOATS.unpack_from(buffer, OUT),
        FLOATS.unpack(bytes.fromhex(right)),
        strict=True,
    )
    errors = [abs(x - y) for x, y in pairs if not abs(x - y) <= kernel.bound]
    return errors and f"differs by {max(errors)}, more than {kernel.bound}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the programs and their buffers")
    parser.add_argument("--only", default="", help="a pattern of names")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    kernels = [
        k for family in FAMILIES for k in family() if re.search(options.only, k.name)
    ]
    assert len({k.name for k in kernels}) == len(kernels) > 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        batches = pool.map(
            lambda i: run(options.folder / str(i), kernels[i : i + BATCH]),
            range(0, len(kernels), BATCH),
        )
        found = [
            *zip(kernels, (one for batch in batches for one in batch), strict=True)
        ]
    answers = dict(line.split() for line in ANSWERS.read_text().splitlines())
    if options.record:
        answers = answers if options.only else {}
        answers |= {
            k.name: answer(k, one) for k, one in found if isinstance(one, bytes)
        }
        ANSWERS.write_text("".join(f"{name} {one}\n" for name, one in answers.items()))
    wrong = [
        f"{k.name}: {text}"
        for k, buffer in found
        if (text := complaint(k, buffer, answers.get(k.name)))
    ]
    print(*wrong, f"{len(kernels) - len(wrong)} of {len(kernels)} agree", sep="\n")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
