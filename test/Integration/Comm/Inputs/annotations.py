"""Writes functions with seeded annotations, and a main that checks their results.

Each is a chain of steps, and has a twin without annotations, which is not split.
The arguments are the seed, the number of functions, and the grid's shape.
"""

import random
import sys

SPLITS = [
    [first, second]
    for first in ([], [0], [1], [0, 1], [1, 0])
    for second in ([], [0], [1], [0, 1], [1, 0])
    if not set(first) & set(second)
]


def generic(indices, body):
    maps = f"affine_map<(i, j) -> ({indices})>, affine_map<(i, j) -> (i, j)>"
    return (
        f"%y# = linalg.generic {{indexing_maps = [{maps}],"
        ' iterator_types = ["parallel", "parallel"]} ins(%p# : !m) outs(%q# : !m)'
        f" {{ ^bb0(%x: f32, %o: f32): {body} linalg.yield %s : f32 }} -> !m"
    )


def reduce(step, dimension):
    return f"""%v# = arith.constant dense<[1., -2., 3., 9.]> : !v
%r# = linalg.reduce {{arith.{step}}} ins(%p# : !m) outs(%v# : !v)
  dimensions = [{dimension}]
%y# = linalg.broadcast ins(%r# : !v) outs(%e : !m) dimensions = [0]"""


SUBTRACT = "%s = arith.subf %x, %o : f32"
# Each makes %y of %p and %q. A # stands for the step's number.
STEPS = [
    "%y# = linalg.matmul ins(%p#, %q# : !m, !m) outs(%c : !m) -> !m",
    "%y# = linalg.matmul ins(%q#, %p# : !m, !m) outs(%f : !m) -> !m",
    "%y# = tosa.mul %p#, %q#, %shift : (!m, !m, tensor<1xi8>) -> !m",
    "%y# = tosa.add %p#, %bias : (!m, tensor<1x4xf32>) -> !m",
    "%y# = arith.addf %p#, %q# : !m",
    *(generic(indices, SUBTRACT) for indices in ["j, i", "i, i", "3 - i, j"]),
    generic(
        "i, j",
        "%j = linalg.index 1 : index %t = tensor.extract %q#[%j, %c1] : !m"
        " %s = arith.subf %x, %t : f32",
    ),
    reduce("addf", 0),
    reduce("maximumf", 1),
    reduce("maxnumf", 1),
    """%y# = scf.for %i = %c1 to %c3 step %c1 iter_args(%old = %q#) -> !m {
  %new = linalg.add ins(%p#, %old : !m, !m) outs(%e : !m) -> !m
  scf.yield %new : !m
}""",
]
seed, count = map(int, sys.argv[1:3])
random.seed(seed)


def matrix():
    return [[float(random.randint(-3, 3)) for _ in range(4)] for _ in range(4)]


START = f"""%c1 = arith.constant 1 : index
%c3 = arith.constant 3 : index
%one = arith.constant 1.0 : f32
%shift = arith.constant dense<0> : tensor<1xi8>
%bias = "tosa.const"() {{values = dense<[[1., 2., 3., 4.]]> : tensor<1x4xf32>}}
  : () -> tensor<1x4xf32>
%c = arith.constant dense<{matrix()}> : !m
%e = tensor.empty() : !m
%f = linalg.fill ins(%one : f32) outs(%e : !m) -> !m"""


def define(name, source, chance):
    """Gives the name of the value, which it may have annotated."""
    if random.random() >= chance:
        return f"%{source}"
    split, suffix = random.choice(SPLITS), random.choice(["", "annotate_for_users"])
    print(
        f"%{name}_split = shard.sharding @grid split_axes = {split} : !shard.sharding\n"
        f"%{name} = shard.shard %{source} to %{name}_split {suffix} : !m"
    )
    return f"%{name}"


def write(name, steps, chance):
    print(f"func.func @{name}(%y0: !m, %b: !m) -> !m {{", START, sep="\n")
    for number, step in enumerate(steps, 1):
        p = define(f"p{number}", f"y{number - 1}", chance * (1 + (number == 1)))
        q = define(f"q{number}", "b", chance)
        print(step.replace("%p#", p).replace("%q#", q).replace("#", str(number)))
    print("return", define("z", f"y{len(steps)}", chance), ": !m\n}")


print(f"shard.grid @grid(shape = {sys.argv[3]})")
print("!m = tensor<4x4xf32>\n!v = tensor<4xf32>")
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
    steps = [STEPS[case % len(STEPS)], *random.choices(STEPS, k=2)]
    write(f"plain{case}", steps, 0)
    write(f"split{case}", steps, 0.5)
    for form in "plain", "split":
        main.append(f"%{form}{case} = call @{form}{case}(%a, %b) : (!m, !m) -> !m")
    main.append(
        f"%same{case} = call @same(%plain{case}, %split{case}) : (!m, !m) -> i1"
    )
    main.append(f'cf.assert %same{case}, "case {case} is wrong"')
print(
    "func.func @main() {", *main, 'vector.print str "right\\n"', "return\n}", sep="\n"
)
