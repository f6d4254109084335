"""What DLPack leaves to each library of arrays. The extension module calls these."""

import sys
from collections.abc import Callable
from typing import Any

from ._errors import Error
from ._signature import Parameter

HOST = (1, 0)
# A capsule, whether its memory must not be written, and what to call if it was.
Shared = tuple[Any, bool, Callable[[], None] | None]


def to_capsule(array: Any, stream: int | None) -> Any:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        # The interface before DLPack 1.
        return array.__dlpack__(stream=stream)


class Framework:
    """Any with DLPack. Its results on a device have only that interface."""

    exchange: object = None
    has_streams = False
    note_write: object = None

    def locate(self, array: Any, parameter: Parameter) -> tuple[int, int]:
        try:
            kind, ordinal = array.__dlpack_device__()
        except Exception as error:
            parameter.refuse(f"cannot be shared: {error}")
        return int(kind), ordinal

    def share(self, array: Any, stream: int | None, parameter: Parameter) -> Shared:
        try:
            return self.export(array, stream)
        except Exception as error:
            parameter.refuse(f"cannot be shared: {error}")

    def export(self, array: Any, stream: int | None) -> Shared:
        return to_capsule(array, stream), False, None

    def current_stream(self, ordinal: int) -> tuple[int, object]:
        """Its handle, and what keeps that valid."""
        return 0, None

    def adopt(self, result: Any) -> Any:
        return NUMPY.adopt(result) if result.__dlpack_device__() == HOST else result


class NumPy(Framework):
    def export(self, array: Any, stream: int | None) -> Shared:
        if hasattr(array, "mask"):
            raise TypeError("its mask would be lost")
        size = array.itemsize
        if array.dtype.isnative and not any(step % size for step in array.strides):
            return to_capsule(array, None), False, None
        # DLPack has neither another byte order, nor strides in bytes.
        copy = array.astype(array.dtype.newbyteorder("="), order="C")

        def write_back() -> None:
            array[...] = copy

        return to_capsule(copy, None), not array.flags.writeable, write_back

    def adopt(self, result: Any) -> Any:
        import numpy as np

        try:
            return np.from_dlpack(result)
        except (RuntimeError, BufferError) as error:
            raise Error(f"NumPy cannot hold a result's type: {error}") from None


class PyTorch(Framework):
    has_streams = True

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.exchange = getattr(self.torch.Tensor, "__dlpack_c_exchange_api__", None)
        # Autograd then refuses a tensor that it had saved. The public name for this is
        # written in Python, and would add a tenth to a call.
        self.note_write = self.torch._C._increment_version

    def export(self, array: Any, stream: int | None) -> Shared:
        plain = array.detach().resolve_conj().resolve_neg()
        return to_capsule(plain, stream), array.is_conj() or array.is_neg(), None

    def current_stream(self, ordinal: int) -> tuple[int, object]:
        return self.torch.cuda.current_stream(ordinal).cuda_stream, None

    def adopt(self, result: Any) -> Any:
        return self.torch.from_dlpack(result)


class CuPy(Framework):
    has_streams = True

    def current_stream(self, ordinal: int) -> tuple[int, object]:
        stream = sys.modules["cupy"].cuda.get_current_stream(ordinal)
        return stream.ptr, stream

    def adopt(self, result: Any) -> Any:
        return sys.modules["cupy"].from_dlpack(result)


class Jax(Framework):
    def export(self, array: Any, stream: int | None) -> Shared:
        return to_capsule(array, stream), True, None

    def adopt(self, result: Any) -> Any:
        array = sys.modules["jax"].dlpack.from_dlpack(result)
        if array.dtype.itemsize != result.itemsize:
            raise Error("JAX would narrow a result of 64 bits; set jax_enable_x64")
        return array


NUMPY = NumPy()
_made: dict[str, Framework] = {"numpy": NUMPY, "": Framework()}
KINDS: dict[str, Callable[[], Framework]] = {
    "numpy": NumPy,
    "torch": PyTorch,
    "cupy": CuPy,
    "jax": Jax,
    "jaxlib": Jax,
}


def framework_of(kind: type) -> Framework | None:
    if not hasattr(kind, "__dlpack__"):
        return None
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    name = next((package for package in packages if package in KINDS), "")
    return _made.get(name) or _made.setdefault(name, KINDS[name]())
