"""Keeps torch-mlir from computing anything otherwise than PyTorch does."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.export.graph_signature import OutputKind

aten = torch.ops.aten
UNSIGNED = {torch.uint8, torch.uint16, torch.uint32, torch.uint64}
# torch-mlir misplaces a NaN in these, or loses digits.
NOT_ON_FLOATS = {aten.sort, aten.argsort, aten.topk, aten.fmod, aten.floor_divide}
NARROW = {torch.float16, torch.bfloat16}


def reciprocal(x: Any) -> Any:
    """torch-mlir asserts that no element is zero."""
    return torch.ones_like(x) / x


def clamp(x: Any, min: Any = None, max: Any = None) -> Any:
    """torch-mlir loses a NaN."""
    for bound, passes in [(min, torch.lt), (max, torch.gt)]:
        if torch.is_tensor(bound):
            x = torch.where(passes(x, bound) | (bound != bound), bound, x)
        elif bound is not None:
            x = torch.where(passes(x, bound), bound, x)
    return x


def extreme(wins: Any) -> Any:
    """torch-mlir's maximum and minimum lose a NaN on the left."""
    return (
        lambda x, y: torch.where(wins(x, y) | (x != x), x, y)
        if x.is_floating_point()
        else NotImplemented
    )


def roll(x: Any, shifts: Sequence[int], dims: Sequence[int] = ()) -> Any:
    """torch-mlir does not roll by more than a size."""
    if not dims:
        return roll(x.flatten(), shifts, [0]).reshape(x.shape)
    for shift, dim in zip(shifts, dims, strict=True):
        size = x.shape[dim]
        if kept := -shift % max(size, 1):
            x = torch.cat(
                [x.narrow(dim, kept, size - kept), x.narrow(dim, 0, kept)], dim
            )
    return x.clone()


def mean(x: Any, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    """torch-mlir rounds the sum before it divides."""
    if (dtype or x.dtype) not in NARROW:
        return NotImplemented
    return x.float().mean(dim, keepdim).to(dtype or x.dtype)


def with_first_nan(reduce: Any) -> Any:
    """torch-mlir's argmax and argmin skip a NaN."""

    def find(x: Any, dim: Any = None, keepdim: bool = False) -> Any:
        if not x.is_floating_point():
            return NotImplemented
        if dim is None:
            return find(x.flatten(), 0).reshape([1] * x.dim() * keepdim)
        best = reduce(x, dim, True)
        count = x.shape[dim] if x.dim() else 1
        shape = [count if i == dim % x.dim() else 1 for i in range(x.dim())]
        places = torch.arange(count, device=x.device).reshape(shape)
        return torch.where((x == best) | (x != x), places, count).amin(dim, keepdim)

    return find


def with_index(reduce: Any) -> Any:
    def both(x: Any, dim: int, keepdim: bool = False) -> Any:
        index = with_first_nan(reduce)(x, dim, keepdim)
        return index if index is NotImplemented else (reduce(x, dim, keepdim), index)

    return both


def decompositions() -> Any:
    from torch_mlir.extras.fx_decomp_util import get_decomposition_table

    # torch-mlir cannot lower what it makes of attention.
    attention = aten.scaled_dot_product_attention.default
    return {
        **get_decomposition_table(),
        attention: torch.export.default_decompositions()[attention],
        aten.roll.default: roll,
        aten.reciprocal.default: reciprocal,
        aten.clamp.default: clamp,
        aten.clamp.Tensor: clamp,
        aten.clamp_min.default: clamp,
        aten.clamp_max.default: lambda x, max: clamp(x, None, max),
        aten.hardtanh.default: lambda x, min_val=-1, max_val=1: clamp(
            x, min_val, max_val
        ),
        aten.maximum.default: extreme(torch.gt),
        aten.minimum.default: extreme(torch.lt),
        aten.mean.default: mean,
        aten.mean.dim: mean,
        aten.argmax.default: with_first_nan(torch.amax),
        aten.argmin.default: with_first_nan(torch.amin),
        aten.max.dim: with_index(torch.amax),
        aten.min.dim: with_index(torch.amin),
    }


def drop_restrides(graph: Any) -> None:
    """Pooling gives new strides to dimensions of size 1, which moves nothing."""

    def places(node: Any) -> Any:
        value = node.meta["val"]
        steps = zip(value.shape, value.stride(), strict=True)
        return value.storage_offset(), [
            (size, step * (size > 1)) for size, step in steps
        ]

    for node in graph.find_nodes(op="call_function", target=aten.as_strided.default):
        if places(node) == places(node.args[0]) and all(
            user.op != "output" for user in node.users
        ):
            node.replace_all_uses_with(node.args[0])
            graph.erase_node(node)


def require_faithful(program: Any) -> None:
    """Refuses what torch-mlir would take, but compute otherwise than PyTorch."""
    specs = program.graph_signature.output_specs
    if any(spec.kind != OutputKind.USER_OUTPUT for spec in specs):
        raise NotImplementedError("it changes its arguments in place")
    for node in program.graph.nodes:
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            raise NotImplementedError(f"{node.target} draws random numbers")
        if getattr(node.meta.get("val"), "dtype", None) in UNSIGNED:
            raise NotImplementedError("torch-mlir takes unsigned integers for signed")
        operation = getattr(node.target, "overloadpacket", None)
        if (
            operation in NOT_ON_FLOATS or node.kwargs.get("rounding_mode") == "floor"
        ) and any(one.meta["val"].is_floating_point() for one in node.all_input_nodes):
            raise NotImplementedError(
                f"torch-mlir's {operation} is not exact on floats"
            )
        if operation is aten._assert_async:
            raise NotImplementedError("torch-mlir drops its assertion")
        if node.target is aten.as_strided.default:
            raise NotImplementedError("as_strided depends on the layout in memory")
        if (
            node.target is aten.constant_pad_nd.default
            and min(node.args[1], default=0) < 0
        ):
            raise NotImplementedError("it pads by a negative amount")


def require_agreement(
    found: Sequence[Any], right: Sequence[Any], is_rough: bool
) -> None:
    """For what no list foresees. Rounding alone stays far inside these bounds."""
    for one, other in zip(found, right, strict=True):
        error = 0.0
        if (other.is_floating_point() or other.is_complex()) and other.numel() != 0:
            share = 0.1 if is_rough or other.dtype in NARROW else 0.01
            error = share * float(other.abs().nan_to_num(0, 0, 0).max()) + 1e-6
        try:
            torch.testing.assert_close(one, other, rtol=0, atol=error, equal_nan=True)
        except AssertionError:
            raise NotImplementedError(
                "its first result differs from PyTorch's"
            ) from None
