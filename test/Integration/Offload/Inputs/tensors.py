"""Runs seeded random programs on tensors, and holds each to NumPy's results.

    tensors.py FOLDER FIRST_SEED COUNT

The values are integers that a float holds, so every order of a sum gives the same.
"""

import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SIZES = [1, 2, 3, 4, 5, 8, 12, 32, 33, 64, 130]
MOST_ELEMENTS = 300_000


@dataclass
class Tensor:
    name: str
    data: np.ndarray

    @property
    def type(self):
        return type_of(self.data.shape)


def type_of(shape):
    return "tensor<" + "".join(f"{size}x" for size in shape) + "f32>"


def affine(loops, results):
    return f"affine_map<({', '.join(f'd{i}' for i in range(loops))}) -> ({', '.join(results)})>"


def dims(axes):
    return [f"d{i}" for i in axes]


class Program:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lines, self.arguments, self.pool = [], [], []

    def emit(self, text, data):
        result = Tensor(f"%v{len(self.lines)}", np.asarray(data, np.float32))
        self.lines.append(f"{result.name} = {text}")
        return result

    def source(self, shape):
        """An argument, or a constant."""
        data = np.asarray(self.numbers.integers(-3, 4, shape), np.float32)
        if self.random.random() < 0.4 and 1 < data.size < 20_000:
            return self.emit(
                f'arith.constant dense<"0x{data.tobytes().hex()}"> : {type_of(shape)}',
                data,
            )
        self.arguments.append(Tensor(f"%a{len(self.arguments)}", data))
        return self.arguments[-1]

    def empty(self, shape):
        return self.emit(f"tensor.empty() : {type_of(shape)}", np.zeros(shape))

    def start(self, shape, value=0.0):
        """What a reduction adds to."""
        if self.random.random() < 0.3:
            return self.like(shape)
        return self.emit(
            f"arith.constant dense<{value}> : {type_of(shape)}", np.full(shape, value)
        )

    def like(self, shape):
        same = [one for one in self.pool if one.data.shape == tuple(shape)]
        return self.random.choice(same) if same else self.source(shape)

    def structured(self, name, inputs, output, data, head="", tail=None):
        names, types = (
            ", ".join(getattr(one, part) for one in inputs) for part in ["name", "type"]
        )
        tail = f"-> {output.type}" if tail is None else tail
        return self.emit(
            f"linalg.{name} {head} ins({names} : {types}) outs({output.name} : {output.type}) {tail}",
            data,
        )

    def generic(self, inputs, output, maps, reduced, body, data):
        loops = len(maps[0])
        kinds = ", ".join(
            '"reduction"' if i in reduced else '"parallel"' for i in range(loops)
        )
        head = f"{{indexing_maps = [{', '.join(affine(loops, one) for one in maps)}], iterator_types = [{kinds}]}}"
        names = ", ".join(f"%{name}: f32" for name in [*"xy"[: len(inputs)], "o"])
        tail = f"{{ ^bb0({names}): %z = {body} : f32 linalg.yield %z : f32 }} -> {output.type}"
        return self.structured("generic", inputs, output, data, head, tail)

    def elementwise(self, x):
        shape, every = x.data.shape, range(x.data.ndim)
        # Often an earlier reduction of it, as in a softmax.
        kept = [i for i in every if self.random.random() < 0.7]
        y = self.like([shape[i] for i in kept])
        spread = y.data.reshape([shape[i] if i in kept else 1 for i in every])
        name, function = self.random.choice(
            [("addf", np.add), ("subf", np.subtract), ("minimumf", np.minimum)]
        )
        maps = [dims(every), dims(kept), dims(every)]
        return self.generic(
            [x, y],
            self.empty(shape),
            maps,
            [],
            f"arith.{name} %x, %y",
            function(x.data, spread),
        )

    def reduce(self, x):
        every = range(x.data.ndim)
        axes = tuple(
            i for i in every if self.random.random() < (0.8 if i == every[-1] else 0.2)
        )
        kept = [i for i in every if i not in axes]
        name, function = self.random.choice(
            [("addf", np.add), ("maximumf", np.maximum)]
        )
        first = self.start([x.data.shape[i] for i in kept], 1.0)
        data = function(first.data, function.reduce(x.data, axes))
        self.pool.append(
            self.generic(
                [x],
                first,
                [dims(every), dims(kept)],
                axes,
                f"arith.{name} %x, %o",
                data,
            )
        )
        return self.pool[-1] if self.random.random() < 0.3 else self.elementwise(x)

    def transpose(self, x):
        order = self.random.sample(range(x.data.ndim), x.data.ndim)
        data = x.data.transpose(order)
        return self.structured(
            "transpose",
            [x],
            self.empty(data.shape),
            data,
            tail=f"permutation = {order}",
        )

    def reshape(self, x):
        shape, axis = list(x.data.shape), self.random.randrange(x.data.ndim or 1)
        if axis + 1 < len(shape) and self.random.random() < 0.5:
            rank, name, sizes = len(shape), "collapse", ""
            shape[axis : axis + 2] = [shape[axis] * shape[axis + 1]]
        elif 0 < len(shape) < 4:
            part = self.random.choice([i for i in range(1, 9) if shape[axis] % i == 0])
            shape[axis : axis + 1] = [part, shape[axis] // part]
            rank, name, sizes = len(shape), "expand", f"output_shape {shape}"
        else:
            return None
        groups = [
            [i, i + 1] if i == axis else [i] for i in range(rank) if i != axis + 1
        ]
        text = f"tensor.{name}_shape {x.name} {groups} {sizes} : {x.type} into {type_of(shape)}"
        return self.emit(text, x.data.reshape(shape))

    def window(self, x):
        """Takes a slice, and may put another tensor in its place."""
        starts = [
            self.random.randrange(size) * self.random.randrange(2)
            for size in x.data.shape
        ]
        steps = [self.random.choice([1, 1, 2]) for _ in starts]
        where = tuple(
            slice(start, None, step) for start, step in zip(starts, steps, strict=True)
        )
        data = x.data[where]
        place = f"{starts} {list(data.shape)} {steps}"
        if self.random.random() < 0.6:
            return self.emit(
                f"tensor.extract_slice {x.name}{place} : {x.type} to {type_of(data.shape)}",
                data,
            )
        part, data = self.like(data.shape), x.data.copy()
        data[where] = part.data
        return self.emit(
            f"tensor.insert_slice {part.name} into {x.name}{place} : {part.type} into {x.type}",
            data,
        )

    def padded(self, x, low, high, value):
        data = np.pad(x.data, list(zip(low, high, strict=True)), constant_values=value)
        filler = self.emit(f"arith.constant {value} : f32", value)
        indices = ", ".join(f"%i{i}: index" for i in range(data.ndim))
        body = f"{{ ^bb0({indices}): tensor.yield {filler.name} : f32 }}"
        return self.emit(
            f"tensor.pad {x.name} low{low} high{high} {body} : {x.type} to {type_of(data.shape)}",
            data,
        )

    def pad(self, x):
        low, high = ([self.random.randrange(3) for _ in x.data.shape] for _ in range(2))
        return self.padded(x, low, high, 2.0)

    def concat(self, x):
        y, axis = self.like(x.data.shape), self.random.randrange(x.data.ndim)
        data = np.concatenate([x.data, y.data], axis)
        text = f"tensor.concat dim({axis}) {x.name}, {y.name} : ({x.type}, {y.type}) -> {type_of(data.shape)}"
        return self.emit(text, data)

    def contract(self, x):
        """Each dimension of x is a batch, a row or summed, in any order."""
        every = list(range(x.data.ndim))
        summed = [i for i in every if self.random.random() < 0.2] or every[-1:]
        batch = [i for i in every if i not in summed and self.random.random() < 0.3]
        sizes = [*x.data.shape, self.random.choice([*SIZES, 200, 512])]
        right = self.random.sample(
            [*batch, *summed, len(every)], len(batch + summed) + 1
        )
        result = [i for i in range(len(sizes)) if i not in summed]
        if self.random.random() < 0.3:
            self.random.shuffle(result)
        if (
            max(np.prod([sizes[i] for i in axes]) for axes in [right, result])
            > MOST_ELEMENTS
        ):
            return None
        y, first = (
            self.source([sizes[i] for i in right]),
            self.start([sizes[i] for i in result]),
        )
        maps = ", ".join(
            affine(len(sizes), dims(axes)) for axes in [every, right, result]
        )
        data = first.data + np.einsum(
            x.data, every, y.data, right, result, optimize=True
        )
        return self.structured(
            "contract", [x, y], first, data, f"indexing_maps = [{maps}]"
        )

    def convolve(self, x):
        if x.data.ndim != 4:
            return None
        is_last = self.random.random() < 0.5
        stride, dilation, border = (
            self.random.choice(one) for one in [[1, 2], [1, 2], [0, 1, 2]]
        )
        low = [0, border, border, 0] if is_last else [0, 0, border, border]
        x = self.padded(
            x, low, [one + (one and self.random.random() < 0.2) for one in low], 0.0
        )
        image = x.data.transpose(0, 3, 1, 2) if is_last else x.data
        reach = [2 * dilation + 1, dilation + 1]
        if any(size < one for size, one in zip(image.shape[2:], reach, strict=True)):
            return None
        patches = np.lib.stride_tricks.sliding_window_view(image, reach, (2, 3))
        patches = patches[:, :, ::stride, ::stride, ::dilation, ::dilation]
        channels, filters = image.shape[1], self.random.choice([3, 64])
        name, shape, formula = self.random.choice(
            [
                ("conv_2d_nhwc_hwcf", [3, 2, channels, filters], "ijcf->nhwf"),
                ("conv_2d_nhwc_fhwc", [filters, 3, 2, channels], "fijc->nhwf"),
                ("depthwise_conv_2d_nhwc_hwc", [3, 2, channels], "ijc->nhwc"),
            ]
            if is_last
            else [("conv_2d_nchw_fchw", [filters, channels, 3, 2], "fcij->nfhw")]
        )
        weights = self.source(shape)
        data = np.einsum(f"nchwij,{formula}", patches, weights.data, optimize=True)
        first = self.start(data.shape)
        head = f"{{strides = dense<{stride}> : vector<2xi64>, dilations = dense<{dilation}> : vector<2xi64>}}"
        return self.structured(name, [x, weights], first, first.data + data, head)

    def build(self):
        shape = [MOST_ELEMENTS + 1]
        while np.prod(shape) > MOST_ELEMENTS:
            shape = self.random.choices(SIZES, k=self.random.randint(1, 4))
        self.pool.append(self.source(shape))
        steps = [self.elementwise, self.reduce] * 3 + [
            self.contract,
            self.convolve,
            self.reshape,
        ] * 2
        steps += [self.transpose, self.window, self.pad, self.concat]
        for _ in range(10):
            x = self.random.choice(self.pool[-2:])
            result = self.random.choice(steps)(x) if x.data.ndim else None
            if result and result.data.size <= MOST_ELEMENTS:
                self.pool.append(result)
            # So that no sum, in any order, is too large for a float.
            self.pool = [self.bounded(one) for one in self.pool]
        return self.pool[-1:] + self.random.choices(
            self.pool, k=self.random.randrange(3)
        )

    def bounded(self, x):
        if np.abs(x.data).max() <= 16:
            return x
        seven = self.emit(f"arith.constant dense<7.0> : {x.type}", 7)
        return self.emit(
            f"arith.remf {x.name}, {seven.name} : {x.type}", np.fmod(x.data, 7)
        )


def check(folder, seed):
    program = Program(seed)
    results = program.build()
    names, types = (
        ", ".join(getattr(one, part) for one in results) for part in ["name", "type"]
    )
    arguments = ", ".join(f"{one.name}: {one.type}" for one in program.arguments)
    path = folder / f"{seed}.mlir"
    body = "\n".join(program.lines)
    path.write_text(
        f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"
    )
    command = ["mgpu-run", path]
    for i, one in enumerate(program.arguments):
        np.save(folder / f"in{i}.npy", one.data)
        command += ["--input", folder / f"in{i}.npy"]
    for i in range(len(results)):
        command += ["--output", folder / f"out{i}.npy"]
    subprocess.run(command, check=True)
    for i, one in enumerate(results):
        found = np.load(folder / f"out{i}.npy")
        np.testing.assert_array_equal(
            found, one.data, f"{path}, result {i}", strict=True
        )


folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
folder.mkdir(exist_ok=True)
for seed in range(first, first + count):
    check(folder, seed)
