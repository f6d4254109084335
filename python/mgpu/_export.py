"""One of Dynamo's graphs, at fixed shapes, as a function of mgpu."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from ._fidelity import (
    decompositions,
    drop_restrides,
    require_agreement,
    require_faithful,
)
from ._module import compile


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


def to_mlir(program: Any) -> str:
    from torch_mlir import fx

    # torch-mlir lowers no operation that names a GPU.
    for node in program.graph.nodes:
        if "device" in node.kwargs:
            node.update_kwarg("device", torch.device("cpu"))
    module = fx.export_and_import(program, output_type="raw", decomposition_table={})
    child = subprocess.run(
        [sys.executable, "-m", "mgpu._lowering"],
        input=str(module),
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        check=False,
    )
    if child.returncode != 0:
        raise NotImplementedError(
            child.stderr if child.returncode > 0 else "torch-mlir crashed"
        )
    if '"unimplemented' in child.stdout:
        raise NotImplementedError("torch-mlir would fail on some values")
    return child.stdout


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
        on_gpu = [one.device.index for one in tensors if one.is_cuda]
        usual = {
            "device": on_gpu[0] if on_gpu else None,
            "tf32": torch.get_float32_matmul_precision() != "highest",
        }
        chosen = {**usual, **options}
        self.function = compile(to_mlir(program), **chosen).main
        # PyTorch goes first, since it refuses bad arguments.
        right = wrapper(*tensors)
        # Later code may count on its strides.
        self.layouts = [
            (
                one.device,
                None
                if one.is_contiguous()
                else torch.empty_like(one, device="meta").stride(),
            )
            for one in right
        ]
        require_agreement(self(*tensors), right, bool(chosen["tf32"]))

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
