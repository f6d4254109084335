"""The back end of torch.compile(model, backend="mgpu")."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from ._export import Compiled, merge

# Each set of sizes is compiled by itself, since fixed shapes fuse further.
MOST_SHAPES = 16


def values_of(nodes: Sequence[Any]) -> list[Any]:
    """What Dynamo expects there: a tensor with no data, or a number."""
    return [getattr(node, "meta", {}).get("example_value") for node in nodes]


class Graph:
    def __init__(self, graph: Any, options: Mapping[str, Any]) -> None:
        self.eager, self.options = graph, options
        self.compiled: dict[tuple[Any, ...], Compiled | None] = {}
        self.has_warned = False
        inputs = values_of(graph.graph.find_nodes(op="placeholder"))
        self.tensors = [i for i, one in enumerate(inputs) if torch.is_tensor(one)]
        self.numbers = [i for i in range(len(inputs)) if i not in self.tensors]
        self.changing = [
            i
            for i in self.tensors
            if not all(isinstance(size, int) for size in inputs[i].shape)
        ]
        outputs = list(
            filter(torch.is_tensor, values_of(graph.graph.output_node().args[0]))
        )
        self.has_gradient = [one.requires_grad for one in outputs]
        memory = [one.untyped_storage()._cdata for one in outputs]
        given = {inputs[i].untyped_storage()._cdata for i in self.tensors}
        self.has_aliases = len(set(memory) - given) != len(memory)

    def warn(self, what: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            warnings.warn(f"mgpu: PyTorch runs {what}", stacklevel=2)

    def compile(self, arguments: Sequence[Any]) -> Compiled | None:
        try:
            if self.has_aliases:
                raise NotImplementedError("a result shares memory with another tensor")
            return Compiled(self.eager, arguments, self.options)
        except Exception as error:
            reason = " ".join(str(error).split())[:400] or repr(error)
            self.warn(f"a graph that mgpu cannot take: {reason}")
            return None

    def __call__(self, *arguments: Any) -> Any:
        key = (
            *(arguments[i] for i in self.numbers),
            *(arguments[i].shape for i in self.changing),
        )
        if key not in self.compiled and len(self.compiled) == MOST_SHAPES:
            self.warn(f"a graph's further sizes, past {MOST_SHAPES}")
        elif key not in self.compiled:
            self.compiled[key] = self.compile(arguments)
        compiled = self.compiled.get(key)
        if compiled is None:
            return self.eager(*arguments)
        tensors = [arguments[i] for i in self.tensors]
        if any(self.has_gradient):
            # The caller may go on to change one in place, which is not safe once saved.
            tensors = [one.clone() if one.grad_fn else one for one in tensors]
            template = [... if torch.is_tensor(one) else one for one in arguments]
            return merge(
                compiled.template, Recomputed.apply(self, compiled, template, *tensors)
            )
        return merge(compiled.template, compiled(*tensors))


class Recomputed(torch.autograd.Function):  # type: ignore[misc]
    """Many call a model with gradients on, and never ask for one."""

    @staticmethod
    def forward(
        context: Any, graph: Graph, compiled: Compiled, template: Any, *tensors: Any
    ) -> Any:
        context.graph, context.template = graph, template
        kind = tensors[0].device.type
        context.autocast = (
            kind,
            torch.get_autocast_dtype(kind),
            torch.is_autocast_enabled(kind),
        )
        context.save_for_backward(*tensors)
        context.set_materialize_grads(False)
        results = compiled(*tensors)
        pairs = zip(results, graph.has_gradient, strict=True)
        context.mark_non_differentiable(*(one for one, has in pairs if not has))
        return results

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        context.graph.warn(
            "the forward pass again for its gradients; mgpu is for inference"
        )
        with torch.enable_grad(), torch.autocast(*context.autocast):
            # Views, so that no gradient passes from one argument to another.
            tensors = [one.view_as(one) for one in context.saved_tensors]
            results = context.graph.eager(*merge(context.template, tensors))
        pairs = zip(filter(torch.is_tensor, results), gradients, strict=True)
        used = [
            (one, given)
            for one, given in pairs
            if given is not None and one.requires_grad
        ]
        found = iter(
            torch.autograd.grad(
                [one for one, _ in used],
                [one for one in tensors if one.requires_grad],
                [given for _, given in used],
                create_graph=torch.is_grad_enabled(),
                allow_unused=True,
            )
        )
        return (
            None,
            None,
            None,
            *(next(found) if one.requires_grad else None for one in tensors),
        )


def backend(
    graph: Any, example_inputs: Sequence[Any], options: Mapping[str, Any] | None = None
) -> Callable[..., Any]:
    """`options` are arguments for mgpu.compile."""
    compiled = Graph(graph, options or {})
    # With no tensor to give, there is nothing to gain.
    return compiled if compiled.has_gradient else graph
