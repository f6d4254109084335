#!/usr/bin/env python3
"""Checks that includes in lib/ go one way, and that no using-declaration is unused."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

BASE = ["Support", "Kernels"]
NEUTRAL = ["Backend", "Backend/Comm"]
VENDORS = ["Backend/Cpu", "Backend/Cuda", "Backend/Hip"]
RUNTIME = [
    f"Runtime/{name}"
    for name in ["Core", "Observe", "Order", "Memory", "Code", "Graphs", "Ops"]
]
# "Runtime" is the files directly in that folder, which join its parts.
POLICY = [*RUNTIME, "Runtime", "ExecutionEngine"]

# What each layer may include, beside itself.
LAYERS: dict[str, list[str]] = {
    **{name: [] for name in [*BASE, "Transforms"]},
    "Compiler": ["Support", "Backend", "Backend/Cuda", "Transforms"],
    **{name: [*BASE, "Backend"] for name in [*NEUTRAL, *VENDORS]},
    **{name: [*BASE, *NEUTRAL, *POLICY[:i]] for i, name in enumerate(POLICY)},
}

INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')
USING = re.compile(r"^ *using [\w:]+::(\w+);", re.M)


def sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in {".h", ".cpp"})


def layer_of(path: Path) -> str:
    """Takes a file's path from lib/."""
    folders = path.parts[:-1]
    return "/".join(folders[: 2 if folders[:1] in [("Backend",), ("Runtime",)] else 1])


def bad_includes(lib: Path) -> Iterator[str]:
    for file in sources(lib):
        layer = layer_of(file.relative_to(lib))
        if layer not in LAYERS:
            yield f"{file}: its folder has no place in LAYERS, in {Path(__file__).name}"
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if not (include := INCLUDE.match(line)):
                continue
            paths = [folder / include[1] for folder in [file.parent, lib]]
            if found := next(filter(Path.is_file, paths), None):
                other = layer_of(Path(os.path.relpath(found, lib)))
                if other not in [layer, *LAYERS[layer]]:
                    yield f"{file}:{number}: {layer} may not include {other}"


def unused_usings(folder: Path) -> Iterator[str]:
    """clang-tidy has such a check, but it sees nothing in a unity build."""
    for file in sources(folder):
        if file.suffix == ".cpp":
            code = re.sub(r"^\s*(//|#include).*", "", file.read_text(), flags=re.M)
            for name in USING.findall(code):
                if not re.search(rf"(?<!::)\b{name}\b", code):
                    yield f"{file}: the using-declaration of {name} is unused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the checkout")
    root: Path = parser.parse_args().root
    if not sources(root / "lib"):
        sys.exit(f"{root / 'lib'} has no sources")
    problems = list(bad_includes(root / "lib"))
    for name in ["lib", "test", "tools"]:
        problems += unused_usings(root / name)
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
