"""How a question that was put to Dafny ended."""

from collections.abc import Iterable
from enum import StrEnum

from dafcheck.dafny.verification import Batch, BatchOutcome


class Ending(StrEnum):
    PROVED = "proved"
    UNPROVED = "unproved"
    """Z3 finished, and found no proof."""
    EXHAUSTED = "exhausted"
    """Z3 reached its resource limit, as it would every time."""
    TIMED_OUT = "timed out"
    """Z3 reached its time limit, as it might not on another machine."""
    UNRESOLVED = "unresolved"
    """Dafny could not read the question, or did not check it."""
    CRASHED = "crashed"
    """Dafny or Z3 broke down on it, as they might not another time."""

    @classmethod
    def of(cls, batches: Iterable[Batch]) -> "Ending":
        """The ending of a proof with these batches. One that fails decides it."""
        outcomes = {batch.outcome for batch in batches}
        if BatchOutcome.FAILED in outcomes:
            return cls.UNPROVED
        if BatchOutcome.ABANDONED in outcomes:
            return cls.CRASHED
        if BatchOutcome.TIMED_OUT in outcomes:
            return cls.TIMED_OUT
        return cls.EXHAUSTED if BatchOutcome.EXHAUSTED in outcomes else cls.PROVED

    @property
    def is_decided(self) -> bool:
        """Whether Z3 finished. An undecided question is evidence of nothing."""
        return self in (Ending.PROVED, Ending.UNPROVED)

    @property
    def is_repeatable(self) -> bool:
        """Whether every machine would find the same, so that it may be stored."""
        return self not in (Ending.TIMED_OUT, Ending.CRASHED)


def are_repeatable(batches: Iterable[Batch]) -> bool:
    """Whether neither the clock nor a fault decided any batch, so that results may be stored."""
    return all(batch.outcome.is_repeatable for batch in batches)
