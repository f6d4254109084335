"""Runs the compiler in a child process, since MLIR crashes on some programs."""

import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Mapping
from typing import Any

from . import _files, _settings
from ._errors import Error


def read_source(source: object) -> tuple[str, bytes]:
    """Gives a file's name, or else "-" and the program itself."""
    if isinstance(source, bytes | bytearray | memoryview):
        return "-", bytes(source)
    if isinstance(source, str) and not os.path.exists(source):
        if not source or set(source) & set("{\n\r"):
            return "-", source.encode(errors="surrogateescape")
    if isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        return os.path.join(".", name) if name == "-" else name, b""
    if hasattr(source, "operation"):
        # Text, since another MLIR's bytecode may be newer than ours reads.
        return "-", str(source).encode()
    raise TypeError(
        "the source must be a path, text, bytecode or an MLIR module, "
        f"not {type(source).__name__}"
    )


def run(source: object, options: Mapping[str, object]) -> tuple[Any, bytes]:
    """Gives the program's interface and its object file."""
    name, text = read_source(source)
    with tempfile.TemporaryFile() as product:
        request = {**options, "file": name, "descriptor": product.fileno()}
        request["check"] = _settings.is_checking()
        child = subprocess.run(
            [_files.HOME / "bin/mgpu-compile", json.dumps(request)],
            input=text,
            stderr=subprocess.PIPE,
            pass_fds=[product.fileno()],
            env=_files.tool_environment() | _settings.cache(),
            check=False,
        )
        said = child.stderr.decode(errors="replace").strip()
        if child.returncode != 0:
            raise Error(said or f"the compiler ended with status {child.returncode}")
        if said:
            warnings.warn(said, stacklevel=3)
        product.seek(0)
        return json.loads(product.readline()), product.read()
