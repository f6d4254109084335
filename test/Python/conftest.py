"""These tests run on an installed wheel, and on the device that mgpu finds."""

import importlib
import subprocess
import sys
import textwrap
from pathlib import Path

import mgpu
import numpy as np
import pytest

HERE = Path(__file__).parent
BACKEND = mgpu.compile("module {}").backend
IS_GPU = BACKEND != "cpu"
collect_ignore = ["test_cpu_device.py"] if IS_GPU else ["test_gpu.py"]


class Arrays:
    """Makes one framework's arrays of NumPy's, and the other way round."""

    def __init__(self, name):
        self.name = name
        self.package = importlib.import_module(name.split("-")[0])

    def of(self, values):
        if self.name == "numpy":
            return values.copy()
        if self.name == "cupy":
            return self.package.asarray(values)
        if self.name == "jax":
            return self.package.numpy.array(values)
        return self.package.tensor(values, device=self.name.split("-")[1])

    def read(self, array):
        example = self.of(np.zeros(1, np.float32))
        assert type(array) is type(example)
        assert array.__dlpack_device__() == example.__dlpack_device__()
        if self.name.startswith("torch"):
            return array.cpu().numpy()
        return array.get() if self.name == "cupy" else np.asarray(array)


WRITABLE = ["numpy", "torch-cpu", *(["torch-cuda", "cupy"] if IS_GPU else [])]


@pytest.fixture(params=[*WRITABLE, "jax"])
def arrays(request):
    return Arrays(request.param)


@pytest.fixture(params=WRITABLE)
def writable(request):
    return Arrays(request.param)


@pytest.fixture(scope="session")
def module():
    return mgpu.compile(HERE / "functions.mlir")


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new interpreter, and gives what it printed."""

    def run(script, **options):
        start = f"import mgpu, numpy as np\nSOURCE = {str(HERE / 'functions.mlir')!r}\n"
        command = [sys.executable, "-c", start + textwrap.dedent(script)]
        child = subprocess.run(
            command,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert child.returncode == 0, child.stderr
        return child.stdout + child.stderr

    return run
