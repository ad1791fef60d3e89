"""What checking an example showed. A result is a plain value, which can be pickled or stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from dafcheck.audit.examples.example import Example
from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.dafny.location import Location

PROBE = "example"
"""The id of every finding about an example."""
SUMMARY = "The contract disagrees with an example"

type Shown = tuple[tuple[str, str], ...]
"""Names, each with its value as Dafny text."""


class Outcome(StrEnum):
    HELD = "held"
    """The contract agrees with all that the example says."""
    EXCLUDED = "input-excluded"
    """A premise, or a parameter's type, excludes the input."""
    FORBIDDEN = "expected-forbidden"
    """The contract forbids the expected answer."""
    ALLOWED = "rejected-allowed"
    """The contract allows the rejected answer."""
    ANOTHER = "another-allowed"
    """The contract allows the expected answer, and another too."""
    UNDECIDED = "undecided"
    """Neither the interpreter nor Dafny could tell."""
    INVALID = "invalid"
    """The example is bad input: a name or a value does not fit the declaration."""


_WEAKENINGS = {
    Outcome.EXCLUDED: Weakening.NARROWED_SCOPE,
    Outcome.FORBIDDEN: Weakening.WRONG_PROPERTY,
    Outcome.ALLOWED: Weakening.WEAKENED_POSTCONDITION,
    Outcome.ANOTHER: Weakening.WEAKENED_POSTCONDITION,
}
_MOST_AGREEABLE_FIRST = (
    *(Outcome.HELD, Outcome.UNDECIDED, Outcome.ANOTHER),
    *(Outcome.FORBIDDEN, Outcome.ALLOWED, Outcome.EXCLUDED, Outcome.INVALID),
)


@dataclass(frozen=True)
class ExampleResult:
    example: Example
    outcome: Outcome
    message: str
    """One plain sentence, with the values."""
    location: Location
    """The line at fault, or else that of the declaration."""
    quote: str = ""
    """The text of that line."""
    clause: str = ""
    """The part of the contract that is at fault, if one part is."""
    given: Shown = ()
    expected: Shown = ()
    rejected: Shown = ()
    answer: Shown = ()
    """The expected or rejected answer that the outcome is about."""
    instead: Shown = ()
    """Another answer that the contract allows, if one was found."""
    is_demanded: bool = False
    """Whether `instead` is the only answer that the contract allows."""
    evidence: str = ""
    """Dafny that verified. It can be pasted after the declaration, or after a member's type."""

    @property
    def is_proved(self) -> bool:
        """Whether Dafny proved the outcome. Otherwise it is at most computed."""
        return bool(self.evidence)

    @property
    def is_failure(self) -> bool:
        """Whether the contract and the example disagree."""
        return self.outcome in _WEAKENINGS

    @property
    def finding(self) -> Finding | None:
        """The result as a finding, or None if the example held."""
        if self.outcome is Outcome.HELD:
            return None
        is_certain = self.is_proved and not self.example.draft
        level = Level.NOTE if self.outcome is Outcome.UNDECIDED else Level.WARNING
        if is_certain and self.is_failure and self.outcome is not Outcome.ANOTHER:
            level = Level.DEFECT
        weakening = _WEAKENINGS.get(self.outcome, Weakening.NONE)
        said = (self.message, self.location, self.quote, self.evidence)
        return Finding(PROBE, level, weakening, *said, released=None)


def most_agreeable(results: Iterable[ExampleResult]) -> ExampleResult:
    """Of one example's results for several declarations, the one that stands for the claim.

    The declarations meet the requirement together, so an example need hold for only one of them.
    """
    return min(results, key=lambda result: _MOST_AGREEABLE_FIRST.index(result.outcome))


class Standing(StrEnum):
    """What Dafny made of a situation that was offered as a counter-example."""

    PROVED = "proved"
    """The contract does disagree with it."""
    REFUTED = "refuted"
    """The contract agrees with it. The result's message is the fact."""
    UNDECIDED = "undecided"
    """Dafny proved neither, or the situation does not fit the declaration."""

    @classmethod
    def of(cls, result: ExampleResult) -> "Standing":
        """The standing of a result of `check_counterexamples`."""
        if not result.is_proved:
            return cls.UNDECIDED
        return cls.PROVED if result.is_failure else cls.REFUTED
