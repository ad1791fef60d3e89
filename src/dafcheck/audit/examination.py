"""All that Dafny alone can say of a declaration."""

from dataclasses import dataclass, field
from enum import IntEnum

from dafcheck.audit.examples.example import Example
from dafcheck.audit.examples.result import ExampleResult
from dafcheck.audit.finding import Finding
from dafcheck.dafny.contract import Contract
from dafcheck.dafny.location import Location
from dafcheck.dafny.verification import BatchOutcome, Diagnostic
from dafcheck.proving.tally import Tally


class Depth(IntEnum):
    """How much is asked of Dafny. Proofs are verified from `VERIFY` up."""

    READ = 0
    """Find each contract, and prove nothing."""
    PROBE_UNVERIFIED = 1
    """Run the probes that need only the contract, and verify none of the program's own proofs."""
    VERIFY = 2
    PROBE = 3

    @property
    def verifies(self) -> bool:
        return self >= Depth.VERIFY

    @property
    def probes(self) -> bool:
        return self in (Depth.PROBE_UNVERIFIED, Depth.PROBE)


@dataclass(frozen=True)
class WithExamples:
    """A declaration's name, and one claim's examples to check against it."""

    name: str
    examples: tuple[Example, ...]


type Target = str | WithExamples
"""What is to be examined. Two claims may name one declaration and have different examples."""


def name_of(target: Target) -> str:
    return target if isinstance(target, str) else target.name


@dataclass(frozen=True)
class Heading:
    """A declaration that has a contract."""

    name: str
    """In full."""
    short_name: str
    """The least that a claim needs to write for it."""
    noun: str
    location: Location
    quote: str
    """The line on which it is named."""
    doc: str


@dataclass(frozen=True)
class Failure:
    """A proof that Dafny did not accept: the declaration's own, or one that it rests on."""

    route: tuple[str, ...]
    """From the declaration to the one that fails."""
    error: Diagnostic
    quote: str
    """The line that the error is on."""
    related_quotes: tuple[str, ...] = ()
    """The same for each of its related places, such as the clause that was not proved."""
    outcome: BatchOutcome = BatchOutcome.FAILED

    @property
    def is_decided(self) -> bool:
        """Whether Z3 finished and found no proof. If not, it reached a limit or gave up."""
        return self.outcome is BatchOutcome.FAILED

    @property
    def related(self) -> list[tuple[Diagnostic, str]]:
        """With no quote for the error's own line, which has been shown."""
        pairs = zip(self.error.related, self.related_quotes, strict=True)
        return [
            (place, "" if place.location == self.error.location else quote)
            for place, quote in pairs
        ]


@dataclass(frozen=True)
class Examination:
    heading: Heading
    contract: Contract
    reading: str
    """The contract in literal English."""
    depth: Depth
    failures: tuple[Failure, ...] = ()
    findings: tuple[Finding, ...] = ()
    tally: Tally = field(default_factory=Tally)
    repeatable: bool = True
    """False where the clock or a fault decided something, so that it must not be stored."""
    warnings: tuple[Diagnostic, ...] = ()
    """Dafny's warnings about places inside the declaration."""
    examples: tuple[ExampleResult, ...] = ()
    """One for each example of the target, or none if the contract is not fit to be checked."""


@dataclass(frozen=True)
class Unexamined:
    reason: str
    bad_input: bool
    """Whether the claim or its file is at fault, and not dafcheck or Dafny."""
