"""Prints a program of linalg operations on `host` or on `device` memory.

The values are small integers, so that every order of a sum gives the same one.
"""

import math
import sys


def generic(maps, loops, body):
    names = ", ".join("ijk"[: len(loops)])
    maps = ", ".join(f"affine_map<({names}) -> ({one})>" for one in maps)
    kinds = ", ".join('"parallel"' if one == "p" else '"reduction"' for one in loops)
    head = f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
    return f"linalg.generic {head} OPERANDS {{ ^bb0{body} }}"


def fold(maps, loops, kind, combiner):
    step = f"%z = {combiner} %y, %x : {kind} linalg.yield %z : {kind}"
    return generic(maps, loops, f"(%x: {kind}, %y: {kind}): {step}")


INDICES = """(%y: i32):
  %i = linalg.index 0 : index
  %j = linalg.index 1 : index
  %n = affine.apply affine_map<(i, j) -> (100 * i + j)>(%i, %j)
  %z = arith.index_cast %n : index to i32
  %ok = arith.cmpi sge, %z, %zero : i32
  cf.assert %ok, "negative"
  linalg.yield %z : i32"""
ARGMAX = """(%x: i32, %best: i32, %at: i32):
  %j = linalg.index 1 : index
  %here = arith.index_cast %j : index to i32
  %wins = arith.cmpi sgt, %x, %best : i32
  %a = arith.select %wins, %x, %best : i32
  %b = arith.select %wins, %here, %at : i32
  linalg.yield %a, %b : i32, i32"""
RUNNING = """(%x: i32, %y: i32):
  %first = arith.constant 0 : index
  %before = memref.load %scratch[%first] : memref<1xi32>
  memref.store %x, %scratch[%first] : memref<1xi32>
  %step = arith.muli %x, %before : i32
  %z = arith.addi %y, %step : i32
  linalg.yield %z : i32"""
WINDOW = "{strides = dense<2> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}"

# The operation, the element type, and the shapes of its inputs and its outputs.
CASES = [
    ("linalg.matmul OPERANDS", "f32", [[5, 7], [7, 3]], [[5, 3]]),
    ("linalg.matmul OPERANDS", "f64", [[3, 300], [300, 2]], [[3, 2]]),
    ("linalg.matmul OPERANDS", "f32", [[3, 0], [0, 2]], [[3, 2]]),
    ("linalg.batch_matmul OPERANDS", "i32", [[2, 3, 4], [2, 4, 5]], [[2, 3, 5]]),
    ("linalg.add OPERANDS", "f32", [[33, 17], [33, 17]], [[33, 17]]),
    ("linalg.add OPERANDS", "f32", [[0, 4], [0, 4]], [[0, 4]]),
    ("linalg.add OPERANDS", "i32", [[], []], [[]]),
    ("linalg.transpose OPERANDS permutation = [1, 0]", "i32", [[9, 40]], [[40, 9]]),
    (
        f"linalg.conv_2d_nchw_fchw {WINDOW} OPERANDS",
        "f32",
        [[1, 8, 7, 7], [2, 8, 3, 3]],
        [[1, 2, 3, 3]],
    ),
    (
        f"linalg.pooling_nchw_max {WINDOW} OPERANDS",
        "f32",
        [[1, 2, 7, 7], [3, 3]],
        [[1, 2, 3, 3]],
    ),
    (generic(["j, i"], "pp", INDICES), "i32", [], [[5, 6]]),
    (generic(["i, j", "i", "i"], "pr", ARGMAX), "i32", [[3, 100]], [[3], [3]]),
    (fold(["i, j", "j"], "rp", "f32", "arith.maximumf"), "f32", [[70, 3]], [[3]]),
    (fold(["i, j", ""], "rr", "i64", "arith.addi"), "i64", [[30, 41]], [[]]),
    (fold(["i", ""], "r", "i48", "arith.minsi"), "i48", [[300]], [[]]),
    # None of these may take its steps in any order.
    (generic(["i", ""], "r", RUNNING), "i32", [[300]], [[]]),
    (fold(["i, j", "i"], "pr", "i32", "arith.subi"), "i32", [[2, 500]], [[2]]),
    (fold(["i, j", "i + j"], "pp", "i32", "arith.addi"), "i32", [[40, 9]], [[48]]),
]


def memref(shape, kind):
    return "memref<" + "".join(f"{size}x" for size in shape) + kind + ">"


def literal(shape, kind, values):
    if not shape:
        return f"{next(values)}{'.0' if kind[0] == 'f' else ''}"
    return f"[{', '.join(literal(shape[1:], kind, values) for _ in range(shape[0]))}]"


def case(name, operation, kind, inputs, outputs, on_device, is_dynamic):
    lines = [
        "%zero = arith.constant 0 : i32",
        "%scratch = gpu.alloc host_shared () : memref<1xi32>",
        "affine.store %zero, %scratch[0] : memref<1xi32>",
    ]
    after, operands = [], []
    for i, shape in enumerate(inputs + outputs):
        full = memref(shape, kind)
        count = math.prod(shape)
        values = ((n * n * 7 + n * 3 + i) % 23 - 9 for n in range(count))
        start = literal(shape, kind, values) if count else ""
        print(f'memref.global "private" @{name}_{i} : {full} = dense<{start}>')
        lines.append(f"%h{i} = memref.get_global @{name}_{i} : {full}")
        if on_device:
            lines.append(f"%d{i} = gpu.alloc() : {full}")
            lines.append(f"gpu.memcpy %d{i}, %h{i} : {full}, {full}")
            after.append(f"gpu.memcpy %h{i}, %d{i} : {full}, {full}")
        used = memref(["?"] * len(shape) if is_dynamic else shape, kind)
        source = f"%d{i}" if on_device else f"%h{i}"
        lines.append(f"%m{i} = memref.cast {source} : {full} to {used}")
        operands.append((f"%m{i}", used))
        if i >= len(inputs) and count:
            flat = f"offset: [0], sizes: [{count}], strides: [1]"
            after.append(f"""
              %f{i} = memref.reinterpret_cast %h{i} to {flat}
                : {full} to {memref([count], kind)}
              affine.for %n = 0 to {count} {{
                %x = memref.load %f{i}[%n] : {memref([count], kind)}
                vector.print %x : {kind}
              }}""")
    groups = {"ins": operands[: len(inputs)], "outs": operands[len(inputs) :]}
    text = " ".join(
        f"{word}({', '.join(v for v, _ in group)} : {', '.join(t for _, t in group)})"
        for word, group in groups.items()
        if group
    )
    lines.append(operation.replace("OPERANDS", text))
    print(f"func.func @{name}() {{", *lines, *after, "return }", sep="\n")


def main():
    calls = []
    for is_dynamic in (False, True):
        for one in CASES:
            name = f"case{len(calls)}"
            case(name, *one, sys.argv[1] == "device", is_dynamic)
            calls.append(f"call @{name}() : () -> ()")
    print("func.func @main() {", *calls, "return }", sep="\n")


main()
