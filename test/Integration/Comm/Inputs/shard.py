"""Writes a program of every shard operation, or checks each rank's results of it.

The grid is 2 x 2, and each rank starts with its own 4 x 8 tensor.
"""

import sys

import numpy as np

SHAPE = (2, 2)
PLACES = list(np.ndindex(SHAPE))
T = "tensor<4x8xi32>"
START = np.arange(32, dtype=np.int32).reshape(4, 8) * 3 % 17


def given(place):
    return START + 100 * PLACES.index(tuple(place)) * (-1) ** place[0]


def group(place, axes):
    members = []
    for index in np.ndindex(*(SHAPE[axis] for axis in axes)):
        member = list(place)
        for axis, coordinate in zip(axes, index, strict=True):
            member[axis] = coordinate
        members.append(tuple(member))
    return members


def piece(whole, place, axes, axis):
    members = group(place, axes)
    return np.split(whole, len(members), axis)[members.index(place)]


def everyones(place, axes):
    return np.array([given(member) for member in group(place, axes)])


def halos(place, dimension=0):
    """The first dimension has halos of 1 and 1, and the second of 2 and 1."""
    if dimension == 2:
        return given(place)
    own, (low, high) = halos(place, dimension + 1).copy(), [(1, 1), (2, 1)][dimension]
    # The second dimension leaves out the first one's halos.
    across = slice(1, -1) if dimension else slice(None)
    for step, to, source in [
        (-1, slice(low), slice(-low - high, -high)),
        (1, slice(-high, None), slice(low, low + high)),
    ]:
        other = list(place)
        other[dimension] += step
        if tuple(other) in PLACES:
            theirs = halos(tuple(other), dimension + 1).swapaxes(0, dimension)
            own.swapaxes(0, dimension)[to, across] = theirs[source, across]
    return own


def cases():
    """Each has its operation, the result's element type, and a model."""
    for axes in [0], [1], [1, 0]:
        on = f"%x on @grid grid_axes = {axes}"
        last = [SHAPE[axis] - 1 for axis in axes]
        for text, element, model in [
            (f"all_reduce {on}", "i32", lambda p, a: everyones(p, a).sum(0)),
            (
                f"all_gather {on} gather_axis = 1",
                "i32",
                lambda p, a: np.concatenate(everyones(p, a), 1),
            ),
            (
                f"all_slice {on} slice_axis = 1",
                "i32",
                lambda p, a: piece(given(p), p, a, 1),
            ),
            (
                f"reduce_scatter {on} reduction = max scatter_axis = 1",
                "i32",
                lambda p, a: piece(everyones(p, a).max(0), p, a, 1),
            ),
            (
                f"all_to_all {on} split_axis = 1 concat_axis = 0",
                "i32",
                lambda p, a: np.concatenate(
                    [piece(x, p, a, 1) for x in everyones(p, a)]
                ),
            ),
            (f"broadcast {on} root = {last}", "i32", lambda p, a: everyones(p, a)[-1]),
        ]:
            yield text, element, lambda p, model=model, axes=axes: model(p, axes)
    on = "%x on @grid grid_axes = [0]"
    yield (
        f"all_reduce {on} reduction = average",
        "f64",
        lambda p: everyones(p, [0]).mean(0),
    )
    yield (
        f"reduce_scatter {on} reduction = bitwise_xor scatter_axis = 0",
        "i32",
        lambda p: piece(np.bitwise_xor.reduce(everyones(p, [0])), p, [0], 0),
    )
    yield (
        f"reduce {on} reduction = min root = [0]",
        "i32",
        lambda p: everyones(p, [0]).min(0),
    )
    yield (
        f"gather {on} gather_axis = 0 root = [0]",
        "i32",
        lambda p: np.concatenate(everyones(p, [0])),
    )
    yield (
        f"scatter {on} scatter_axis = 0 root = [1]",
        "i32",
        lambda p: piece(everyones(p, [0])[1], p, [0], 0),
    )
    yield (
        f"shift {on} shift_axis = 0 offset = -3 rotate",
        "i32",
        lambda p: given((1 - p[0], p[1])),
    )
    yield f"shift {on} shift_axis = 0 offset = 1", "i32", lambda p: given((0, p[1]))
    yield (
        "update_halo %x on @grid split_axes = [[0], [1]] halo_sizes = [1, 1, 2, 1]",
        "i32",
        halos,
    )


def write():
    lines, types = [], []
    for number, (text, element, model) in enumerate(cases()):
        rows, columns = model(PLACES[0]).shape
        types.append(f"tensor<{rows}x{columns}x{element}>")
        form = (
            T
            if "halo" in text
            else f"({T}) -> {types[-1]}"
            if "root" in text
            else f"{T} -> {types[-1]}"
        )
        lines.append(f"  %{number} = shard.{text} : {form}")
    results = ", ".join(f"%{number}" for number in range(len(types)))
    print("shard.grid @grid(shape = 2x2)")
    print(f"func.func @main(%x: {T}) -> ({', '.join(types)}) {{", *lines, sep="\n")
    print(f"  return {results} : {', '.join(types)}\n}}")
    for rank, place in enumerate(PLACES):
        np.save(f"{rank}.npy", given(place))
        with open(f"{rank}.options", "w") as file:
            print(
                f"--input {rank}.npy",
                *(f"--output {rank}.{n}.npy" for n in range(len(types))),
                file=file,
            )


def check():
    for number, (text, _, model) in enumerate(cases()):
        for rank, place in enumerate(PLACES):
            np.testing.assert_array_equal(
                np.load(f"{rank}.{number}.npy"), model(place), f"{text} at {place}"
            )


write() if sys.argv[1] == "write" else check()
