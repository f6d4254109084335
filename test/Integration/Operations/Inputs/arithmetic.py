"""Holds the arith, math and complex dialects in kernels to Python's results.

`write` prints a program, and `check` reads that program's output.
"""

import cmath
import math
import operator
import re
import struct
import sys
from dataclasses import dataclass

INF, NAN = math.inf, math.nan
# Every input is exact in bf16. Each list has four, the size of the vectors.
X, Y = [0.75, -2.5, 3.5, 0.125], [2.0, 1.5, -0.25, 3.0]
POSITIVE, UNIT = [0.25, 1.5, 3.0, 5.0], [0.25, -0.5, 0.75, 0.0]
SPECIAL, OTHER = [NAN, INF, -0.0, 1.5], [1.0, 2.0, 0.0, NAN]
A, B, SHIFTS = [7, -7, 100, -128], [2, 3, -9, 5], [0, 1, 3, 7]
Z, W = [1 + 2j, -0.5 + 0.25j, 3 - 1j, -2 - 1.5j], [2 - 1j, -0.5 + 0.25j, 1j, 0.5]
TOLERANCES = {"f16": 2e-3, "bf16": 2e-2, "f32": 2e-6, "f64": 1e-14}
SHAPES = ["4x", "2x2x"]


@dataclass
class Case:
    """`text` computes %r from %a, %b and %c. Each operand is a type and values."""

    text: str
    operands: list
    result: str
    function: object

    def expected(self):
        return [
            self.function(*row)
            for row in zip(*(v for _, v in self.operands), strict=True)
        ]


def plain(name, kind, function, *inputs, result=None):
    names = ", ".join(["%a", "%b", "%c"][: len(inputs)])
    operands = [(kind, values) for values in inputs]
    text = f"%r = {name} {names} : <{kind}>"
    return Case(text, operands, result or kind, function)


def cast(name, source, result, function, values):
    text = f"%r = arith.{name} %a : <{source}> to <{result}>"
    return Case(text, [(source, values)], result, function)


def extreme(choose, keeps_nan):
    def function(a, b):
        if math.isnan(a) or math.isnan(b):
            return NAN if keeps_nan else b if math.isnan(a) else a
        return choose(a, b, key=lambda x: (x, math.copysign(1, x)))

    return function


def float_cases(kind):
    for name in ["atan", "asinh", "ceil", "cos", "cosh", "erf", "erfc", "exp"]:
        yield plain(f"math.{name}", kind, getattr(math, name), X)
    for name in ["expm1", "floor", "sin", "sinh", "tan", "tanh", "trunc"]:
        yield plain(f"math.{name}", kind, getattr(math, name), X)
    for name in ["acos", "asin", "atanh"]:
        yield plain(f"math.{name}", kind, getattr(math, name), UNIT)
    for name in ["log", "log10", "log1p", "log2", "sqrt"]:
        yield plain(f"math.{name}", kind, getattr(math, name), POSITIVE)
    for name in ["isfinite", "isinf", "isnan"]:
        yield plain(f"math.{name}", kind, getattr(math, name), SPECIAL, result="i1")
    yield plain("math.isnormal", kind, lambda a: a == 1.5, SPECIAL, result="i1")
    for name, function, *inputs in [
        ("math.absf", abs, X),
        ("math.acosh", math.acosh, [1.0, 1.5, 3.0, 5.0]),
        ("math.atan2", math.atan2, X, Y),
        ("math.cbrt", lambda a: math.copysign(abs(a) ** (1 / 3), a), X),
        ("math.copysign", math.copysign, X, Y),
        ("math.exp2", lambda a: 2**a, X),
        ("math.fma", lambda a, b, c: a * b + c, X, Y, POSITIVE),
        ("math.powf", pow, POSITIVE, Y),
        ("math.round", lambda a: math.trunc(a + math.copysign(0.5, a)), X),
        ("math.roundeven", round, X),
        ("math.rsqrt", lambda a: a**-0.5, POSITIVE),
        ("arith.addf", operator.add, X, Y),
        ("arith.subf", operator.sub, X, Y),
        ("arith.mulf", operator.mul, X, Y),
        ("arith.divf", operator.truediv, X, Y),
        ("arith.remf", math.fmod, X, Y),
        ("arith.negf", operator.neg, X),
        ("arith.maximumf", extreme(max, keeps_nan=True), SPECIAL, OTHER),
        ("arith.minimumf", extreme(min, keeps_nan=True), SPECIAL, OTHER),
        ("arith.maxnumf", extreme(max, keeps_nan=False), SPECIAL, OTHER),
        ("arith.minnumf", extreme(min, keeps_nan=False), SPECIAL, OTHER),
    ]:
        yield plain(name, kind, function, *inputs)
    yield plain("arith.cmpf olt,", kind, operator.lt, SPECIAL, Y, result="i1")
    bounds = [(kind, [-1.0] * 4), (kind, [2.0] * 4)]
    text = f"%r = math.clampf %a to [%b, %c] : <{kind}>"
    yield Case(text, [(kind, X), *bounds], kind, lambda a, b, c: min(max(a, b), c))
    for results, function in [("%r, %s", math.sin), ("%s, %r", math.cos)]:
        text = f"{results} = math.sincos %a : <{kind}>"
        yield Case(text, [(kind, X)], kind, function)
    for power in ["i8", "i32", "i64"]:
        text = f"%r = math.fpowi %a, %b : <{kind}>, <{power}>"
        yield Case(text, [(kind, X), (power, [2, 3, -2, 0])], kind, pow)
    yield cast("fptosi", kind, "i32", math.trunc, X)
    yield cast("fptoui", kind, "i32", math.trunc, POSITIVE)
    yield cast("sitofp", "i8", kind, float, A)
    yield cast("uitofp", "i8", kind, lambda a: a % 256, A)
    if kind != "f64":
        yield cast("extf", kind, "f64", float, X)
        yield cast("truncf", "f64", kind, float, X)


