"""The types of a function's arguments and results, as the compiler describes them.

The extension module reads their fields, and calls them for what is rare or fails.
"""

import operator
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from ._errors import ArgumentError

# DLPack's codes.
INT, UINT, FLOAT, BFLOAT, COMPLEX, BOOL = 0, 1, 2, 4, 5, 6
NAMES = {INT: "int", UINT: "uint", FLOAT: "float", BFLOAT: "bfloat", COMPLEX: "complex"}
FLOAT8 = ["E3M4", "E4M3", "E4M3B11FNUZ", "E4M3FN", "E4M3FNUZ", "E5M2", "E5M2FNUZ"]
ELEMENTS = {
    "i1": (BOOL, 8),
    "index": (INT, 64),
    "bf16": (BFLOAT, 16),
    **{f"f{bits}": (FLOAT, bits) for bits in (16, 32, 64)},
    **{f"complex<f{bits}>": (COMPLEX, 2 * bits) for bits in (16, 32, 64)},
    **{f"f8{name}": (code, 8) for code, name in enumerate([*FLOAT8, "E8M0FNU"], 7)},
    **{
        f"{prefix}{bits}": (code, bits)
        for prefix, code in [("i", INT), ("si", INT), ("ui", UINT)]
        for bits in (8, 16, 32, 64)
    },
}
FLOAT_FORMATS = {16: "e6x", 32: "f4x", 64: "d"}
LAUNCH = [f"the {part}'s {axis}" for part in ("grid", "block") for axis in "xyz"]
LAUNCH += ["shared_bytes"]


def name_of(code: int, bits: int) -> str:
    if code in NAMES:
        return f"{NAMES[code]}{bits}"
    others = {value: name for name, value in ELEMENTS.items()} | {(BOOL, 8): "bool"}
    return others.get((code, bits), f"DLPack type {code} of {bits} bits")


@dataclass
class Parameter:
    label: str
    text: str
    element: str
    shape: list[int | None] | None = None
    strides: list[int | None] | None = None
    offset: int = 0
    alignment: int = 1
    is_memref: bool = False
    is_written: bool = False
    escapes: bool = False
    is_on_host: bool = False
    is_on_device: bool = False

    def __post_init__(self) -> None:
        self.code, self.bits = ELEMENTS[self.element]
        self.is_signless = bool(re.fullmatch(r"i\d\d|i8|index", self.element))
        half = 2 ** (self.bits - 1)
        self.range = range(
            0 if self.code == UINT else -half,
            2 * half if self.code == UINT or self.is_signless else half,
        )
        self.lowest = max(self.range[0], -(2**63))
        self.highest = min(self.range[-1], 2**63 - 1)

    def refuse(self, why: str) -> NoReturn:
        raise ArgumentError(f"{self.label} ({self.text}) {why}")

    def refuse_array(self, code: int, bits: int, shape: Sequence[int]) -> NoReturn:
        self.refuse(f"cannot be a {name_of(code, bits)} array of shape {tuple(shape)}")

    def encode(self, number: Any) -> bytes:
        """A scalar's words."""
        try:
            if self.code == BOOL:
                return struct.pack("q", [False, True].index(number))
            if self.code in (INT, UINT):
                if (value := operator.index(number)) not in self.range:
                    raise OverflowError
                return struct.pack("Q", value % 2**64)
            if self.code == COMPLEX:
                parts = as_complex(number)
                form = "=" + 2 * FLOAT_FORMATS[self.bits // 2]
                return struct.pack(form, parts.real, parts.imag)
            if self.code == BFLOAT:
                [bits] = struct.unpack("=I", struct.pack("=f", number))
                # To the nearest, and on a tie to the even one.
                return struct.pack("Q", (bits + 0x7FFF + (bits >> 16) % 2) >> 16)
            return struct.pack("=" + FLOAT_FORMATS[self.bits], number)
        except (TypeError, ValueError, OverflowError, RuntimeError, struct.error):
            pass
        if type(number).__name__ in ("Intracomm", "ProcessGroup"):
            self.refuse("needs an mgpu.Communicator; make one of that group")
        is_plain = isinstance(number, int | float | complex | str | None)
        self.refuse(
            f"cannot be {number!r}"
            if is_plain
            else f"cannot be a {type(number).__name__}"
        )

    def decode(self, words: bytes) -> Any:
        if self.code == BOOL:
            return bool(words[0] & 1)
        if self.code in (INT, UINT):
            return int.from_bytes(
                words[: self.bits // 8], "little", signed=self.code == INT
            )
        if self.code == COMPLEX:
            return complex(
                *struct.unpack("=" + 2 * FLOAT_FORMATS[self.bits // 2], words)
            )
        if self.code == BFLOAT:
            return struct.unpack("=f", b"\0\0" + words[:2])[0]
        return struct.unpack("=" + FLOAT_FORMATS[self.bits], words)[0]


def as_complex(number: Any) -> complex:
    if isinstance(number, str):
        raise TypeError
    return complex(number)


def find_unpassable(function: Any) -> str | None:
    for one in function["arguments"] + function["results"]:
        is_number = "shape" not in one
        if one["element"] not in ELEMENTS or (is_number and "f8" in one["element"]):
            return str(one["text"])
    return None


class Signature:
    def __init__(self, function: Any) -> None:
        self.name = "@" + function["name"].replace(
            "::", "::@" if function["is_kernel"] else "::"
        )
        self.waits: bool = function["waits"]
        self.first = len(LAUNCH) if function["is_kernel"] else 0
        count = len(function["arguments"]) - self.first
        labels = LAUNCH[: self.first] + [f"argument {i + 1}" for i in range(count)]
        self.arguments = [
            Parameter(f"{label} of {self.name}", **one)
            for label, one in zip(labels, function["arguments"], strict=True)
        ]
        self.results = [Parameter("a result", **one) for one in function["results"]]

    def __str__(self) -> str:
        arguments = ", ".join(one.text for one in self.arguments[self.first :])
        results = ", ".join(one.text for one in self.results)
        return f"{self.name}({arguments})" + (f" -> {results}" if results else "")

    def refuse_count(self, given: int) -> NoReturn:
        count = len(self.arguments)
        raise ArgumentError(
            f"{self} takes {count - self.first} argument{'s' * (count - self.first != 1)}, "
            f"not {given - self.first}: argument {min(given, count) - self.first + 1} is "
            + ("missing" if given < count else "one too many")
        )
