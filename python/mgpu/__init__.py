"""Compiles MLIR for a GPU or the CPU, and calls it on DLPack arrays."""

from ._communicator import Communicator
from ._errors import ArgumentError, Error
from ._files import path
from ._module import Function, Kernel, Module, compile

__all__ = [
    "ArgumentError",
    "Communicator",
    "Error",
    "Function",
    "Kernel",
    "Module",
    "compile",
    "path",
]
