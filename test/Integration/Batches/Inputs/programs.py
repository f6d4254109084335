"""Writes a seeded random program that mixes launches, host reads, aliases and calls.

usage: programs.py SEED COUNT

Its @main runs COUNT such programs, and prints what they read. Kernels reach
host_shared and registered memory as well as device blocks, so a wait that is
dropped wrongly gives a stale value.
"""

import random
import sys

CELLS = "memref<4xi32>"
ANY = "memref<4xi32, strided<[?], offset: ?>>"

HEADER = f"""
module attributes {{gpu.container_module}} {{
gpu.module @kernels {{
  gpu.func @mix(%to: {ANY}, %from: {ANY}, %k: i32) kernel {{
    %i = gpu.thread_id x
    %a = memref.load %to[%i] : {ANY}
    %b = memref.load %from[%i] : {ANY}
    %three = arith.constant 3 : i32
    %scaled = arith.muli %a, %three : i32
    %sum = arith.addi %scaled, %b : i32
    %all = arith.addi %sum, %k : i32
    memref.store %all, %to[%i] : {ANY}
    gpu.return
  }}
}}
memref.global "private" @counts : {CELLS} = dense<1>
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.functions = []
        self.names = 0

    def value(self, text):
        self.names += 1
        self.lines.append(f"%v{self.names} = {text}")
        return f"%v{self.names}"

    def number(self, kind="i32", below=100):
        return self.value(f"arith.constant {self.random.randrange(below)} : {kind}")

    def index(self, number):
        return self.value(f"arith.constant {number} : index")

    def view(self, memory):
        return self.value(f"memref.cast {memory} : {CELLS} to {ANY}")

    def alias(self, pool, scope):
        """One of the pool, perhaps by a way that hides which."""
        one, other = self.random.choice(pool), self.random.choice(pool)
        way = self.random.randrange(6)
        if way == 0:
            return self.value(
                f"arith.select {self.condition(scope)}, {one}, {other} : {CELLS}"
            )
        if way == 1:
            choice = f"{{ scf.yield {one} : {CELLS} }} else {{ scf.yield {other} : {CELLS} }}"
            return self.value(f"scf.if {self.condition(scope)} -> {CELLS} {choice}")
        if way == 2:
            shape = "offset: [0], sizes: [4], strides: [1]"
            return self.value(
                f"memref.reinterpret_cast {one} to {shape} : {CELLS} to {CELLS}"
            )
        return one

    def condition(self, scope):
        return self.value(
            f"arith.trunci {self.random.choice(scope['numbers'])} : i32 to i1"
        )

    def launch(self, scope, token=None):
        reachable = scope["device"] + scope["shared"]
        to, source = (self.view(self.alias(reachable, scope)) for _ in range(2))
        one, four = self.index(1), self.index(4)
        text = (
            f"gpu.launch_func {f'async [{token}]' if token else ''} @kernels::@mix"
            f" blocks in ({one}, {one}, {one}) threads in ({four}, {one}, {one})"
            f" args({to} : {ANY}, {source} : {ANY}, {self.random.choice(scope['numbers'])} : i32)"
        )
        return self.value(text) if token else self.lines.append(text)

    def chain(self, scope):
        token = self.value("gpu.wait async")
        for _ in range(self.random.randint(1, 3)):
            token = self.launch(scope, token)
        self.lines.append(f"gpu.wait [{token}]")

    def host_memory(self, scope):
        pools = [scope["shared"], scope["staged"], scope["private"], scope["private"]]
        mixed = scope["shared"] + scope["private"]
        return self.alias(
            mixed if self.random.random() < 0.1 else self.random.choice(pools), scope
        )

    def read(self, scope):
        memory, at = self.host_memory(scope), self.number("index", 4)
        scope["numbers"].append(self.value(f"memref.load {memory}[{at}] : {CELLS}"))

    def write(self, scope):
        memory, at = self.host_memory(scope), self.number("index", 4)
        self.lines.append(
            f"memref.store {self.random.choice(scope['numbers'])}, {memory}[{at}] : {CELLS}"
        )

    def show(self, scope):
        self.lines.append(f"vector.print {scope['numbers'][-1]} : i32")

    def copy(self, scope):
        sides = [
            self.random.choice(scope["device"]),
            self.random.choice(scope["staged"] + scope["shared"]),
        ]
        if len(scope["device"]) > 1 and self.random.random() < 0.3:
            sides = self.random.sample(scope["device"], 2)
        self.random.shuffle(sides)
        self.lines.append(f"gpu.memcpy {sides[0]}, {sides[1]} : {CELLS}, {CELLS}")

    def fill(self, scope):
        block, number = (
            self.random.choice(scope["device"]),
            self.random.choice(scope["numbers"]),
        )
        self.lines.append(f"gpu.memset {block}, {number} : {CELLS}, i32")

    def inner(self, scope, **more):
        nested = {
            name: pool + more.get(name, [])
            for name, pool in scope.items()
            if name != "depth"
        }
        self.block(nested | {"depth": scope["depth"] + 1})

    def temporary(self, scope):
        block = self.value(f"gpu.alloc () : {CELLS}")
        self.lines.append(f"gpu.memset {block}, {self.number()} : {CELLS}, i32")
        self.inner(scope, device=[block])
        self.lines.append(f"gpu.dealloc {block} : {CELLS}")

    def loop(self, scope):
        trips = self.random.choice([0, 2, 7, 90 if scope["depth"] == 0 else 3])
        zero, count, one = self.index(0), self.index(trips), self.index(1)
        trip = f"%trip{self.names}"
        self.lines.append(f"scf.for {trip} = {zero} to {count} step {one} {{")
        self.inner(
            scope, numbers=[self.value(f"arith.index_cast {trip} : index to i32")]
        )
        self.lines.append("}")

    def branch(self, scope):
        self.lines.append(f"scf.if {self.condition(scope)} {{")
        self.inner(scope)
        self.lines.append("}")

    def call(self, scope):
        kinds = ["device", "shared", "staged", "private"]
        given = [self.random.choice(scope[kind]) for kind in kinds] + [
            scope["numbers"][-1]
        ]
        outer, self.lines = self.lines, []
        name = f"@f{self.names}_{scope['depth']}"
        self.names += 1
        taken = {kind: [f"%{kind}"] for kind in kinds} | {"numbers": ["%number"]}
        self.block(taken | {"depth": scope["depth"] + 1})
        arguments = ", ".join(f"%{kind}: {CELLS}" for kind in kinds)
        visibility = self.random.choice(["", "private", "private"])
        result = f"return {taken['numbers'][-1]} : i32"
        self.functions += [
            f"func.func {visibility} {name}({arguments}, %number: i32) -> i32 {{",
            *self.lines,
            result,
            "}",
        ]
        self.lines = outer
        types = ", ".join([CELLS] * 4)
        scope["numbers"].append(
            self.value(f"func.call {name}({', '.join(given)}) : ({types}, i32) -> i32")
        )

    def block(self, scope):
        steps = {
            self.launch: 8,
            self.chain: 2,
            self.read: 3,
            self.write: 1,
            self.show: 1,
            self.copy: 2,
            self.fill: 1,
        }
        if scope["depth"] < 3:
            steps |= {self.loop: 3, self.branch: 1, self.call: 2, self.temporary: 1}
        count = 12 if scope["depth"] == 0 else self.random.randint(1, 4)
        for step in self.random.choices(list(steps), list(steps.values()), k=count):
            step(scope)

    def program(self, name):
        self.lines = []
        device = [self.value(f"gpu.alloc () : {CELLS}") for _ in range(2)]
        registered, staged, local = (
            self.value(f"memref.alloc() : {CELLS}") for _ in range(3)
        )
        unranked = self.value(f"memref.cast {registered} : {CELLS} to memref<*xi32>")
        self.lines.append(f"gpu.host_register {unranked} : memref<*xi32>")
        shared = [registered, self.value(f"gpu.alloc host_shared () : {CELLS}")]
        for memory in [*shared, staged, local]:
            self.lines.append(
                f"linalg.fill ins({self.number()} : i32) outs({memory} : {CELLS})"
            )
        for block in device:
            self.lines.append(f"gpu.memset {block}, {self.number()} : {CELLS}, i32")
        private = [local, self.value(f"memref.get_global @counts : {CELLS}")]
        self.block(
            {
                "device": device,
                "shared": shared,
                "staged": [staged],
                "private": private,
                "numbers": [self.number()],
                "depth": 0,
            }
        )
        for memory in [*shared, *private, *device]:
            if memory in device:
                self.lines.append(f"gpu.memcpy {staged}, {memory} : {CELLS}, {CELLS}")
            source = staged if memory in device else memory
            cells = self.value(
                f"vector.load {source}[{self.index(0)}] : {CELLS}, vector<4xi32>"
            )
            self.lines.append(f"vector.print {cells} : vector<4xi32>")
        self.lines.append(f"gpu.host_unregister {unranked} : memref<*xi32>")
        self.functions += [f"func.func {name}() {{", *self.lines, "return", "}"]


seed, count = map(int, sys.argv[1:])
writer = Writer(seed)
names = [f"@program{number}" for number in range(count)]
for name in names:
    writer.program(name)
calls = [f"call {name}() : () -> ()" for name in names]
print(
    HEADER, *writer.functions, "func.func @main() {", *calls, "return", "}}", sep="\n"
)
