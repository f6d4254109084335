"""Asynchronous copies, tensor maps, mbarriers and clusters."""

import itertools
import math

from kernel import CLUSTER, OUT, PTR, Kernel, Value
from matrices import bits_of, numbers

# By CUDA's numbers.
TYPES = "u8 u16 u32 s32 u64 s64 f16 f32 f64 bf16 f32 tf32 tf32".split()
BOX_BYTES = 8192
MAP = Value("%map")
MAP.type = PTR


def describe(k, kind, rank, swizzle, steps=1, fill=0, interleave=0, narrow=False):
    """Sets a map whose box crosses the tensor's edges. Gives that box's bytes."""
    size = bits_of(TYPES[kind]) // 8
    unit = 8 << interleave if interleave else size
    row = (16 << swizzle >> narrow) if swizzle else k.choose((16, 48, 160))
    box = [max(row // unit, 1), *(k.choose((1, 2, 3)) for _ in range(rank - 1))]
    if rank > 1:
        box[1] = 11 if rank < 4 else 3
    sizes = [box[0] + 16 // size + 1, *(one + k.choose((0, 1)) for one in box[1:])]
    if interleave:
        box[0], sizes[0] = 8, 9
    strides = [-(-sizes[0] * unit // 32) * 32]
    for one in sizes[1:]:
        strides.append(strides[-1] * one)
    assert strides[-1] <= OUT
    all_steps = [steps] * rank
    k.map = (
        kind,
        OUT,
        sizes,
        strides[:-1],
        box,
        all_steps,
        interleave,
        swizzle,
        0,
        fill,
    )
    counts = [-(-one // steps) for one in box]
    if interleave:
        counts[-2] = 1
    return unit * (counts[0] if interleave else box[0]) * math.prod(counts[1:])


def corner(k, kind, rank, lowest):
    step = 1 if k.map[6] else 128 // bits_of(TYPES[kind])
    return [step * k.choose(range(lowest, 3))] + [
        k.choose(range(lowest, 2)) for _ in range(rank - 1)
    ]


def load_box(kind, rank, swizzle, mask=0, **options):
    k = Kernel(
        f"load/{kind}/{rank}/{swizzle}/{mask}"
        + "".join(f"/{name}={value}" for name, value in options.items()),
        blocks=4 if mask else 1,
    )
    size = describe(k, kind, rank, swizzle, **options)
    k.written = 2 * OUT
    k.copy(k.shared, k.base, BOX_BYTES)
    k.init_barrier(1)

    def expect():
        gets = k.binary("and", k.binary("lshr", k.int(mask or 1), k.block), 1)
        k.call(
            "mbarrier.arrive.expect.tx.scope.cta.space.cta",
            [k.barrier, k.times(gets, size)],
            ["i64"],
        )

    def load():
        to = k.at(k.shared, 128 * k.choose((0, 0, 3)))
        given = [k.cast("addrspacecast", k.cast("addrspacecast", to, PTR), CLUSTER)]
        given += [k.barrier, MAP, *corner(k, kind, rank, -1)]
        given += [k.int(mask, "i16"), k.int(0, "i64")]
        given += [k.int(int(mask != 0), "i1"), k.int(0, "i1"), 0]
        k.call(f"cp.async.bulk.tensor.g2s.tile.{rank}d", given)

    k.if_first(expect)
    if mask:
        k.sync_cluster()
    k.if_first(load, k.id)
    k.await_barrier()
    k.output_shared(BOX_BYTES)
    if mask:
        k.sync_cluster()
    return k


def store_box(kind, rank, swizzle, how="s2g", **options):
    k = Kernel(
        f"{how}/{kind}/{rank}/{swizzle}"
        + "".join(f"/{name}={value}" for name, value in options.items())
    )
    describe(k, kind, rank, swizzle, **options)
    if how != "s2g" and TYPES[kind][0] not in "su":
        k.data[:] = numbers(k, TYPES[kind])(len(k.data))
    k.copy(k.shared, k.base, BOX_BYTES)

    def store():
        given = [
            k.shared,
            MAP,
            *corner(k, kind, rank, 0),
            k.int(0, "i64"),
            k.int(0, "i1"),
        ]
        k.call(f"cp.async.bulk.tensor.{how}.tile.{rank}d", given)
        k.call("cp.async.bulk.commit.group")
        k.call("cp.async.bulk.wait.group.read", [0])
        k.store(k.tid, k.shared)
        k.call("cp.async.bulk.wait.group", [0])

    k.if_first(store)
    return k


def tensors():
    for move in (load_box, store_box):
        for number, (rank, swizzle) in enumerate(
            itertools.product(range(1, 6), range(4))
        ):
            yield move(number * 5 % len(TYPES), rank, swizzle)
        for swizzle in (1, 2, 3):
            yield move(1, 2, swizzle, narrow=True)
        for rank, steps in itertools.product((2, 3), (2, 3)):
            yield move(2, rank, 0, steps=steps)
        for rank, interleave, steps in itertools.product((3, 4, 5), (1, 2), (1, 2)):
            yield move(6, rank, interleave - 1, interleave=interleave, steps=steps)
    for kind in range(6, len(TYPES)):
        yield load_box(kind, 2, 0, fill=1)
    for mask in (0b1111, 0b0110, 0b1001):
        yield load_box(7, 2, 3, mask)
    for how, kinds in {
        "add": (2, 3, 4, 6, 7, 8, 9, 10),
        "min": (2, 3, 4, 5, 6, 9),
        "max": (2, 3, 4, 5, 6, 9),
        **dict.fromkeys(("inc", "dec"), (2,)),
        **dict.fromkeys(("and", "or", "xor"), (2, 3, 4)),
    }.items():
        for kind in kinds:
            yield store_box(kind, 1 + kind % 3, kind % 4, f"reduce.{how}")


def copies():
    for size, ending in itertools.product((4, 8, 16), ("group", "arrive", "noinc")):
        k = Kernel(f"cp.async/{size}/{ending}", threads=64)
        k.init_barrier(64)
        to = k.at(k.shared, k.times(k.tid, size))
        source = k.at(k.base, k.times(k.binary("xor", k.tid, 37), 32))
        k.call(f"cp.async.ca.shared.global.{size}", [to, source])
        k.call("cp.async.commit.group")
        some = k.binary("urem", k.tid, size + 1)
        k.call(
            f"cp.async.ca.shared.global.{size}.s", [k.at(to, 64 * size), source, some]
        )
        if ending == "group":
            k.call("cp.async.commit.group")
            k.call("cp.async.wait.group", [1])
            k.output([k.load(to, "i32")])
            k.call("cp.async.wait.all")
        else:
            suffix = ".noinc" * (ending == "noinc")
            k.call(f"cp.async.mbarrier.arrive{suffix}.shared", [k.barrier])
            if ending == "arrive":
                k.call("mbarrier.arrive.shared", [k.barrier], ["i64"])
            k.await_barrier()
        k.output_shared(128 * size)
        yield k

    k = Kernel("mbarrier/phases", threads=64)
    k.init_barrier(64)
    for phase in range(5):
        own = k.at(k.shared, k.times(k.sum(k.tid, 64 * phase), 4))
        k.store(k.inputs("i32", 1)[0], own)
        state = k.call("mbarrier.arrive.shared", [k.barrier], ["i64"])
        k.await_barrier(phase % 2)
        done = k.call("mbarrier.test.wait.shared", [k.barrier, *state], ["i1"])[0]
        other = k.times(k.sum(k.binary("xor", k.tid, 63), 64 * phase), 4)
        k.output([k.load(k.at(k.shared, other), "i32"), k.cast("zext", done, "i32")])
    yield k

    for blocks in (2, 4, 8):
        yield exchange(blocks)


def exchange(blocks):
    """Each block reads, adds to, and then copies to the next one's memory."""
    k = Kernel(f"cluster/{blocks}", threads=64, blocks=blocks)
    k.copy(k.shared, k.at(k.base, k.times(k.block, 1024)), 1024)
    k.init_barrier(1)
    k.sync_cluster()
    rank = k.binary("urem", k.sum(k.block, 1), blocks)
    next_, barrier = (
        k.call("mapa.shared.cluster", [one, rank], [CLUSTER])[0]
        for one in (k.shared, k.barrier)
    )
    k.output([k.load(k.at(next_, k.times(k.tid, 4)), "i32")])
    k.op(
        f"llvm.atomicrmw add {k.at(next_, 512)}, {k.id} monotonic : {CLUSTER}, i32",
        "i32",
    )
    for name in ("ctarank", "nctarank", "ctaid.x", "nctaid.x", "ctaid.y"):
        k.output(k.call(f"read.ptx.sreg.cluster.{name}", [], ["i32"]))
    k.do("nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}")
    k.sync_cluster()

    def send():
        k.call(
            "mbarrier.arrive.expect.tx.scope.cta.space.cta", [k.barrier, 1024], ["i64"]
        )
        to = k.at(next_, 1024)
        own = k.cast(
            "addrspacecast", k.cast("addrspacecast", barrier, PTR), k.barrier.type
        )
        k.call("cp.async.bulk.shared.cta.to.cluster", [to, own, k.shared, 1024])

    k.if_first(send)
    k.await_barrier()
    k.output_shared(2048)
    k.sync_cluster()
    return k
