"""Writes functions with seeded annotations, and a main that checks their results.

Each has a twin without annotations, which MLIR does not partition.
"""

import random
import sys

SPLITS = [
    [first, second]
    for first in ([], [0], [1], [0, 1], [1, 0])
    for second in ([], [0], [1], [0, 1], [1, 0])
    if not set(first) & set(second)
]
MAPS = "indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>]"
BODIES = [
    "%y = tosa.abs %p : (!m) -> !m",
    "%y = tosa.add %p, %q : (!m, !m) -> !m",
    "%y = linalg.matmul ins(%p, %q : !m, !m) outs(%c : !m) -> !m",
    f'%y = linalg.generic {{{MAPS}, iterator_types = ["parallel", "parallel"]}}'
    " ins(%p : !m) outs(%q : !m) { ^bb0(%x: f32, %o: f32):"
    " %s = arith.subf %x, %o : f32 linalg.yield %s : f32 } -> !m",
]
seed, count = map(int, sys.argv[1:])
random.seed(seed)


def matrix():
    return [[float(random.randint(-9, 9)) for _ in range(4)] for _ in range(4)]


def annotate(name, source, suffix=""):
    split = random.choice(SPLITS)
    return (
        f"%{name}_split = shard.sharding @grid split_axes = {split} : !shard.sharding\n"
        f"%{name} = shard.shard %{source} to %{name}_split {suffix} : !m\n"
    )


print("shard.grid @grid(shape = 2x2)\n!m = tensor<4x4xf32>")
print("""func.func @same(%x: !m, %y: !m) -> i1 {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %a = vector.transfer_read %x[%c0, %c0], %pad : !m, vector<4x4xf32>
  %b = vector.transfer_read %y[%c0, %c0], %pad : !m, vector<4x4xf32>
  %each = arith.cmpf oeq, %a, %b : vector<4x4xf32>
  %flat = vector.shape_cast %each : vector<4x4xi1> to vector<16xi1>
  %all = vector.reduction <and>, %flat : vector<16xi1> into i1
  return %all : i1
}""")
main = [f"%{name} = arith.constant dense<{matrix()}> : !m" for name in "ab"]
for case in range(count):
    body = f"%c = arith.constant dense<{matrix()}> : !m\n{BODIES[case % len(BODIES)]}\n"
    print(f"func.func @plain{case}(%p: !m, %q: !m) -> !m {{\n{body}return %y : !m\n}}")
    print(f"func.func @split{case}(%a: !m, %b: !m) -> !m {{")
    print(annotate("p", "a") + annotate("q", "b") + body + annotate("z", "y"), end="")
    print(annotate("w", "z", "annotate_for_users") + "return %w : !m\n}")
    for form in "plain", "split":
        main.append(f"%{form}{case} = call @{form}{case}(%a, %b) : (!m, !m) -> !m")
    main.append(
        f"%same{case} = call @same(%plain{case}, %split{case}) : (!m, !m) -> i1"
    )
    main.append(f'cf.assert %same{case}, "case {case} is wrong"')
print(
    "func.func @main() {", *main, 'vector.print str "right\\n"', "return\n}", sep="\n"
)
