"""What the process's exit code says. Scripts are written against these."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FINDINGS = 1
    """A claim is disputed, uncovered or not verified; an edit is refused."""
    BAD_INPUT = 2
    UNFINISHED = 3
    """A model or Dafny failed, or replies are awaited. What was finished is reported and kept."""
    INTERRUPTED = 130
    CLOSED_PIPE = 141
    """Nothing read the output to its end. A shell gives the same code for SIGPIPE."""
