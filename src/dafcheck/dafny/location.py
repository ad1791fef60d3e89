"""A place in a Dafny file."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True, slots=True)
class Location:
    file: str
    line: int
    """Counted from 1."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"
