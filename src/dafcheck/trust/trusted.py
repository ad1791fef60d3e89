"""The assumptions that a team has accepted, in `dafcheck.toml` or with `--trust`."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Extent(StrEnum):
    """How much one acceptance covers. Each value is its key in `dafcheck.toml`."""

    DECLARATION = "declaration"
    MODULE = "module"
    PATH = "path"
    NAME = "name"
    """A declaration or a module, since `--trust` does not say which."""


@dataclass(frozen=True)
class Acceptance:
    """That whatever is assumed in some part of a project may be relied on, and why."""

    extent: Extent
    target: str
    """An absolute path, or a name. A name may leave out the modules around it."""
    reason: str

    def covers(self, name: str, module: str, file: str) -> bool:
        """Whether it covers the declaration with this qualified name, in this module and file."""
        if self.extent is Extent.PATH:
            return Path(file).is_relative_to(self.target)
        is_named = f".{name.partition('#')[0]}".endswith(f".{self.target}")
        is_inside = f".{self.target}." in f".{module}."
        if self.extent is Extent.NAME:
            return is_named or is_inside
        return is_named if self.extent is Extent.DECLARATION else is_inside


@dataclass(frozen=True)
class Trusted:
    """Everything that has been accepted for one run."""

    acceptances: tuple[Acceptance, ...] = ()

    def covering(self, name: str, module: str, file: str) -> Acceptance | None:
        """The first acceptance that covers a declaration, if any does."""
        return next((one for one in self.acceptances if one.covers(name, module, file)), None)


NOTHING_TRUSTED = Trusted()
