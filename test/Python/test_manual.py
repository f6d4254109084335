import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from conftest import HERE, IS_GPU

ROOT = HERE.parents[1]
MODELS = ROOT / "test/Integration/Models/Inputs"
BLOCKS = dict(
    runpy.run_path(ROOT / "test/Integration/Docs/Inputs/manual.py")["blocks"](ROOT)
)


def test_the_first_lines(python, tmp_path):
    shutil.copy(MODELS / "cnn.mlir", tmp_path / "model.mlir")
    assert BLOCKS["README.mgpu.python"] == BLOCKS["python.python.python"]
    printed = python(
        f"import torch\nmodel, x = torch.nn.ReLU(), np.load('{MODELS}/cnn.x.npy')\n"
        + BLOCKS["README.mgpu.python"]
        + f"print(abs(y - np.load('{MODELS}/cnn.y.npy')).max() < 1e-4, fast(torch.tensor([-1., 2])))"
    )
    assert printed.startswith("True tensor([0., 2.])")


def test_a_kernel(python):
    printed = python(BLOCKS["python.kernels-and-timing.python"])
    assert printed.startswith("[0. 3. 6. 9.]\n")


def test_a_communicator(python):
    block = BLOCKS["collectives.from-python.python"]
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "HWLOC_COMPONENTS": "-gl"}
    printed = python(block + "print(comm, x)", env=os.environ | alone)
    assert printed.startswith("<mgpu.Communicator, rank 0 of 1> [1. 1. 1. 1.]")


if not IS_GPU:

    def test_the_files_serve_mlirs_own_tools(tmp_path):
        shutil.copy(ROOT / "test/Integration/Docs/Inputs/program.mlir", tmp_path)
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        script = BLOCKS["python.tools-and-files.sh"].replace("=isa", "=llvm")
        printed = subprocess.check_output(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            text=True,
        )
        assert printed == "answer 42\n"
