"""Calls entry functions through mgpu-run, with right and wrong .npy files."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
os.chdir(folder)


def run(program, *arguments):
    Path("program.mlir").write_text(program)
    return subprocess.run(
        ["mgpu-run", "program.mlir", *arguments],
        capture_output=True,
        text=True,
        check=False,
    )


def printed(program, *arguments):
    result = run(program, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refused(message, program, *arguments):
    Path("out.npy").write_text("earlier")
    before = {*Path().iterdir(), Path("program.mlir")}
    result = run(program, *arguments)
    assert result.returncode == 1 and message in result.stderr, result.stderr
    assert Path("out.npy").read_text() == "earlier" and set(Path().iterdir()) == before


def identity(*types):
    names = [f"%a{i}" for i in range(len(types))]
    parameters = ", ".join(
        f"{name}: {one}" for name, one in zip(names, types, strict=True)
    )
    listed = ", ".join(types)
    return f"func.func @main({parameters}) -> ({listed}) {{ return {', '.join(names)} : {listed} }}"


def round_trip(cases):
    """Each case is an MLIR type and an array."""
    arguments = []
    for i, (_, array) in enumerate(cases):
        with open(f"in{i}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version=(1 + i % 3, 0))
        arguments += ["--input", f"in{i}.npy", "--output", f"out{i}.npy"]
    printed(identity(*(name for name, _ in cases)), *arguments)
    for i, (name, array) in enumerate(cases):
        native = array.astype(array.dtype.newbyteorder("="))
        np.testing.assert_array_equal(np.load(f"out{i}.npy"), native, name, strict=True)


TYPES = {
    "i1": "?",
    "i8": "i1",
    "ui16": "u2",
    "si32": "i4",
    "index": "i8",
    "f16": "f2",
    "f64": "f8",
}
TYPES |= {"complex<f32>": "c8", "complex<f64>": "c16"}
numbers = np.arange(24).reshape(2, 3, 4) % 5
round_trip(
    [(f"tensor<2x?x4x{name}>", numbers.astype(code)) for name, code in TYPES.items()]
)
round_trip([(name, np.array(3).astype(code)) for name, code in TYPES.items()])
round_trip(
    [
        ("tensor<2x3x4xf32>", np.asfortranarray(numbers.astype("f4"))),
        ("tensor<2x3x4xcomplex<f32>>", (numbers + 1j).astype(">c8")),
        ("tensor<?x3xf32>", np.zeros((0, 3), "f4")),
        ("tensor<i64>", np.array(7)),
        ("memref<3x4xi64>", numbers[0]),
        ("memref<3x4xi64, strided<[1, 5], offset: 2>>", numbers[1]),
        ("memref<?x?xi64, strided<[?, ?], offset: ?>>", numbers[1]),
    ]
)

assert (
    printed(identity("f32", "i8", "i1"), "--input=-2.5", "--input=-3", "--input=true")
    == "-2.5\n-3\ntrue\n"
)
np.save("x.npy", np.arange(600, dtype="f4").reshape(2, 300))
one = identity("tensor<2x300xf32>")
assert printed(one, "--input", "x.npy").splitlines() == [
    "2x300xf32",
    "[[0, 1, 2, ..., 297, 298, 299],",
    " [300, 301, 302, ..., 597, 598, 599]]",
]

# The host and the device both reach a memref, which is written as the first call left it.
IN_PLACE = """func.func @main(%m: memref<2x300xf32>) {
  linalg.add ins(%m, %m : memref<2x300xf32>, memref<2x300xf32>) outs(%m : memref<2x300xf32>)
  %last = affine.load %m[1, 299] : memref<2x300xf32>
  affine.store %last, %m[0, 0] : memref<2x300xf32>
  return
}"""
assert "the median of 3 calls" in printed(
    IN_PLACE, "--input=x.npy", "--output=y.npy", "--repeat=3"
)
assert np.load("y.npy")[0, :3].tolist() == [1198, 2, 4]

out = "--output=out.npy"
refused("takes 1 argument (tensor<2x300xf32>), but there are 0 --input", one, out)
refused(
    "has 1 result (tensor<2x300xf32>), but there are 2 --output",
    one,
    "--input=x.npy",
    out,
    "--output=b.npy",
)
refused(
    "float32 of shape (any, 3), but 'x.npy' has float32 of shape (2, 300)",
    identity("tensor<?x3xf32>"),
    "--input=x.npy",
    out,
)
refused(
    "float64 of shape (2, 300), but 'x.npy' has float32",
    identity("tensor<2x300xf64>"),
    "--input=x.npy",
    out,
)
refused("neither such a number nor a file", identity("i32"), "--input=1.5", out)
refused("1e10 does not fit in f16", identity("f16"), "--input=1e10", out)
assert printed(identity("ui64"), f"--input={2**64 - 1}") == f"{2**64 - 1}\n"
two = identity("i8", "i8"), "--input=1", "--input=2", out
refused("or another result", *two, "--output=./out.npy")
refused("cannot write '/dev/full'", *two, "--output=/dev/full")
refused("NumPy has no bf16", identity("tensor<2xbf16>"), "--input=x.npy", out)
refused("300 does not fit in i8", identity("i8"), "--input=300", out)
refused("cannot write 'none/y.npy'", one, "--input=x.npy", "--output=none/y.npy")
refused("would overwrite the program", one, "--input=x.npy", "--output=program.mlir")
refused("'none.npy' cannot be read", one, "--input=none.npy", out)
whole = Path("x.npy").read_bytes()
np.save("words.npy", np.array(["a"]))
for contents, message in [
    (whole[:-8], "is cut: it has 2392 of the 2400 bytes"),
    (whole[:40], "it ends in its header"),
    (whole[:7], "holds no array"),
    (b"", "is empty"),
    (b"PK\3\4", "is a zip archive"),
    (
        Path("words.npy").read_bytes(),
        "holds no array of numbers: its header is {'descr': '<U1'",
    ),
]:
    Path("bad.npy").write_bytes(contents)
    refused(message, one, "--input=bad.npy", out)

SUM = """func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %c = arith.addf %a, %b : tensor<?xf32>
  return %c : tensor<?xf32>
}"""
np.save("three.npy", np.ones(3, "f4"))
np.save("four.npy", np.ones(4, "f4"))
refused(
    "program.mlir:2:8: the shapes do not fit",
    SUM,
    "--input=four.npy",
    "--input=three.npy",
    out,
)
