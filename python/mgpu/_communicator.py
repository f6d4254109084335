"""Communicators, from those of torch.distributed and mpi4py."""

import datetime
import functools
import os
import sys
from typing import Any

from ._errors import ArgumentError, Error


def join_torch_group(group: Any, ordinal: int) -> int:
    """It does not share the group's NCCL, whose order of calls is PyTorch's."""
    from . import _native

    torch = sys.modules["torch.distributed"]
    rank, size = torch.get_rank(group), torch.get_world_size(group)
    # Unlike a broadcast, a wait for the store can be given a time limit.
    store = torch.distributed_c10d._get_process_group_store(group)
    key = f"mgpu/id/{store.add(f'mgpu/joins/{rank}', 1)}"
    if rank == 0:
        store.set(key, _native.new_comm_id(ordinal))
    limit = (os.environ.get("MGPU_COMM_TIMEOUT") or "600").replace("off", "inf")
    try:
        store.wait([key], datetime.timedelta(seconds=min(float(limit), 1e6)))
    except RuntimeError as error:
        raise Error(
            f"the making of a communicator did not finish within {limit} s "
            "(MGPU_COMM_TIMEOUT): rank 0 has died, or has not arrived"
        ) from error
    return _native.comm_from_id(ordinal, store.get(key), rank, size)


@functools.cache
def adopt_torch_world(group: Any, ordinal: int) -> None:
    from . import _native

    _native.set_world(join_torch_group(group, ordinal))


def make_world(ordinal: int) -> int:
    """What mpi.comm_world gives."""
    from . import _native

    torch = sys.modules.get("torch.distributed")
    if torch and torch.is_available() and torch.is_initialized():
        adopt_torch_world(torch.group.WORLD, ordinal)
    return _native.comm_world(ordinal)


class Communicator:
    """A group of processes, which a function takes for an !mpi.comm.

    All its processes make it together: from a process group of torch.distributed, or
    a communicator of mpi4py. `device` is as for compile().
    """

    rank: int
    size: int
    device: int

    def __init__(self, source: Any, *, device: int | None = None) -> None:
        from . import _native, _settings

        mpi, torch = map(sys.modules.get, ["mpi4py.MPI", "torch.distributed"])
        ordinal = int(_settings.apply({}, device)["ordinal"])
        if mpi and isinstance(source, mpi.Comm):
            handle = _native.comm_from_mpi(ordinal, mpi._addressof(source))
        elif torch and isinstance(source, torch.ProcessGroup):
            handle = join_torch_group(source, ordinal)
        else:
            raise ArgumentError(
                "a Communicator comes from a process group of torch.distributed that "
                f"holds this rank, or a communicator of mpi4py, not {source!r}"
            )
        self._adopt(handle, ordinal)

    def _adopt(self, handle: int, ordinal: int) -> "Communicator":
        from . import _native

        self._handle, self.device = handle, ordinal
        self.rank, self.size = _native.comm_rank(handle), _native.comm_size(handle)
        return self

    def split(self, color: int | None, key: int = 0) -> "Communicator | None":
        """The ranks of one color, in the order of their keys. None gives None."""
        from . import _native

        number = -1 if color is None else color
        if not all(-(2**31) <= one < 2**31 for one in (number, key)):
            raise ArgumentError(
                f"the color and key must fit 32 bits, not {color}, {key}"
            )
        part = _native.comm_split(self.device, self._handle, number, key)
        return object.__new__(Communicator)._adopt(part, self.device) if part else None

    def close(self) -> None:
        """All ranks call it, or else it lasts until the exit."""
        from . import _native

        handle, self._handle = self._handle, 0
        _native.comm_destroy(self.device, handle)

    def __index__(self) -> int:
        """Its MgpuComm."""
        return self._handle

    def __repr__(self) -> str:
        return f"<mgpu.Communicator, rank {self.rank} of {self.size}>"
