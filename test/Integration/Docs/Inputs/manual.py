"""Extracts the manual's code blocks for tests to run, and checks its links.

A block is named PAGE.SECTION.LANGUAGE, where SECTION is the anchor of the heading
above it. Further ones of that name are PAGE.SECTION.2.LANGUAGE and so on.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# test/Install runs the commands of this page.
TESTED_ELSEWHERE = {"installing"}
SHELL_HEADER = "#!/usr/bin/env bash\nset -euo pipefail\n"
FENCE = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1 *$", re.M | re.S)
HEADING = re.compile(r"^#+ (.*)", re.M)


def pages(root: Path) -> list[Path]:
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]


def prose(text: str) -> str:
    return FENCE.sub("", text)


def anchors(text: str) -> list[str]:
    return [
        re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in HEADING.findall(prose(text))
    ]


def blocks(root: Path) -> Iterator[tuple[str, str]]:
    for page in pages(root):
        if page.stem in TESTED_ELSEWHERE:
            continue
        text = page.read_text()
        seen: Counter[tuple[str, str]] = Counter()
        for block in FENCE.finditer(text):
            section = anchors(text[: block.start()])[-1]
            language = block[2].strip() or "text"
            seen[section, language] += 1
            count = seen[section, language]
            number = f".{count}" if count > 1 else ""
            yield f"{page.stem}.{section}{number}.{language}", block[3]


def extract(options: argparse.Namespace) -> None:
    folder: Path = options.folder
    (folder / "build").mkdir(parents=True)
    for name in ["examples", "include", "test", "tools"]:
        (folder / name).symlink_to(options.root / name)
    for name in ["bin", "lib", "simulated"]:
        (folder / "build" / name).symlink_to(options.build / name)
    for name, code in blocks(options.root):
        file = folder / name
        if file.suffix != ".sh":
            file.write_text(code)
            continue
        # The pages use Debian's names for LLVM's tools, and compile for a GPU.
        code = re.sub(r"\b(mlir-\w+|llc)-22\b", r"\1", code)
        code = code.replace("/usr/lib/llvm-22", options.llvm)
        code = code.replace("cubin-format=isa", f"cubin-format={options.format}")
        file.write_text(SHELL_HEADER + code)
        file.chmod(0o755)


def untested_blocks(root: Path) -> Iterator[str]:
    words = {
        word
        for test in root.glob("test/Integration/Docs/*.test")
        for line in re.findall(r"^RUN:(.*)", test.read_text(), re.M)
        for word in re.findall(r"[\w.-]+", line)
    }
    # Those that need the wheel are run there.
    for test in root.glob("test/Python/test_manual.py"):
        words.update(re.findall(r"[\w.-]+", test.read_text()))
    for name, _ in blocks(root):
        if name not in words:
            yield f"{name}: no RUN line in test/Integration/Docs uses this block"
    for page in pages(root):
        if re.search(r"\n\n(    |\t)", prose(page.read_text())):
            yield f"{page.name}: an indented block cannot be tested; fence it"


def broken_links(root: Path) -> Iterator[str]:
    for page in pages(root):
        for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(page.read_text())):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists():
                yield f"{page.name}: {link}: no such file"
            elif anchor and anchor not in anchors(target.read_text()):
                yield f"{page.name}: {link}: no such heading"


def check(options: argparse.Namespace) -> None:
    if problems := [*untested_blocks(options.root), *broken_links(options.root)]:
        sys.exit("\n".join(problems))


def in_ci(options: argparse.Namespace) -> None:
    script = (options.root / ".ci/run").read_text()
    for line in sys.stdin.read().removeprefix(SHELL_HEADER).splitlines():
        command = line.partition("#")[0].strip()
        if not re.search(rf"^{re.escape(command)}( |$)", script, re.M):
            sys.exit(f".ci/run does not run: {command}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, run in {"check": check, "in-ci": in_ci, "extract": extract}.items():
        command = commands.add_parser(name)
        command.set_defaults(run=run)
        command.add_argument("root", type=Path)
    extractor = commands.choices["extract"]
    extractor.add_argument("folder", type=Path)
    extractor.add_argument("--build", type=Path, required=True)
    extractor.add_argument("--llvm", required=True)
    extractor.add_argument("--format", required=True)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
