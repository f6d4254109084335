from typing import Any

from ._signature import Signature

def read_settings() -> str: ...
def open_cache() -> str: ...
def describe(ordinal: int | None) -> dict[str, str | int]: ...
def shut_down() -> None: ...

class Program:
    def __init__(
        self,
        code: bytes,
        function_count: int,
        libraries: list[str],
        ordinal: int,
        keeps_memory: bool,
        has_threads: bool,
        /,
    ) -> None: ...

class Function:
    def __init__(
        self, program: Program, number: int, signature: Signature, /
    ) -> None: ...
    def __call__(self, *arguments: Any) -> Any: ...
    def times(self, repeats: int, /, *arguments: Any) -> list[float]: ...
