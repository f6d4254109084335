"""The runtime's settings, which hold for the whole process from its first use."""

import atexit
import os
import threading
import warnings
from collections.abc import Mapping

from ._errors import Error

DEFAULTS = {
    "backend": "auto",
    "cache": "",
    "check": "0",
    "cpu_devices": "1",
    "pool": "on",
    "trace": "off",
}

_lock = threading.Lock()
_fixed: dict[str, str] = {}


def as_text(name: str, value: object) -> str:
    if isinstance(value, bool):
        off, on = ("0", "1") if name == "check" else ("off", DEFAULTS[name])
        return ("summary" if name == "trace" else on) if value else off
    if name == "cache" and value not in ("", "off"):
        return os.path.abspath(str(value))
    return str(value)


def as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    return {f"MGPU_{name.upper()}": value for name, value in settings.items()}


def start(settings: Mapping[str, str]) -> None:
    from . import _native

    # Calls are batches already, and the waits at their ends must be real.
    wanted = as_variables({**settings, "sync": "strict"})
    before = {name: os.environ[name] for name in wanted if name in os.environ}
    os.environ.update(wanted)
    try:
        if problem := _native.read_settings():
            raise Error(problem)
        warning = _native.open_cache()
    finally:
        for name in wanted:
            del os.environ[name]
        os.environ.update(before)
    _fixed.update(settings)
    atexit.register(_native.shut_down)
    if warning:
        warnings.warn(warning, stacklevel=4)


def apply(given: Mapping[str, object], ordinal: int | None) -> dict[str, str | int]:
    """Describes the device under those settings. None stands for no wish."""
    from . import _native

    wishes = {
        name: as_text(name, one) for name, one in given.items() if one is not None
    }
    with _lock:
        if not _fixed:
            usual = {
                name: as_text(name, os.environ.get(variable) or value)
                for variable, (name, value) in zip(
                    as_variables(DEFAULTS), DEFAULTS.items(), strict=True
                )
            }
            start(usual | wishes)
    for name, wish in wishes.items():
        if wish != _fixed[name] and not (
            name == "backend" and wish in ("auto", _native.describe(ordinal)["backend"])
        ):
            raise Error(
                f"{name} cannot be {wish!r}, since this process began with "
                f"{_fixed[name]!r}; give it to the first compile()"
            )
    return _native.describe(ordinal)


def cache() -> dict[str, str]:
    return as_variables({"cache": _fixed["cache"]})


def is_checking() -> bool:
    return _fixed["check"] == "1"
