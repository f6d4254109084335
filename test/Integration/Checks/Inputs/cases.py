"""Runs each case of a file as a program, and compares what mgpu says with it.

A case begins with `=== name`, and then `// says: REGEX` unless it is right. Each line
that ends in `// HERE` must be named. `launch(blocks, threads) {` up to `} // end` is a
kernel, and `launch[%token](...)` an asynchronous one. Cases that are in no function
have the values of PROLOGUE.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

NUMBERS = (0, 1, 2, 3, 4, 8, 16, 31, 32, 63, 64, 128, 192, 4096)
PROLOGUE = (
    "".join(f"%c{n} = arith.constant {n} : index\n" for n in NUMBERS)
    + """%zero = arith.constant 0 : i32
%one = arith.constant 1 : i32
%host = memref.alloc() : !m
%ones = gpu.alloc () : !m
%out = gpu.alloc () : !m
%flag = gpu.alloc () : memref<1xi32>
gpu.memset %ones, %one : !m, i32
gpu.memset %flag, %zero : memref<1xi32>, i32
"""
)
TYPES = """!m = memref<64xi32>
!s = memref<64xi32, #gpu.address_space<workgroup>>
!p = memref<4xi32, #gpu.address_space<private>>
!b = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
"""
LAUNCH = (
    r"gpu.launch {wait} blocks(%b, %by, %bz) in (%gx = %c\2, %gy = %c1, %gz = %c1) "
    r"threads(%t, %ty, %tz) in (%sx = %c\3, %sy = %c1, %sz = %c1) \4 "
    r"workgroup(%s : !s) private(%p : !p) {{ %i = arith.index_cast %t : index to i32"
)
TOOLS = ("memcheck", "initcheck", "racecheck", "synccheck")


def expand(case):
    functions, _, body = case.rpartition("// main\n")
    body = re.sub(r"launch()\((\d+), (\d+)\)(.*){", LAUNCH.format(wait=""), body)
    body = re.sub(
        r"launch(\[.*\])\((\d+), (\d+)\)(.*){", LAUNCH.format(wait=r"async \1"), body
    )
    body = body.replace("} // end", "gpu.terminator }")
    return f"{TYPES}{functions}func.func @main() {{\n{PROLOGUE}{body}return\n}}\n"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    return done.returncode, done.stdout + done.stderr


def check(path, wants_lines):
    text = path.read_text()
    status, said = run("mgpu-run", path)
    wanted = re.findall(r"// says: (.*)", text) + [
        rf"{path.name}:{number}\b"
        for number, line in enumerate(text.splitlines(), 1)
        if wants_lines and line.endswith("// HERE")
    ]
    if status == bool(wanted) and all(re.search(one, said) for one in wanted):
        return None
    return f"{path}: wanted {wanted}, but got status {status} and:\n{said}"


def compare(path):
    """A row of the table in docs/checking.md."""

    def finds(tool):
        command = ["compute-sanitizer", "--tool", tool, "--report-api-errors", "no"]
        said = run("env", "MGPU_POOL=off", *command, "mgpu-run", "-g", path)[1]
        return re.search(r"SUMMARY: [1-9]", said)

    found = "MGPU_CHECK found" in run("env", "MGPU_CHECK=1", "mgpu-run", path)[1]
    return f"{path.stem}: mgpu {found}; {', '.join(filter(finds, TOOLS))}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern of names")
    parser.add_argument("--compare", action="store_true", help="on a GPU, list finders")
    parser.add_argument("--no-lines", action="store_true", help="ignore // HERE")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    parts = re.split(r"^=== (.*)\n", options.cases.read_text(), flags=re.M)[1:]
    paths = []
    for name, case in zip(parts[::2], parts[1::2], strict=True):
        if re.search(options.only, name):
            paths.append(options.folder / f"{name}.mlir")
            paths[-1].write_text(expand(case))
    job = partial(check, wants_lines=not options.no_lines)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        lines = [*filter(None, pool.map(compare if options.compare else job, paths))]
    print(*lines, f"{len(paths)} cases", sep="\n")
    sys.exit(not paths or (bool(lines) and not options.compare))


main()
