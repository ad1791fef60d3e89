"""A place in a Dafny file."""

from dataclasses import dataclass

from dafcheck.storage.files import shown_path


@dataclass(frozen=True, order=True, slots=True)
class Location:
    file: str
    line: int
    """Counted from 1."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def shown(self) -> str:
        """The same for a report: from the working folder, where it lies under that."""
        return f"{shown_path(self.file)}:{self.line}"
