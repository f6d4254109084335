"""The instructions of tensor cores. Sums are exact, except in rough()."""

import itertools
import re
import struct

from kernel import HALVES, OUT, SHARED_BYTES, Kernel

LAYOUTS = [*itertools.product(("row", "col"), repeat=2)]
BYTES = [*itertools.product(("s8", "u8"), repeat=2)]
NIBBLES = [*itertools.product(("s4", "u4"), repeat=2)]
MINIFLOATS = [*itertools.product(("e4m3", "e5m2"), repeat=2)]


def bits_of(element):
    return {"e4m3": 8, "e5m2": 8}.get(element) or int(re.sub(r"\D", "", element))


def pack(element, number):
    """Rounds toward zero to the narrow types."""
    if element == "e4m3":
        half = int.from_bytes(struct.pack("<e", number / 256), "little")
        return bytes([half >> 8 & 128 | half >> 7 & 127])
    code = {"f16": "<e", "e5m2": "<e", "f64": "<d"}.get(element, "<f")
    return struct.pack(code, number)[-bits_of(element) // 8 :]


def numbers(k, element):
    """Makes bytes that hold such elements."""

    def make(count):
        if element == "s32":
            # Half of them are near a limit, for satfinite.
            ends = (b"\xff\xff\x7f", b"\0\0\x80", b"\0\0\0", b"\x12\x34\x56")
            return b"".join(
                bytes([one]) + ends[one % 4] for one in k.random(count // 4)
            )
        if element[0] in "su" or element == "b1":
            return k.random(count)
        rough = k.bound or element == "f64"
        table = [
            pack(element, i / 127.3 - 1 if rough else i % 7 - 3) for i in range(256)
        ]
        return b"".join(table[one] for one in k.random(count * 8 // bits_of(element)))

    return make


def registers(element, count):
    """The types of those that hold so many elements."""
    type_ = {"f16": HALVES, "f32": "f32", "f64": "f64"}.get(element, "i32")
    return [type_] * (count * bits_of(element) // max(32, bits_of(element)))


def fragment(k, element, count):
    types = registers(element, count)
    return k.inputs(types[0], len(types), numbers(k, element))


def shape_in(name):
    return map(int, re.search(r"m(\d+)n(\d+)k(\d+)", name).groups())


def product(name, a, b, c, d, selector=None, bound=None):
    k = Kernel(name if selector is None else f"{name}/{selector}")
    k.bound = bound
    m, n, depth = shape_in(name)
    lanes = 8 if (m, a) == (8, "f16") else 32
    operands = [
        *fragment(k, a, m * depth // lanes >> (selector is not None)),
        *fragment(k, b, n * depth // lanes),
        *fragment(k, c, m * n // lanes),
    ]
    if selector is not None:
        pairs = (4, 14) if a == "tf32" else (4, 8, 12, 9, 13, 14)
        table = [x | y << 4 for x in pairs for y in pairs]
        operands += k.inputs(
            "i32",
            1,
            lambda count: bytes(table[i % len(table)] for i in k.random(count)),
        )
        operands.append(selector)
    k.output(k.call(name, operands, registers(d, m * n // lanes)))
    return k


def forms(depth16):
    """The suffixes and types of products that are as deep as so many f16."""
    for sum_ in ("f16", "f32"):
        yield depth16, f"{sum_}.{sum_}", "f16", "f16", sum_
    yield depth16, "bf16", "bf16", "bf16", "f32"
    yield depth16 // 2, "tf32", "tf32", "tf32", "f32"
    for (a, b), limit in itertools.product(BYTES + NIBBLES, ("", "satfinite.")):
        yield (
            depth16 * 16 // bits_of(a),
            limit + (a if a == b else f"{a}.{b}"),
            a,
            b,
            "s32",
        )
    for (a, b), sum_ in itertools.product(MINIFLOATS, ("f16", "f32")):
        yield depth16 * 2, f"{sum_}.{a}.{b}.{sum_}", a, b, sum_


def mma():
    for depth, suffix, a, b, c in (*forms(8), *forms(16)):
        yield product(f"mma.m16n8k{depth}.row.col.{suffix}", a, b, c, c)
    for depth, suffix, a, b, c in forms(8):
        if c == "s32":
            yield product(f"mma.m8n8k{depth}.row.col.{suffix}", a, b, c, c)
    sums = (("f16", "f16"), ("f32", "f16"), ("f32", "f32"))
    for (x, y), (d, c) in itertools.product(LAYOUTS, sums):
        yield product(f"mma.m8n8k4.{x}.{y}.{d}.{c}", "f16", "f16", c, d)
    for shape in ("m8n8k4", "m16n8k4", "m16n8k8", "m16n8k16"):
        yield product(f"mma.{shape}.row.col.f64", *["f64"] * 4)
    shapes = ("m8n8k128", "m16n8k128", "m16n8k256")
    for how, shape in itertools.product(("and", "xor"), shapes):
        yield product(f"mma.{how}.popc.{shape}.row.col.b1", "b1", "b1", "s32", "s32")


def sparse():
    for depth16 in (16, 32):
        for depth, suffix, a, b, c in forms(depth16):
            if a[0] == "e" and (depth, c) != (64, "f32"):
                continue
            for selector in range((64 if bits_of(a) >= 16 else 32) // depth16):
                order = "ordered.metadata." if selector % 2 else ""
                name = f"mma.sp.{order}m16n8k{depth}.row.col.{suffix}"
                yield product(name, a, b, c, c, selector)


def wmma_types(shape, operand, element):
    m, n, depth = shape_in(shape)
    count = {"a": m * depth, "b": n * depth}.get(operand, m * n) // 32
    return registers(element, 16 if element == "f16" and operand in "ab" else count)


def wmma_load(k, shape, operand, layout, element, make):
    stride = max(48, 256 // bits_of(element))
    source = k.give(make(32 * stride * min(bits_of(element), 32) // 8))
    name = f"wmma.{shape}.load.{operand}.{layout}.stride.{element}"
    return k.call(name, [source, stride], wmma_types(shape, operand, element))


def wmma():
    cases = [
        (shape, suffix, a, c, d, LAYOUTS)
        for shape in ("m16n16k16", "m32n8k16", "m8n32k16")
        for suffix, a, c, d in (
            *(
                (f"{d}.{c}", "f16", c, d)
                for c in ("f16", "f32")
                for d in ("f16", "f32")
            ),
            ("bf16", "bf16", "f32", "f32"),
            ("s8", "s8", "s32", "s32"),
            ("u8.satfinite", "u8", "s32", "s32"),
        )
    ]
    cases.append(("m16n16k8", "tf32", "tf32", "f32", "f32", LAYOUTS))
    for mode in ("", "rm.", "rp.", "rz."):
        cases.append(("m8n8k4", f"{mode}f64", "f64", "f64", "f64", LAYOUTS))
    for shape, a in (("m8n8k32", "s4"), ("m8n8k32", "u4"), ("m8n8k128", "b1")):
        cases.append((shape, a, a, "s32", "s32", [("row", "col")]))
    fragments = set()
    for number, (shape, suffix, a, c, d, layouts) in enumerate(cases):
        for x, y in layouts[number % 2 :: 2] or layouts:
            name = f"wmma.{shape}.mma.{'xor.popc.' * (a == 'b1')}{x}.{y}.{suffix}"
            k = Kernel(name)
            loads = [(shape, "a", x, a), (shape, "b", y, a), (shape, "c", x, c)]
            fragments.update(loads)
            given = [r for one in loads for r in wmma_load(k, *one, numbers(k, one[3]))]
            sums = k.call(name, given, wmma_types(shape, "d", d))
            store = f"wmma.{shape}.store.d.{y}.stride.{d}"
            k.call(store, [k.at(k.base, OUT), *sums, 40])
            yield k
    # PTX leaves open which lane holds what, but programs come to rely on it.
    for one in sorted(fragments):
        k = Kernel("wmma." + ".".join(one))
        k.output(wmma_load(k, *one, k.random))
        yield k


def moves():
    for name, count, how in itertools.product(("ld", "st"), (1, 2, 4), ("", ".trans")):
        k = Kernel(f"{name}matrix.sync.aligned.m8n8.x{count}{how}.b16")
        k.copy(k.shared, k.give(k.random(1024)), 1024)
        row = k.at(k.shared, k.times(k.binary("and", k.times(k.tid, 11), 63), 16))
        if name == "ld":
            k.output(k.call(k.name, [row], ["i32"] * count))
        else:
            k.call(k.name, [row, *k.inputs("i32", count)])
            k.output_shared(1024)
        yield k


def descriptor(k, start, swizzle, rows, is_transposed, shift):
    width = (16, 128, 64, 32)[swizzle]
    if not is_transposed:
        leading, stride = (16, 8 * width) if swizzle else (128, 384)
    elif swizzle:
        leading, stride = 16 * width, 8 * width
    else:
        leading, stride = 128, 256
    assert start + rows * 128 <= SHARED_BYTES
    # A step along the depth, or a start within the swizzle's pattern.
    start += 32 if shift == 1 and width > 32 and not is_transposed else 0
    start += 128 * (shift == 2)
    base_offset = int(shift == 2 and swizzle != 0)
    fields = (
        leading // 16 << 16 | stride // 16 << 32 | base_offset << 49 | swizzle << 62
    )
    address = k.cast("ptrtoint", k.at(k.shared, start), "i64")
    address = k.binary("lshr", k.binary("and", address, 0x3FFFF), 4)
    return k.binary("or", address, fields - (fields >> 63 << 64))


def warpgroup_product(n, a, b, d, swizzle, options, bound=None):
    """Options: A or B transposed, A in Registers, Negated, from Zero, Limited, Shifted."""
    depth = 256 // bits_of(a)
    limit = ".satfinite" * ("L" in options)
    suffix = ".and.popc" * (a == "b1")
    name = f"wgmma.mma_async.sync.aligned.m64n{n}k{depth}{limit}.{d}.{a}.{b}{suffix}"
    k = Kernel(f"{name}/{swizzle}{options}", threads=128)
    k.bound = bound
    start = 9 * 1024
    count = n // 2 if n <= 16 else 8
    sums = fragment(k, d, count) * (n // 2 // count + 1)
    sums = sums[: len(registers(d, n // 2))]
    in_registers = fragment(k, a, depth // 2) if "R" in options else []
    size = SHARED_BYTES - 6 * 1024
    k.copy(k.shared, k.give(numbers(k, a)(start) + numbers(k, b)(size - start)), size)
    shift = options.count("S")
    of_a = descriptor(k, 0, swizzle, 64, "A" in options, shift)
    of_b = descriptor(k, start, swizzle, min(n, 128), "B" in options, shift)
    operands = [*sums, *(in_registers or [of_a]), of_b]
    names = [f"${len(sums) + i}" for i in range(len(operands))]
    parts = [
        "{" + ",".join(f"${i}" for i in range(len(sums))) + "}",
        "{" + ",".join(names[-5:-1]) + "}" if in_registers else names[-2],
        names[-1],
        "p",
    ]
    if d != "s32":
        parts += ["-1" if "N" in options else "1", "1"]
    if bits_of(a) == 16:
        parts += [str(int(one in options)) for one in ("B" if in_registers else "AB")]
    adds = int("Z" not in options)
    text = f"{{ .reg .pred p; setp.ne.b32 p, {adds}, 0; {name} {', '.join(parts)}; }}"
    k.do("nvvm.wgmma.fence.aligned")
    sums = k.ptx(text, operands, [one.type for one in sums], tied=len(sums))
    k.do("nvvm.wgmma.commit.group.sync.aligned")
    k.do("nvvm.wgmma.wait.group.sync.aligned 0")
    k.output(sums)
    return k


def wgmma():
    for swizzle in range(4):
        for options in ("", "A", "B", "AB", "RB", "S", "SS", "ABSS"):
            yield warpgroup_product(64, "f16", "f16", "f32", swizzle, options)
        yield warpgroup_product(8 + 16 * swizzle, "bf16", "bf16", "f32", swizzle, "BN")
        yield warpgroup_product(128, "f16", "f16", "f16", swizzle, "BZ")
        yield warpgroup_product(16, "tf32", "tf32", "f32", swizzle, "R" * (swizzle % 2))
        for options in ("", "RL"):
            yield warpgroup_product(32, *BYTES[swizzle], "s32", swizzle, options)
        for d, options in (("f32", "N"), ("f16", "R")):
            yield warpgroup_product(40, *MINIFLOATS[swizzle], d, swizzle, options)
    yield warpgroup_product(256, "f16", "f16", "f32", 3, "")
    yield warpgroup_product(8, "b1", "b1", "s32", 0, "")


def rough():
    """Elements fill -1 to 1. The bounds are those of docs/cpu-device.md."""
    for depth, suffix, a, b, c in forms(16):
        if c == "f32" and a == b:
            name = f"mma.m16n8k{depth}.row.col.{suffix}"
            k = product(name, a, b, c, c, bound=(depth + 1) * 2**-23)
            k.name += "/rough"
            yield k
            bound = (depth + 1) * 2 ** (-13 if a[0] == "e" else -23)
            yield warpgroup_product(8, a, b, c, 1, "/rough", bound)
