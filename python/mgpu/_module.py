"""A compiled program, and its functions and kernels."""

import functools
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from ._communicator import make_world
from ._errors import ArgumentError, Error

if TYPE_CHECKING:
    from . import _native

StrPath = str | os.PathLike[str]
Sizes = int | Sequence[int]


def median_time(
    code: "_native.Function", arguments: Sequence[Any], repeats: int
) -> float:
    if repeats < 1:
        raise ArgumentError(f"repeats must be 1 or more, not {repeats}")
    # The first call pays for what is done once.
    return sorted(code.times(repeats + 1, *arguments)[1:])[repeats // 2]


# A __call__ in Python would add a twentieth to the cost of a call.
class Function(functools.partial[Any]):
    """A public function. It gives nothing, its one result, or a tuple."""

    func: "_native.Function"
    signature: str

    def time(self, *arguments: Any, repeats: int = 100) -> float:
        """The median seconds of a call on the device, with no copy of the arguments."""
        return median_time(self.func, arguments, repeats)

    def __repr__(self) -> str:
        return f"<mgpu.Function {self.signature}>"


def three(name: str, sizes: Sizes) -> Sequence[Any]:
    if not isinstance(sizes, tuple | list):
        return sizes, 1, 1
    if not 1 <= len(sizes) <= 3:
        raise ArgumentError(f"the {name} must have 1 to 3 sizes, not {len(sizes)}")
    return (*sizes, 1, 1)[:3]


class Kernel:
    """A gpu.func, to launch by itself."""

    def __init__(self, code: "_native.Function", signature: str) -> None:
        self._code, self._signature = code, signature

    def __call__(
        self, *arguments: Any, grid: Sizes, block: Sizes, shared_bytes: int = 0
    ) -> None:
        self._code(
            *three("grid", grid), *three("block", block), shared_bytes, *arguments
        )

    def time(
        self,
        *arguments: Any,
        grid: Sizes,
        block: Sizes,
        shared_bytes: int = 0,
        repeats: int = 100,
    ) -> float:
        """The median seconds of a launch on the device."""
        launch = (*three("grid", grid), *three("block", block), shared_bytes)
        return median_time(self._code, (*launch, *arguments), repeats)

    def __repr__(self) -> str:
        return f"<mgpu.Kernel {self._signature}>"


class Names(dict[str, Any]):
    """Says what there is, or why a name is missing."""

    def __init__(self, kind: str, refused: Mapping[str, str]) -> None:
        self.kind, self.refused = kind, refused

    def __missing__(self, name: str) -> NoReturn:
        for full, kind in self.refused.items():
            if name in (full, full.rpartition("::")[2]):
                raise Error(
                    f"@{name} takes or returns {kind}, but Python passes only numbers, "
                    "and dense tensors and strided memrefs of those, of rank 0 to 8"
                )
        known = ", ".join(self) or "none"
        raise KeyError(f"the module has no {self.kind} {name!r}; it has {known}")


class Module:
    """Its public functions are attributes, and items for any other name."""

    backend: str
    """As MGPU_BACKEND names it."""
    device: int
    kernels: Mapping[str, Kernel]
    """By "module::kernel", and by "kernel" where that is unique."""

    def __init__(
        self, program: "_native.Program", interface: Any, device: Mapping[str, Any]
    ) -> None:
        from . import _native
        from ._signature import Signature, find_unpassable

        refused = dict(interface["refused"])
        functions, kernels = Names("public function", refused), Names("kernel", refused)
        for number, function in enumerate(interface["functions"]):
            name = function["name"]
            if kind := find_unpassable(function):
                refused[name] = kind
                continue
            signature = Signature(function)
            code = _native.Function(program, number, signature)
            if function["is_kernel"]:
                kernels[name] = Kernel(code, str(signature))
            else:
                functions[name] = Function(code)
                functions[name].signature = str(signature)
        short = {name: name.rpartition("::")[2] for name in kernels}
        counts = Counter(short.values())
        kernels.update(
            {one: kernels[name] for name, one in short.items() if counts[one] == 1}
        )
        vars(self).update(
            {name: one for name, one in functions.items() if name[:2] != "__"}
        )
        self._functions, self.kernels = functions, kernels
        self.backend, self.device = device["backend"], device["ordinal"]

    def __getitem__(self, name: str) -> Function:
        function: Function = self._functions[name]
        return function

    def __getattr__(self, name: str) -> Function:
        try:
            function: Function = vars(self)["_functions"][name]
        except KeyError as error:
            raise AttributeError(*error.args) from None
        return function

    def __repr__(self) -> str:
        names = ", ".join(f"@{name}" for name in self._functions) or "no function"
        return f"<mgpu.Module of {names}, on {self.backend}:{self.device}>"


def compile(
    source: object,
    *,
    device: int | None = None,
    pipeline: str = "",
    tf32: bool = False,
    batch: bool = True,
    shared_libs: Sequence[StrPath] = (),
    backend: Literal["auto", "cuda", "hip", "cpu"] | None = None,
    cache: StrPath | bool | None = None,
    check: bool | None = None,
    cpu_devices: int | None = None,
    pool: int | str | bool | None = None,
    trace: StrPath | bool | None = None,
) -> Module:
    """Compiles a path, text, bytecode, or a module of any MLIR's Python bindings.

    `device` is an ordinal, and by default the current device. The next four are
    mgpu-run's options. The rest stand for the MGPU_ variables of those names, and
    hold for the whole process.
    """
    from . import _compiler, _native, _settings

    if device is not None and device < 0:
        raise ArgumentError(f"device must be 0 or more, not {device}")
    settings = {
        "backend": backend,
        "cache": cache,
        "check": check,
        "cpu_devices": cpu_devices,
        "pool": pool,
        "trace": trace,
    }
    found = _settings.apply(settings, device)
    options = {
        "pipeline": pipeline,
        "tf32": bool(tf32),
        "batch": "async" if batch else "off",
    }
    interface, code = _compiler.run(source, found | options)
    if isinstance(shared_libs, str | os.PathLike):
        shared_libs = [shared_libs]
    if interface["uses_world"]:
        make_world(int(found["ordinal"]))
    program = _native.Program(
        code,
        len(interface["functions"]),
        [os.fspath(library) for library in shared_libs],
        int(found["ordinal"]),
        interface["keeps_memory"],
        interface["has_threads"],
    )
    return Module(program, interface, found)
