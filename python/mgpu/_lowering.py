"""Lowers torch-mlir's own dialect to linalg, from standard input to output.

It runs as a child process, since those passes crash on some graphs.
"""

import sys

from torch_mlir import ir
from torch_mlir.dialects import torch
from torch_mlir.passmanager import PassManager

# The last two lower scans, sorts and scatters, which come in a dialect of their own.
PASSES = (
    "func.func(torch-match-quantized-custom-ops),"
    "torchdynamo-export-to-torch-backend-pipeline,"
    "torch-backend-to-linalg-on-tensors-backend-pipeline,"
    "func.func(tm-tensor-bufferize,tm-tensor-to-loops),buffer-deallocation-pipeline"
)

with ir.Context() as context:
    torch.register_dialect(context)
    try:
        module = ir.Module.parse(sys.stdin.read())
        PassManager.parse(f"builtin.module({PASSES})").run(module.operation)
    except ir.MLIRError as error:
        sys.exit(error.error_diagnostics[0].message)
    print(module)
