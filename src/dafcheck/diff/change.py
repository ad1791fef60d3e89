"""What a diff reports. These plain values cross from a worker to every format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from dafcheck.dafny.location import Location


class ChangeKind(StrEnum):
    """What happened to a declaration, gravest first."""

    ASSUMED = "assumed"
    """It gained an assumption, or is a new or stronger axiom."""
    WEAKER = "weaker"
    """It asks more or promises less somewhere."""
    REMOVED = "removed"
    UNDECIDED = "undecided"
    """It changed, and none of the other kinds could be shown."""
    PROVED = "proved"
    """It lost its last assumption, and verifies."""
    STRONGER = "stronger"
    """Dafny proves that it asks no more and promises no less, and does not prove the converse."""
    EQUIVALENT = "equivalent"
    RENAMED = "renamed"
    ADDED = "added"

    @property
    def rank(self) -> int:
        return list(ChangeKind).index(self)

    @property
    def needs_attention(self) -> bool:
        return self.rank <= ChangeKind.UNDECIDED.rank


@dataclass(frozen=True)
class Excerpt:
    """A clause, a signature or a definition that only one side has."""

    code: str
    english: str = ""
    """Its literal reading, where there is one."""


@dataclass(frozen=True)
class Definition:
    """A function, constant, field or type that changed, and that a contract reaches."""

    name: str
    location: Location
    before: Excerpt
    after: Excerpt | None
    """None if it was removed."""


@dataclass(frozen=True)
class Change:
    """All that happened to one declaration."""

    name: str
    """Qualified. A change to a whole file, such as one of options, has the file's path."""
    change: ChangeKind
    location: Location
    """In the side after, unless it was removed."""
    reason: str
    """Full sentences, with code in backquotes."""
    also: tuple[ChangeKind, ...] = ()
    """The less grave kinds that hold too, as `proved` for an axiom that was weakened and proved."""
    renamed_from: str | None = None
    before: tuple[Excerpt, ...] = ()
    after: tuple[Excerpt, ...] = ()
    """The parts of its own text that differ."""
    kept: tuple[Excerpt, ...] = ()
    """Clauses whose text is the same: those that reach a changed definition, or are now assumed."""
    definitions: tuple[Definition, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    """For `weaker`: a Dafny expression for each parameter and result that shows it."""
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    inherited: tuple[str, ...] = ()
    """Assumptions, each as a phrase that completes "it rests on". A new declaration inherits those
    of what it uses."""
    proofs: tuple[str, ...] = ()
    """The declarations that were put to Dafny, and that it proved."""

    @property
    def kinds(self) -> tuple[ChangeKind, ...]:
        return (self.change, *self.also)


@dataclass(frozen=True)
class Diff:
    """Every change to what is promised or assumed, gravest first."""

    changes: tuple[Change, ...]
    files: tuple[str, ...] = ()
    """Those that were compared."""
    notes: tuple[str, ...] = ()
    inputs: frozenset[Path] = field(default=frozenset(), repr=False, compare=False)
    """Every file that was read."""

    @property
    def needs_attention(self) -> bool:
        """Whether anything is assumed, weaker, removed or undecided. The command then exits 1."""
        return any(change.change.needs_attention for change in self.changes)
