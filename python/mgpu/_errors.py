class Error(RuntimeError):
    """A program did not compile, or a call failed."""

    __module__ = "mgpu"


class ArgumentError(Error, TypeError, ValueError):
    """An argument does not suit its function. Nothing has run."""

    __module__ = "mgpu"
