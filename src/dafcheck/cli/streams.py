"""Standard output and standard error, through which every command's text passes."""

import io
import os
import sys
from collections.abc import Buffer, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

from dafcheck.text import without_ci_commands


class ClosedPipe(Exception):
    """Nothing reads standard output any more. click would turn Python's own error into exit 1."""


class _Filter(io.BufferedIOBase):
    """Passes each message on with no command in it that a CI system would obey."""

    def __init__(self, stream: TextIO, *, needs_reader: bool) -> None:
        self._stream, self._needs_reader = stream, needs_reader

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()

    def write(self, data: Buffer, /) -> int:
        message = bytes(data)
        text = without_ci_commands(message.decode("utf-8", "surrogateescape"))
        try:
            self._stream.buffer.write(text.encode("utf-8", "surrogateescape"))
            self._stream.buffer.flush()
        except BrokenPipeError:
            # Python flushes the stream again as it exits, and would report the same error.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if self._needs_reader:
                raise ClosedPipe from None
        return len(message)


@contextmanager
def filtered_streams() -> Iterator[None]:
    """Filters both streams while a command runs. The work goes on if only standard error closes."""
    with ExitStack() as stack:
        for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
            if hasattr(stream, "buffer"):
                stream.flush()
                raw = _Filter(stream, needs_reader=redirect is redirect_stdout)
                text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)  # type: ignore[type-var]
                stack.enter_context(redirect(text))
        yield
