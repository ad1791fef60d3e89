"""A count of how the attempts of probes ended, for reports."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass

from dafcheck.proving.ending import Ending

_COUNTED_AS = {Ending.TIMED_OUT: Ending.EXHAUSTED, Ending.CRASHED: Ending.UNRESOLVED}


@dataclass(frozen=True)
class Tally:
    proved: int = 0
    unproved: int = 0
    exhausted: int = 0
    unresolved: int = 0

    @classmethod
    def of(cls, endings: Iterable[Ending]) -> "Tally":
        return cls(**Counter(_COUNTED_AS.get(ending, ending).value for ending in endings))

    @property
    def attempted(self) -> int:
        return sum(astuple(self))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))
