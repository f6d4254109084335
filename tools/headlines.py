#!/usr/bin/env python3
"""Writes the README's table and chart from the figures in docs/benchmarks.md."""

import argparse
import math
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TABLE_HEADER = "| Work | Times faster |\n|---|---|\n"
LAUNCH_BOUND = "(jacobi|tma_tiles|many_kernels|heat|cg)"
# Each row gives the range of the benchmarks that its pattern matches.
HEADLINES = {
    "a synchronous launch": "launch/sync",
    "synchronous launches from 8 threads": "launch/8-threads",
    "an asynchronous launch": "launch/async",
    "allocate and free, 16 MiB to 1 GiB": "alloc/(16M|1G)",
    "a pageable copy of 4 to 256 MiB": "(up|down)load/(4|32|256)M",
    "a transpose, against PyTorch": "memref/(transpose|nchw|nhwc|flat|narrow).*",
    "launch-bound programs, with one path changed": f"program/{LAUNCH_BOUND}",
    "the same with [one pass added](docs/batches.md)": f"batch/{LAUNCH_BOUND}",
}

# Each of these shows on white and on black.
GREY, BLUE, ORANGE = "#747c87", "#3b82d6", "#d9771f"
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 720, 150, 60, 66, 16, 9


def read_ratios(page: str) -> dict[str, str]:
    """The last column of each table that ends in a peer's time over mgpu's."""
    ratios: dict[str, str] = {}
    for table in re.findall(r"^\|.* / mgpu \(target\) \|\n((?:\|.*\n)+)", page, re.M):
        ratios |= dict(re.findall(r"^\| `(.*?)`.*\| ([\d.,]+)[^|]*\|$", table, re.M))
    return ratios


def number(figure: str) -> float:
    return float(figure.replace(",", ""))


def make_table(ratios: dict[str, str]) -> str:
    table = TABLE_HEADER
    for label, pattern in HEADLINES.items():
        figures = [ratios[name] for name in ratios if re.fullmatch(pattern, name)]
        if not figures:
            sys.exit(f"docs/benchmarks.md has no ratio for {pattern}")
        low, high = min(figures, key=number), max(figures, key=number)
        table += f"| {label} | {low if low == high else f'{low} to {high}'} |\n"
    return table


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{colour}"/>'


def make_chart(ratios: dict[str, str]) -> str:
    programs = {
        name.removeprefix("program/"): {BLUE: figure}
        for name, figure in ratios.items()
        if name.startswith("program/")
    }
    for name, bars in programs.items():
        if re.fullmatch(LAUNCH_BOUND, name):
            bars[ORANGE] = ratios[f"batch/{name}"]
    longest = max(number(f) for bars in programs.values() for f in bars.values())
    unit = (WIDTH - LEFT - RIGHT) / math.ceil(longest)

    title = "Whole programs: times faster than on LLVM's runtime"
    parts = [
        f"<title>{title}</title>",
        f'<g font-size="16" font-weight="bold">{text(LEFT, 22, title)}</g>',
    ]
    for x, colour, words in (
        (LEFT, BLUE, "change one path"),
        (LEFT + 160, ORANGE, "add one pass, as mgpu-run does"),
    ):
        parts += [box(x, 36, 12, 12, colour), text(x + 18, 47, words)]
    y = TOP
    for name in sorted(
        programs, key=lambda name: -max(map(number, programs[name].values()))
    ):
        parts.append(text(LEFT - 10, y + 13, name, "end"))
        for colour, figure in programs[name].items():
            length = number(figure) * unit
            parts.append(box(LEFT, y, length, BAR - 1, colour))
            parts.append(text(LEFT + length + 6, y + 13, f"{figure}&#215;"))
            y += BAR
        y += GAP
    parts.append(box(LEFT + unit, TOP - 6, 1, y - TOP + 6, GREY))
    parts.append(text(LEFT + unit, y + 15, "LLVM's runtime", "middle"))
    size = f'width="{WIDTH}" height="{y + 24}" viewBox="0 0 {WIDTH} {y + 24}"'
    style = f'font-family="DejaVu Sans, Verdana, sans-serif" fill="{GREY}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style} font-size="14">'
    return "\n".join([start, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if either is stale")
    options = parser.parse_args()

    ratios = read_ratios((ROOT / "docs/benchmarks.md").read_text())
    readme = ROOT / "README.md"
    before, header, rest = readme.read_text().partition(TABLE_HEADER)
    if not header:
        sys.exit("README.md has no table of headlines")
    files = {
        readme: before + make_table(ratios) + re.sub(r"\A(\|.*\n)*", "", rest),
        ROOT / "docs/speedup.svg": make_chart(ratios),
    }
    for file, wanted in files.items():
        if not options.check:
            file.write_text(wanted)
        elif file.read_text() != wanted:
            sys.exit(f"{file.name} is behind the benchmarks; run tools/headlines.py")


if __name__ == "__main__":
    main()
