"""Runs the models of a folder, as examples/models/export.py wrote them, and holds
each to PyTorch's result. Prints the name of each that agrees."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

for program in sorted(Path(sys.argv[1]).glob("*.mlir")):
    stem = program.with_suffix("")
    with tempfile.NamedTemporaryFile(suffix=".npy") as result:
        command = ["mgpu-run", program, "--entry", "forward", *sys.argv[2:]]
        subprocess.run(
            [*command, "--input", f"{stem}.x.npy", "--output", result.name], check=True
        )
        found, expected = np.load(result.name), np.load(f"{stem}.y.npy")
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype), stem
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4, err_msg=stem.name)
    print(stem.name, "agrees")
