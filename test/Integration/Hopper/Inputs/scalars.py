"""The small intrinsics, and arithmetic in inline PTX."""

import re
import struct

from kernel import HALVES, Kernel

SIGNS = [f"{a}.{b}" for a in "su" for b in "su"]
# Each has its result's type, then its operands'. A count is a small i32.
INTRINSICS = {
    "i32 i32 i32 i32": [
        *(f"idp4a.{one}" for one in SIGNS),
        *"sad.i sad.ui prmt prmt.f4e prmt.b4e".split(),
    ],
    "i32 i32 i32": "mul24.i mul24.ui mulhi.i mulhi.ui".split(),
    "i32 i32 count": [
        *(f"prmt.{one}" for one in ("rc8", "rc16", "ecl", "ecr")),
        *(f"{x}.{y}" for x in ("sext", "zext") for y in ("wrap", "clamp")),
    ],
    "i32 count count": ["bmsk.wrap", "bmsk.clamp"],
    "i32 i32 i32 count": ["fshl.clamp", "fshr.clamp"],
    "i32 i32 i32 true i32": [f"idp2a.{one}" for one in SIGNS],
    "i32 i32 true": ["flo.s", "flo.u"],
    "i32 f32": [
        f"f2tf32.{one}" for one in "rna rna.satfinite rn rn.relu rz rz.relu".split()
    ],
    f"{HALVES} f32 f32": [
        f"ff2f16x2.{one}" for one in "rn rz rn.relu rn.satfinite rz.relu".split()
    ],
    "vector<2xbf16> f32 f32": ["ff2bf16x2.rn", "ff2bf16x2.rz.relu"],
    "i16 f32 f32": ["ff.to.e4m3x2.rn", "ff.to.e5m2x2.rn", "ff.to.e4m3x2.rn.relu"],
    f"i16 {HALVES}": ["f16x2.to.e4m3x2.rn", "f16x2.to.e5m2x2.rn.relu"],
    f"{HALVES} i16": ["e4m3x2.to.f16x2.rn", "e5m2x2.to.f16x2.rn.relu"],
}
INSTRUCTIONS = {
    "i32 i32": """abs.s32 neg.s32 not.b32 cnot.b32 popc.b32 clz.b32 brev.b32 bfind.s32
        bfind.shiftamt.u32 cvt.sat.s8.s32 cvt.sat.u16.s32 cvt.s32.s8 cvt.sat.u32.s32""",
    "i32 i32 i32": """add.s32 add.sat.s32 sub.u32 mul.lo.s32 mul.hi.s32 mul.hi.u32 min.s32
        max.u32 mul24.lo.s32 mul24.hi.u32 and.b32 or.b32 xor.b32""",
    "i32 i32 count": "shl.b32 shr.s32 shr.u32",
    "i32 i32 count count": "bfe.u32 bfe.s32",
    "i32 i32 i32 count count": "bfi.b32",
    "i32 i32 i32 count": "shf.l.wrap.b32 shf.r.clamp.b32",
    "i32 i32 i32 i32": "mad.lo.s32 mad.hi.u32 mad24.lo.u32 prmt.b32 dp4a.s32.u32",
    "i64 i32 i32": "mul.wide.s32 mul.wide.u32",
    "i64 i64 i64": "add.s64 mul.hi.u64 mul.lo.s64 max.s64",
    "i64 i64 count": "shr.s64 shl.b64",
    "i16 i16 i16": "add.s16 mul.hi.s16 min.u16",
    "f32 f32": """abs.f32 neg.f32 sqrt.rn.f32 sqrt.rz.f32 rcp.rn.f32 cvt.rni.f32.f32
        cvt.rmi.f32.f32 cvt.sat.f32.f32""",
    "f32 f32 f32": """add.f32 add.rz.f32 add.ftz.f32 add.sat.f32 sub.f32 sub.rm.f32 mul.f32
        mul.rp.f32 div.rn.f32 min.f32 max.f32 max.NaN.f32""",
    "f32 f32 f32 f32": "fma.rn.f32 fma.rm.f32 mad.rn.f32",
    "f64 f64 f64": "add.f64 mul.rz.f64 div.rn.f64 min.f64",
    "i32 f32": "cvt.rni.s32.f32 cvt.rzi.u32.f32 cvt.rpi.s32.f32 cvt.rna.tf32.f32",
    "f32 i32": "cvt.rn.f32.s32 cvt.rz.f32.u32",
    "f32 f64": "cvt.rn.f32.f64 cvt.rz.f32.f64",
    "f64 f32": "cvt.f64.f32",
    "i16 f32": "cvt.rn.f16.f32 cvt.rz.bf16.f32",
    "f32 i16": "cvt.f32.f16 cvt.f32.bf16",
    f"{HALVES} {HALVES} {HALVES}": "add.f16x2 mul.f16x2 max.f16x2",
    f"{HALVES} {HALVES} {HALVES} {HALVES}": "fma.rn.f16x2 fma.rn.relu.f16x2",
    f"{HALVES} f32 f32": "cvt.rn.f16x2.f32",
}
SEQUENCES = {
    "i32 i32 i32 i32": [
        "lop3.b32 $0, $1, $2, $3, 0xb4;",
        "{ .reg .u32 t; add.cc.u32 t, $1, $2; addc.u32 $0, $3, 0; }",
        "{ .reg .u32 t; sub.cc.u32 t, $1, $2; subc.u32 $0, $3, t; }",
        "{ .reg .pred p; setp.lt.s32 p, $1, $2; selp.b32 $0, $3, -7, p; }",
        "{ .reg .b16 l, h; mov.b32 {l, h}, $1; mov.b32 $0, {h, l}; }",
        "{ .reg .u32 t<2>; mov.u32 t0, %laneid; mov.u32 t1, %ntid.x; add.u32 $0, t0, t1; }",
        "mov.u32 $0, %lanemask_lt;",
        "sad.s32 ${0}, /* a; */ $1, $2, $3;",
        "activemask.b32 $0;",
        "{ .reg .b32 x; mov.b32 x, $1; { .reg .b32 x; mov.b32 x, $2; } mov.b32 $0, x; }",
        "{ bra on; on: mov.b32 $0, $1; } { bra on; mov.b32 $0, 2; on: not.b32 $0, $0; }",
        "{ .reg .u32 t; or.b32 t, $2, 3; rem.u32 $0, $1, t; }",
    ],
    "i32 f32 f32": [
        f"{{ .reg .pred p; setp.{one}.f32 p, $1, $2; mov.b32 $0, 5; @!p mov.b32 $0, 9; }}"
        for one in ("lt", "geu", "ne", "num", "nan")
    ],
}
EDGES = [0.0, -0.0, 1.0, -1.5, 2.5, 448, 464, 65504, 65520, 1e-7, 1e-40, 3.4e38, 2**31]
EDGES += [
    1 + 2**-11,
    1 + 3 * 2**-11,
    1 + 2**-8,
    float("inf"),
    -float("inf"),
    float("nan"),
]


