"""Writes kernels in MLIR, and a program that runs each on bytes of its own."""

import hashlib
import itertools
import re

# A kernel's buffer: its inputs, then from OUT on its results.
OUT, SIZE = 1 << 15, 3 << 15
SHARED_BYTES = 1 << 15
PTR = "!llvm.ptr"
GLOBAL, SHARED, CLUSTER = (f"!llvm.ptr<{space}>" for space in (1, 3, 7))
HALVES = "vector<2xf16>"


def bytes_of(type_):
    return 4 if "vector" in type_ else int(re.sub(r"\D", "", type_)) // 8


def struct(types):
    return types[0] if len(types) == 1 else f"!llvm.struct<({', '.join(types)})>"


class Value(str):
    type = None


class Kernel:
    def __init__(self, name, threads=32, blocks=1):
        self.name, self.threads, self.blocks = name, threads, blocks
        self.lines, self.names, self.draws = [], itertools.count(), itertools.count()
        self.data = bytearray(self.random(SIZE))
        self.read, self.written = 0, OUT
        # If set, results are f32 that may differ from the GPU's by so much.
        self.bound = None
        self.map = None
        self.tid = self.op("nvvm.read.ptx.sreg.tid.x : i32", "i32")
        self.block = self.op("nvvm.read.ptx.sreg.ctaid.x : i32", "i32")
        self.id = self.sum(self.tid, self.times(self.block, threads))
        self.base = self.op(f"llvm.addrspacecast %data : {PTR} to {GLOBAL}", GLOBAL)
        self.shared = self.op(f"llvm.mlir.addressof @shared : {SHARED}", SHARED)
        self.barrier = self.op(f"llvm.mlir.addressof @barrier : {SHARED}", SHARED)

    def random(self, count):
        """The same in each version of Python."""
        return hashlib.shake_128(f"{self.name} {next(self.draws)}".encode()).digest(
            count
        )

    def choose(self, choices):
        return choices[int.from_bytes(self.random(4), "little") % len(choices)]

    def do(self, text):
        self.lines.append(text)

    def op(self, text, type_):
        value = Value(f"%v{next(self.names)}")
        value.type = type_
        self.do(f"{value} = {text}")
        return value

    def int(self, number, type_="i32"):
        if isinstance(number, Value):
            return number
        return self.op(f"llvm.mlir.constant({number} : {type_}) : {type_}", type_)

    def binary(self, name, a, b):
        return self.op(f"llvm.{name} {a}, {self.int(b, a.type)} : {a.type}", a.type)

    def sum(self, a, b):
        return self.binary("add", a, b)

    def times(self, a, b):
        return self.binary("mul", a, b)

    def cast(self, name, value, type_):
        return self.op(f"llvm.{name} {value} : {value.type} to {type_}", type_)

    def at(self, pointer, offset):
        types = f"({pointer.type}, i32) -> {pointer.type}, i8"
        text = f"llvm.getelementptr {pointer}[{self.int(offset)}] : {types}"
        return self.op(text, pointer.type)

    def load(self, pointer, type_):
        return self.op(f"llvm.load {pointer} : {pointer.type} -> {type_}", type_)

    def store(self, value, pointer):
        self.do(f"llvm.store {value}, {pointer} : {value.type}, {pointer.type}")

    def give(self, data):
        """Appends to the inputs, and says where."""
        start = self.read
        self.read += -(-len(data) // 128) * 128
        assert self.read <= OUT
        self.data[start : start + len(data)] = data
        return self.at(self.base, start)

    def inputs(self, type_, count, make=None):
        """So many registers for each thread."""
        size = bytes_of(type_)
        first = self.give((make or self.random)(self.threads * count * size))
        own = self.at(first, self.times(self.tid, count * size))
        return [self.load(self.at(own, i * size), type_) for i in range(count)]

    def output(self, values):
        for value in values:
            size = bytes_of(value.type)
            offset = self.sum(self.times(self.id, size), self.written)
            self.store(value, self.at(self.base, offset))
            self.written += size * self.threads * self.blocks
        assert self.written <= SIZE

    def fields(self, text, types):
        if not types:
            return self.do(text)
        whole = self.op(text, struct(types))
        if len(types) == 1:
            return [whole]
        return [
            self.op(f"llvm.extractvalue {whole}[{i}] : {whole.type}", type_)
            for i, type_ in enumerate(types)
        ]

    def call(self, name, operands=(), results=()):
        given = [self.int(one) for one in operands]
        return self.fields(
            f'llvm.call_intrinsic "llvm.nvvm.{name}"({", ".join(given)}) : '
            f"({', '.join(one.type for one in given)}) -> "
            + (struct(results) if results else "()"),
            results,
        )

    def ptx(self, text, operands=(), results=(), tied=0):
        """The first `tied` operands are also the results' first values."""
        letters = {"i16": "h", "i64": "l", "f32": "f", "f64": "d"}
        constraints = [
            *("=" + letters.get(one, "r") for one in results),
            *map(str, range(tied)),
            *(letters.get(one.type, "r") for one in operands[tied:]),
        ]
        return self.fields(
            f'llvm.inline_asm has_side_effects "{text}", "{",".join(constraints)}" '
            f"{', '.join(operands)} : ({', '.join(one.type for one in operands)}) -> "
            + (struct(results) if results else "()"),
            results,
        )

    def repeat(self, count, body):
        index = Value(f"%v{next(self.names)}")
        index.type = "i32"
        first, end, step = self.tid, self.int(count), self.int(self.threads)
        self.do(f"scf.for {index} = {first} to {end} step {step} : i32 {{")
        body(index)
        self.do("}")

    def copy(self, to, source, size):
        """With all threads, between barriers."""

        def move(index):
            offset = self.times(index, 4)
            self.store(self.load(self.at(source, offset), "i32"), self.at(to, offset))

        self.do("nvvm.barrier0")
        self.repeat(size // 4, move)
        self.do("nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}")
        self.do("nvvm.barrier0")

    def output_shared(self, size):
        offset = self.sum(self.times(self.block, size), self.written)
        self.copy(self.at(self.base, offset), self.shared, size)
        self.written += size * self.blocks

    def if_first(self, body, number=None):
        is_first = self.op(
            f'llvm.icmp "eq" {number or self.tid}, {self.int(0)} : i32', "i1"
        )
        self.do(f"scf.if {is_first} {{")
        body()
        self.do("}")

    def init_barrier(self, count):
        self.if_first(lambda: self.call("mbarrier.init.shared", [self.barrier, count]))
        self.do("nvvm.fence.mbarrier.init")
        self.do("nvvm.barrier0")

    def await_barrier(self, parity=0):
        operands = f"{self.barrier}, {self.int(parity)}, {self.int(1000)}"
        self.do(f"nvvm.mbarrier.try_wait.parity {operands} : {SHARED}, i32, i32")

    def sync_cluster(self):
        self.do("nvvm.cluster.arrive")
        self.do("nvvm.cluster.wait")


def encode_map(number, kind, offset, sizes, strides, box, steps, *options):
    """The host's part, with the arguments of mgpuTensorMapEncodeTiled."""
    host = Kernel(f"map{number}")
    host.lines.clear()

    def array(numbers, type_):
        first = host.op(f"llvm.alloca {host.int(5)} x {type_} : (i32) -> {PTR}", PTR)
        for i, one in enumerate(numbers):
            host.store(host.int(one, type_), host.at(first, i * bytes_of(type_)))
        return first

    data = host.op(f"llvm.inttoptr %address : i64 to {PTR}", PTR)
    given = [
        *map(host.int, (kind, len(sizes))),
        host.at(data, offset),
        *(array(one, "i64") for one in (sizes, strides)),
        *(array(one, "i32") for one in (box, steps)),
        *map(host.int, options),
    ]
    host.do(f"llvm.call @mgpuTensorMapEncodeTiled(%host_map, {', '.join(given)}) :")
    host.do(f"({ENCODE_TYPES}) -> ()")
    host.do("gpu.memcpy %maps, %host_maps : memref<128xi8>, memref<128xi8>")
    return "\n".join(host.lines)


ENCODE_TYPES = ", ".join([PTR, "i32", "i32", *[PTR] * 5, *["i32"] * 4])


def pointer_to(name, memref, size):
    return f"""
%{name}_index = memref.extract_aligned_pointer_as_index %{memref} : memref<{size}xi8> -> index
%{name}_number = arith.index_cast %{name}_index : index to i64
%{name} = llvm.inttoptr %{name}_number : i64 to {PTR}"""


def program(kernels):
    """It reads each kernel's buffer from standard input, and writes it back."""
    buffer, newline = f"memref<{SIZE}xi8>", "\n"
    functions, launches = [], []
    for number, one in enumerate(kernels):
        functions.append(
            f"gpu.func @k{number}(%data: {PTR}, %map: {PTR}) kernel {{ // {one.name}\n"
            f"{newline.join(one.lines)}\ngpu.return }}"
        )
        clusters = "clusters in (%blocks, %c1, %c1)" if one.blocks > 1 else ""
        launches.append(f"""scf.execute_region {{
%got = llvm.call @read(%in, %host_data, %size) : (i32, {PTR}, i64) -> i64
gpu.memcpy %device, %host : {buffer}, {buffer}
{encode_map(number, *one.map) if one.map else ""}
%blocks = arith.constant {one.blocks} : index
%threads = arith.constant {one.threads} : index
gpu.launch_func @kernels::@k{number} {clusters} blocks in (%blocks, %c1, %c1)
  threads in (%threads, %c1, %c1) args(%data : {PTR}, %map : {PTR})
gpu.memcpy %host, %device : {buffer}, {buffer}
%put = llvm.call @write(%out, %host_data, %size) : (i32, {PTR}, i64) -> i64
scf.yield }}""")
    return f"""module attributes {{gpu.container_module}} {{
gpu.module @kernels {{
llvm.mlir.global internal @shared() {{addr_space = 3 : i32, alignment = 1024}}
  : !llvm.array<{SHARED_BYTES} x i8>
llvm.mlir.global internal @barrier() {{addr_space = 3 : i32, alignment = 8}} : i64
{newline.join(functions)}
}}
llvm.func @read(i32, {PTR}, i64) -> i64
llvm.func @write(i32, {PTR}, i64) -> i64
llvm.func @mgpuTensorMapEncodeTiled({ENCODE_TYPES})
func.func @main() {{
%c1 = arith.constant 1 : index
%in = arith.constant 0 : i32
%out = arith.constant 1 : i32
%size = arith.constant {SIZE} : i64
%host = memref.alloc() : {buffer}
%device = gpu.alloc () : {buffer}
%host_maps = memref.alloc() {{alignment = 128}} : memref<128xi8>
%maps = gpu.alloc () : memref<128xi8>
{pointer_to("host_data", "host", SIZE)}{pointer_to("data", "device", SIZE)}
{pointer_to("host_map", "host_maps", 128)}{pointer_to("map", "maps", 128)}
%address = llvm.ptrtoint %data : {PTR} to i64
{newline.join(launches)}
return
}}
}}
"""
