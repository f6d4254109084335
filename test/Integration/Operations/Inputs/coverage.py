"""Fails if an operation of the dialects neither runs in a kernel nor is refused.

usage: coverage.py MLIR_INCLUDE_FOLDER REFUSALS PROGRAM...

REFUSALS holds mgpu-run's messages. Other tests check the programs' results.
"""

import re
import subprocess
import sys
from pathlib import Path

DIALECTS = ["GPU", "NVGPU", "Vector", "Math", "Arith", "Complex", "MemRef"]
# They hold kernels, and do not stand in one.
CONTAINERS = {"gpu.module", "gpu.binary"}


def declared(include):
    for dialect in DIALECTS:
        text = Path(
            include, f"mlir/Dialect/{dialect}/IR/{dialect}Ops.h.inc"
        ).read_text()
        names = re.findall(rf'StringLiteral\("({dialect.lower()}\.[\w.]+)"', text)
        assert len(names) > 20, f"cannot read the operations of {dialect}"
        yield from names


def in_kernels(program):
    command = ["mlir-opt", "--mlir-print-op-generic", program]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    kernels = r'^( *)"gpu\.(?:launch|module)"(.*?)^\1\}'
    for _, body in re.findall(kernels, text, re.MULTILINE | re.DOTALL):
        yield from re.findall(r'"(\w+\.[\w.]+)"\(', body)


include, refusals, *programs = sys.argv[1:]
covered = set(re.findall(r":\d+:\d+: error: '(\S+)' op \w", Path(refusals).read_text()))
for program in programs:
    covered.update(in_kernels(program))
missing = sorted(set(declared(include)) - covered - CONTAINERS)
sys.exit("neither run nor refused: " + ", ".join(missing) if missing else 0)
