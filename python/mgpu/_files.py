"""The wheel's libraries and tools, and the parts of NVIDIA's that they use."""

import os
import signal
import sys
from pathlib import Path
from typing import Literal, NoReturn

HOME = Path(__file__).parent
PARTS = {
    "runtime": HOME / "lib/libmgpu.so.0",
    "plugin": HOME / "lib/libmgpu-passes.so",
    "include": HOME / "include",
}


def path(part: Literal["runtime", "plugin", "include"]) -> Path:
    """The runtime library, mlir-opt's pass plugin, or the folder of the C headers."""
    return PARTS[part]


def tool_environment() -> dict[str, str]:
    """Points MLIR at the libdevice of NVIDIA's wheels, unless the user has a choice."""
    environment = dict(os.environ)
    if environment.keys().isdisjoint({"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"}):
        for folder in sys.path:
            for found in Path(folder).glob("nvidia/*/nvvm/libdevice/libdevice.10.bc"):
                environment.setdefault("CUDA_ROOT", str(found.parents[2]))
    return environment


def become(tool: str) -> NoReturn:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(HOME / "bin" / tool, [tool, *sys.argv[1:]], tool_environment())


def run() -> NoReturn:
    become("mgpu-run")


def info() -> NoReturn:
    become("mgpu-info")
