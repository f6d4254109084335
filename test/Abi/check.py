"""Compares the C API with the committed list of what programs depend on."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CLANG = shutil.which("clang-22") or "clang"

# Callers only read these through mgpu's pointer, so their size is no promise.
MAY_GROW = {"MgpuBlock", "MgpuDeviceInfo", "MgpuError", "MgpuMemoryUsage"}


def output_of(*command: str | Path, stdin: str = "") -> str:
    return subprocess.check_output(command, input=stdin, text=True)


def facts(node: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each is a printf format, and the C expression of its number if it has one."""
    name, inner = node.get("name", ""), node.get("inner", [])
    if node["kind"] == "EnumDecl":
        for item in inner:
            if item.get("name", "").startswith("MGPU_"):
                yield f"enum {item['name']} = %ld", item["name"]
    elif not name.lower().startswith("mgpu"):
        return
    elif node["kind"] == "FunctionDecl":
        yield f"function {name}: {node['type']['qualType']}", ""
    elif node["kind"] == "TypedefDecl":
        yield f"typedef {name}: {node['type']['qualType']}", ""
    elif node.get("completeDefinition"):
        struct = f"{node['tagUsed']} {name}"
        if name not in MAY_GROW:
            yield f"{struct} takes %ld bytes", f"sizeof({struct})"
        for field in (item for item in inner if item["kind"] == "FieldDecl"):
            yield (
                f"{struct} at %03ld {field['name']}: {field['type']['qualType']}",
                f"offsetof({struct}, {field['name']})",
            )


def declared(include: Path) -> set[str]:
    clang = [CLANG, "-std=c99", f"-I{include}", "-include", "mgpu/mgpu.h", "-xc", "-"]
    tree = json.loads(output_of(*clang, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    body = "".join(
        f'printf("{text}\\n", (long){number});' if number else f'puts("{text}");'
        for node in tree["inner"]
        for text, number in facts(node)
    )
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "facts")
        source = f"#include <stdio.h>\nint main(void) {{{body}}}"
        output_of(*clang, "-o", program, stdin=source)
        return set(output_of(program).splitlines())


def functions(lines: set[str]) -> set[str]:
    return {
        line.split()[1].rstrip(":") for line in lines if line.startswith("function ")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path, help="the folder that holds mgpu/")
    parser.add_argument("library", type=Path)
    parser.add_argument("list", type=Path)
    parser.add_argument("--add", action="store_true", help="add what is new to it")
    options = parser.parse_args()

    found = declared(options.include)
    listed = set(options.list.read_text().splitlines())
    if options.add and listed <= found:
        listed = found
        options.list.write_text("".join(f"{line}\n" for line in sorted(listed)))
    symbols = output_of("nm", "-D", "--defined-only", "-j", options.library)
    exported = set(symbols.split())
    problems = {
        "removed or changed, which breaks programs": listed - found,
        "not exported, which breaks programs": functions(listed) - exported,
        "not in the list (--add adds it)": found - listed,
        "exported, but not declared": exported - functions(found),
    }
    for problem, lines in problems.items():
        for line in sorted(lines):
            print(f"{problem}: {line}")
    sys.exit(any(problems.values()))


if __name__ == "__main__":
    main()
