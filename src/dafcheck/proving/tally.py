"""How the attempts of probes ended."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from enum import StrEnum


class Ending(StrEnum):
    PROVED = "proved"
    UNPROVED = "unproved"
    EXHAUSTED = "exhausted"
    """It ran out of resources or of time."""
    UNRESOLVED = "unresolved"
    """Dafny could not read it, or crashed on it."""


@dataclass(frozen=True)
class Tally:
    proved: int = 0
    unproved: int = 0
    exhausted: int = 0
    unresolved: int = 0

    @classmethod
    def of(cls, endings: Iterable[Ending]) -> "Tally":
        return cls(**Counter(ending.value for ending in endings))

    @property
    def attempted(self) -> int:
        return sum(astuple(self))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))