def operand(k, type_):
    if type_ == "true":
        return k.int(1, "i1")
    if type_ == "count":
        return k.binary("urem", k.inputs("i32", 1)[0], 70)
    code = {"f32": "<f", "f64": "<d", "i32": "<i", "i64": "<q"}.get(type_)

    def draw():
        bits = k.random(struct.calcsize(code))
        if bits[0] < 64:
            edges = EDGES if type_[0] == "f" else (0, 1, -1, 2**31 - 1, -(2**31), 255)
            return struct.pack(code, k.choose(edges))
        if type_[0] == "f" and bits[0] < 192:
            return struct.pack(code, int.from_bytes(bits[1:4], "little") / 70001 - 100)
        return bits

    make = (lambda _: b"".join(draw() for _ in range(k.threads))) if code else None
    return k.inputs(type_, 1, make)[0]


def without_payload(k, value, name):
    """PTX leaves the bits of a NaN open."""
    if value.type == "i16" and re.match(r"cvt\S*\.b?f16\.", name):
        value = k.cast("bitcast", value, "bf16" if "bf16" in name else "f16")
    if value.type == "i32" and "tf32" in name:
        value = k.cast("bitcast", value, "f32")
    if value.type[0] == "i":
        return value
    flags = "vector<2xi1>" if "vector" in value.type else "i1"
    is_nan = k.op(f'llvm.fcmp "uno" {value}, {value} : {value.type}', flags)
    number = "dense<77.0>" if "vector" in value.type else "77.0"
    chosen = f"{is_nan}, {k.int(number, value.type)}, {value}"
    return k.op(f"llvm.select {chosen} : {flags}, {value.type}", value.type)


def case(signature, text, method):
    k = Kernel(re.sub(r"\s", "", text), threads=256)
    result, *types = signature.split()
    value = method(k, text, [operand(k, one) for one in types], [result])[0]
    k.output([without_payload(k, value, text)])
    return k


def scalars():
    for signature, names in INTRINSICS.items():
        yield from (case(signature, one, Kernel.call) for one in names)
    for signature, texts in SEQUENCES.items():
        yield from (case(signature, one, Kernel.ptx) for one in texts)
    for signature, names in INSTRUCTIONS.items():
        operands = ", ".join(f"${i}" for i in range(len(signature.split())))
        yield from (
            case(signature, f"{one} {operands};", Kernel.ptx) for one in names.split()
        )
    for threads in (32, 96):
        k = Kernel(f"elect/{threads}", threads=threads)
        lane, chosen = k.call("elect.sync", [-1], ["i32", "i1"])
        k.output([lane, k.cast("zext", chosen, "i32")])
        yield k
