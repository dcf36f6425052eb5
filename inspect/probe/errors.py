"""Failures that cross module boundaries."""


class ProbeError(Exception):
    """A request that cannot be met; code is NOT_FOUND, INVALID_INPUT or UNSUPPORTED."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Deadline(BaseException):
    """Raised in the worker thread when its time is up. Never swallow it."""


# What a reader must let through when it catches BaseException, as it must for a Polars panic.
STOPS = (Deadline, KeyboardInterrupt)


def is_refusal(error: BaseException) -> bool:
    """Tell whether an error is a reader's own, whose text is a reason fit to pass on."""
    return type(error) is TypeError and all(type(part) is str for part in error.args)
