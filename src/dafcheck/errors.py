"""What can go wrong. A verdict is a value; only bad input and our own failures are exceptions."""


class DafcheckError(Exception):
    """The root of every error that dafcheck raises on purpose."""


class InputError(DafcheckError):
    """Bad usage or input. The message names the file, the place and the cause."""


class Fault(DafcheckError):
    """The work could not be finished, through no fault of its input. Never a verdict."""


def require_lists(**arguments: object) -> None:
    """Refuses one string where a list is wanted, since it would pass for a list of its letters."""
    for name, value in arguments.items():
        if isinstance(value, str):
            what = "paths" if name == "paths" else "strings"
            raise InputError(f"`{name}` must be a list of {what}, not the string {value!r}")