def bits_in(kind):
    return 64 if kind == "index" else int(kind[1:])


def integer_cases(kind):
    bits = bits_in(kind)

    def unsigned(function):
        return lambda *values: function(*(value % 2**bits for value in values))

    def power(a, b):
        return a**b if b >= 0 else a**-b if abs(a) == 1 else 0

    for name, function, *inputs in [
        ("arith.addi", operator.add, A, B),
        ("arith.subi", operator.sub, A, B),
        ("arith.muli", operator.mul, A, B),
        ("arith.andi", operator.and_, A, B),
        ("arith.ori", operator.or_, A, B),
        ("arith.xori", operator.xor, A, B),
        ("arith.divsi", lambda a, b: math.trunc(a / b), A, B),
        ("arith.divui", unsigned(operator.floordiv), A, B),
        ("arith.floordivsi", operator.floordiv, A, B),
        ("arith.ceildivsi", lambda a, b: -(-a // b), A, B),
        ("arith.ceildivui", unsigned(lambda a, b: -(-a // b)), A, B),
        ("arith.remsi", lambda a, b: int(math.fmod(a, b)), A, B),
        ("arith.remui", unsigned(operator.mod), A, B),
        ("arith.maxsi", max, A, B),
        ("arith.minsi", min, A, B),
        ("arith.maxui", unsigned(max), A, B),
        ("arith.minui", unsigned(min), A, B),
        ("arith.shli", operator.lshift, A, SHIFTS),
        ("arith.shrsi", operator.rshift, A, SHIFTS),
        ("arith.shrui", unsigned(operator.rshift), A, SHIFTS),
        ("math.absi", abs, A),
        ("math.ctlz", unsigned(lambda a: bits - a.bit_length()), A),
        ("math.cttz", lambda a: (a & -a).bit_length() - 1, A),
        ("math.ctpop", unsigned(lambda a: a.bit_count()), A),
        ("math.ipowi", power, [3, -7, 0, 5], [4, 3, 0, 77]),
        ("math.ipowi", power, [-1, -1, 1, 5], [-3, -2, -128, -1]),
    ]:
        yield plain(name, kind, function, *inputs)
    yield plain("arith.cmpi ult,", kind, unsigned(operator.lt), A, B, result="i1")
    operands = [(kind, A), (kind, B)]
    for name, function in [
        ("mulsi", lambda a, b: a * b >> bits),
        ("mului", unsigned(lambda a, b: a * b >> bits)),
    ]:
        text = f"%s, %r = arith.{name}_extended %a, %b : <{kind}>"
        yield Case(text, operands, kind, function)
    text = f"%s, %r = arith.addui_extended %a, %b : <{kind}>, <i1>"
    yield Case(text, operands, "i1", unsigned(lambda a, b: a + b >> bits))
    text = f"%r = arith.select %a, %b, %c : <i1>, <{kind}>"
    operands = [("i1", [1, 0, 0, 1]), *operands]
    yield Case(text, operands, kind, lambda a, b, c: b if a else c)


def conversion_cases():
    yield cast("extsi", "i8", "i32", int, A)
    yield cast("extui", "i8", "i32", lambda a: a % 256, A)
    yield cast("trunci", "i32", "i8", int, [300, -300, 1, 255])
    yield cast("index_cast", "i8", "index", int, A)
    yield cast("index_castui", "i8", "index", lambda a: a % 256, A)
    yield cast(
        "bitcast", "f32", "i32", lambda a: struct.unpack("i", struct.pack("f", a))[0], X
    )
    scaled = """%scale = arith.truncf %b : <f32> to <f8E8M0FNU>
      %small = arith.scaling_truncf %a, %scale : <f32>, <f8E8M0FNU> to <f4E2M1FN>
      %r = arith.scaling_extf %small, %scale : <f4E2M1FN>, <f8E8M0FNU> to <f32>"""
    operands = [("f32", [3.0, -12.0, 0.25, 1.125]), ("f32", [2.0, 4.0, 0.5, 1.0])]
    yield Case(scaled, operands, "f32", lambda a, b: 1.0 if a == 1.125 else a)


def complex_cases(part):
    kind = f"complex<{part}>"
    for name, function, *inputs in [
        *((name, getattr(cmath, name), Z) for name in ["cos", "exp", "log", "sin"]),
        *((name, getattr(cmath, name), Z) for name in ["sqrt", "tan", "tanh"]),
        ("add", operator.add, Z, W),
        ("sub", operator.sub, Z, W),
        ("mul", operator.mul, Z, W),
        ("div", operator.truediv, Z, W),
        ("pow", pow, Z, W),
        ("neg", operator.neg, Z),
        ("conj", complex.conjugate, Z),
        ("expm1", lambda a: cmath.exp(a) - 1, Z),
        ("log1p", lambda a: cmath.log(a + 1), Z),
        ("rsqrt", lambda a: 1 / cmath.sqrt(a), Z),
        ("sign", lambda a: a / abs(a), Z),
        (
            "atan2",
            lambda a, b: -1j * cmath.log((b + 1j * a) / cmath.sqrt(a * a + b * b)),
            Z,
            [2 + 1j, 0.5, 1 + 0.25j, 3],
        ),
    ]:
        yield plain(f"complex.{name}", kind, function, *inputs)
    for name, result, function, *inputs in [
        ("abs", part, abs, Z),
        ("angle", part, cmath.phase, Z),
        ("eq", "i1", operator.eq, Z, W),
        ("neq", "i1", operator.ne, Z, W),
    ]:
        name = f"complex.{name}"
        yield plain(name, kind, function, *inputs, result=result)
    text = f"%r = complex.powi %a, %b : {kind}, i32"
    yield Case(text, [(kind, Z), ("i32", [2, 3, -1, 0])], kind, pow)
    text = f"""%k = complex.constant [1.5 : {part}, -2.0 : {part}] : {kind}
      %r = complex.add %a, %k : {kind}"""
    yield Case(text, [(kind, Z)], kind, lambda a: a + 1.5 - 2j)
    if part == "f32":
        text = f"""%bits = complex.bitcast %a : {kind} to i64
          %low = arith.trunci %bits : i64 to i32
          %real = arith.bitcast %low : i32 to f32
          %back = complex.bitcast %bits : i64 to {kind}
          %imaginary = complex.im %back : {kind}
          %r = arith.addf %real, %imaginary : f32"""
        yield Case(text, [(kind, Z)], "f32", lambda a: a.real + a.imag)


def kernels():
    """Gives the cases of each kernel, and the shape of their vectors."""
    yield from ((list(float_cases(kind)), "") for kind in TOLERANCES)
    yield from ((list(integer_cases(k)), "") for k in ["i8", "i32", "i64", "index"])
    yield from ((list(complex_cases(part)), "") for part in ["f32", "f64"])
    yield from ((list(conversion_cases()), shape) for shape in ["", *SHAPES])
    for shape, kind in zip(SHAPES, ["f16", "f32"], strict=True):
        yield [*float_cases(kind), *integer_cases("i32")], shape


def word_of(kind, value):
    """Each number travels in 64 bits, through memory, so that nothing folds."""
    if kind[0] == "i":
        return int(value)
    return struct.unpack("q", struct.pack("d", value))[0]


class Program:
    def __init__(self):
        self.lines, self.inputs, self.result_count, self.name_count = [], [], 0, 0

    def add(self, operation):
        self.name_count += 1
        self.lines.append(f"%v{self.name_count} = {operation}")
        return f"%v{self.name_count}"

    def place(self, memory, start, shape):
        first = self.add(f"arith.constant {start} : index")
        at = first if shape else self.add(f"arith.addi {first}, %i : index")
        return f"{memory}[{at}] : memref<?xi64>"

    def convert(self, value, steps, shape):
        for name, source, result in steps:
            if source != result:
                types = f"{typed(source, shape)} to {typed(result, shape)}"
                value = self.add(f"arith.{name} {value} : {types}")
        return value

    def load(self, kind, values, shape):
        if kind.startswith("complex"):
            real = self.load(kind[8:-1], [z.real for z in values], shape)
            imaginary = self.load(kind[8:-1], [z.imag for z in values], shape)
            return self.add(f"complex.create {real}, {imaginary} : {kind}")
        place = self.place("%in", len(self.inputs), shape)
        self.inputs += [word_of(kind, value) for value in values]
        if shape:
            row = self.add(f"vector.load {place}, vector<4xi64>")
            value = self.add(
                f"vector.shape_cast {row} : vector<4xi64> to vector<{shape}i64>"
            )
        else:
            value = self.add(f"memref.load {place}")
        steps = [("bitcast", "i64", "f64"), ("truncf", "f64", kind)]
        if kind[0] == "i":
            steps = [("index_cast" if kind == "index" else "trunci", "i64", kind)]
        return self.convert(value, steps, shape)

    def store(self, kind, value, shape):
        if kind.startswith("complex"):
            for part in ["re", "im"]:
                number = self.add(f"complex.{part} {value} : {kind}")
                self.store(kind[8:-1], number, shape)
            return
        steps = [("extf", kind, "f64"), ("bitcast", "f64", "i64")]
        if kind[0] == "i":
            steps = [("index_cast" if kind == "index" else "extsi", kind, "i64")]
        value = self.convert(value, steps, shape)
        place = self.place("%out", self.result_count, shape)
        self.result_count += 4
        if shape:
            row = self.add(
                f"vector.shape_cast {value} : vector<{shape}i64> to vector<4xi64>"
            )
            self.lines.append(f"vector.store {row}, {place}, vector<4xi64>")
        else:
            self.lines.append(f"memref.store {value}, {place}")

    def compute(self, case, shape):
        names = {
            name: self.load(kind, values, shape)
            for name, (kind, values) in zip("abc", case.operands, strict=False)
        }
        tag = f"v{self.name_count}_"
        text = re.sub(r"%(\w+)", lambda m: names.get(m[1], f"%{tag}{m[1]}"), case.text)
        kinds = r"(?<!complex)<(complex<\w+>|\w+)>"
        self.lines.append(re.sub(kinds, lambda m: typed(m[1], shape), text))
        self.store(case.result, f"%{tag}r", shape)


def typed(kind, shape):
    return f"vector<{shape}{kind}>" if shape else kind


def write():
    program = Program()
    for cases, shape in kernels():
        threads = "%c1" if shape else "%c4"
        program.lines.append(
            "gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1) "
            f"threads(%i, %j, %k) in (%sx = {threads}, %sy = %c1, %sz = %c1) {{"
        )
        for case in cases:
            program.compute(case, shape)
        program.lines.append("gpu.terminator }")
    inputs, body = f"memref<{len(program.inputs)}xi64>", "\n".join(program.lines)
    print(f"""
memref.global constant @inputs : {inputs} = dense<{program.inputs}>
func.func @main() {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %count = arith.constant {program.result_count} : index
  %inputs = memref.get_global @inputs : {inputs}
  %copy = gpu.alloc () : {inputs}
  gpu.memcpy %copy, %inputs : {inputs}, {inputs}
  %in = memref.cast %copy : {inputs} to memref<?xi64>
  %out = gpu.alloc host_shared (%count) : memref<?xi64>
{body}
  scf.for %i = %c0 to %count step %c1 {{
    %word = memref.load %out[%i] : memref<?xi64>
    vector.print %word : i64
  }}
  return
}}""")


def read(kind, words):
    """Gives the next four results."""
    if kind.startswith("complex"):
        return list(map(complex, read("f", words), read("f", words)))
    four = [next(words) for _ in range(4)]
    return four if kind[0] == "i" else struct.unpack("4d", struct.pack("4q", *four))


def agrees(case, found, expected):
    if case.result[0] == "i":
        return (found - expected) % 2 ** bits_in(case.result) == 0
    if "imumf" in case.text and expected == 0:
        return repr(found) == repr(expected)
    if cmath.isnan(expected):
        return cmath.isnan(found)
    tolerance = TOLERANCES.get(case.result) or 4 * TOLERANCES[case.result[8:-1]]
    # The smallest f16 numbers have fewer digits.
    least = 1e-7 if case.result == "f16" else 0
    return cmath.isclose(found, expected, rel_tol=tolerance, abs_tol=least)


def check():
    words, wrong = map(int, sys.stdin), []
    for cases, shape in kernels():
        for case in cases:
            found, expected = read(case.result, words), case.expected()
            if not all(
                agrees(case, *pair) for pair in zip(found, expected, strict=True)
            ):
                wrong.append(f"{shape} {case.text}: {found}, not {expected}")
    sys.exit("\n".join(wrong) or 0)


{"write": write, "check": check}[sys.argv[1]]()
