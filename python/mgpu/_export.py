"""One of Dynamo's graphs, at fixed shapes, as a function of mgpu."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.export.graph_signature import OutputKind

from ._module import compile

# The last two lower scans, sorts and scatters, which come in torch-mlir's own dialect.
PASSES = (
    "func.func(torch-match-quantized-custom-ops),"
    "torchdynamo-export-to-torch-backend-pipeline,"
    "torch-backend-to-linalg-on-tensors-backend-pipeline,"
    "func.func(tm-tensor-bufferize,tm-tensor-to-loops),buffer-deallocation-pipeline"
)


class TensorsOnly(torch.nn.Module):  # type: ignore[misc]
    """Fixes the arguments that are not tensors, and notes such results."""

    def __init__(self, graph: Callable[..., Any], arguments: Sequence[Any]) -> None:
        super().__init__()
        self.graph = graph
        template = [... if torch.is_tensor(one) else one for one in arguments]
        notes: dict[str, Any] = {}
        # Export undoes changes of a module's own attributes.
        self.parts: Callable[[], Any] = lambda: (template, notes)

    def forward(self, *tensors: Any) -> list[Any]:
        template, notes = self.parts()
        had_grad = torch.is_grad_enabled()
        results = self.graph(*merge(template, tensors))
        notes["results"] = [... if torch.is_tensor(one) else one for one in results]
        notes["changes_mode"] = torch.is_grad_enabled() != had_grad
        if notes["changes_mode"]:
            torch.set_grad_enabled(had_grad)
        return [one for one in results if torch.is_tensor(one)]


def merge(template: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    """Puts the tensors in the places of the ellipses."""
    rest = iter(tensors)
    return [next(rest) if one is ... else one for one in template]


def drop_restrides(graph: Any) -> None:
    """Pooling gives new strides to dimensions of size 1, which moves nothing."""

    def places(node: Any) -> Any:
        value = node.meta["val"]
        steps = zip(value.shape, value.stride(), strict=True)
        return value.storage_offset(), [
            (size, step * (size > 1)) for size, step in steps
        ]

    for node in graph.find_nodes(
        op="call_function", target=torch.ops.aten.as_strided.default
    ):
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
    aten = torch.ops.aten
    for node in program.graph.nodes:
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            raise NotImplementedError(f"{node.target} draws random numbers")
        if node.target is aten.as_strided.default:
            raise NotImplementedError("as_strided depends on the layout in memory")
        if (
            node.target is aten.constant_pad_nd.default
            and min(node.args[1], default=0) < 0
        ):
            raise NotImplementedError("it pads by a negative amount")


def to_mlir(program: Any) -> str:
    from torch_mlir import fx
    from torch_mlir.passmanager import PassManager

    # torch-mlir lowers no operation that names a GPU.
    for node in program.graph.nodes:
        if "device" in node.kwargs:
            node.update_kwarg("device", torch.device("cpu"))
    module = fx.export_and_import(program, output_type="raw", decomposition_table={})
    # Its own driver of these passes would print their errors, and leave a file.
    PassManager.parse(f"builtin.module({PASSES})", module.context).run(module.operation)
    return str(module)


def decompositions() -> Any:
    from torch_mlir.extras.fx_decomp_util import get_decomposition_table

    # torch-mlir has no lowering of the operation that it makes of attention.
    attention = torch.ops.aten.scaled_dot_product_attention.default
    return {
        **get_decomposition_table(),
        attention: torch.export.default_decompositions()[attention],
    }


class Compiled:
    """Takes and gives only the graph's tensors."""

    def __init__(
        self, graph: Any, arguments: Sequence[Any], options: Mapping[str, Any]
    ) -> None:
        wrapper = TensorsOnly(graph, arguments)
        tensors = tuple(one.detach() for one in arguments if torch.is_tensor(one))
        table = decompositions()
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
            program = torch.export.export(
                wrapper, tensors, strict=False
            ).run_decompositions(table)
        notes = wrapper.parts()[1]
        self.template = notes["results"]
        if notes["changes_mode"]:
            raise NotImplementedError("it turns gradients on or off")
        if not all(
            isinstance(one, int | float | type(None) | type(...))
            for one in self.template
        ):
            raise NotImplementedError("it gives a number that depends on data")
        drop_restrides(program.graph)
        require_faithful(program)
        values = [node.meta["val"] for node in program.graph.output_node().args[0]]
        # Later code may count on eager PyTorch's strides.
        self.layouts = [
            (
                one.device,
                None if one.is_contiguous() else torch.empty_like(one).stride(),
            )
            for one in values
        ]
        on_gpu = [one.device.index for one in tensors if one.is_cuda]
        usual = {
            "device": on_gpu[0] if on_gpu else None,
            "tf32": torch.get_float32_matmul_precision() != "highest",
        }
        self.function = compile(to_mlir(program), **{**usual, **options}).main

    def __call__(self, *tensors: Any) -> tuple[Any, ...]:
        results = self.function(*tensors)
        if len(self.layouts) == 1:
            results = [results]
        return tuple(
            place(one, *layout)
            for one, layout in zip(results, self.layouts, strict=True)
        )


def place(result: Any, device: Any, strides: Sequence[int] | None) -> Any:
    # With no tensor among the arguments, it is NumPy's.
    result = torch.as_tensor(result, device=device)
    if strides is None:
        return result
    return result.new_empty_strided(result.shape, strides).copy_(result)
