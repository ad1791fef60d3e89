"""What an audit found. Every report is made from this."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from dafcheck.audit.claims import Claim
from dafcheck.audit.examination import Depth, Examination, Failure, Heading
from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.judge.methods import Judgement
from dafcheck.dafny.contract import PLACEHOLDER, Contract
from dafcheck.dafny.location import Location
from dafcheck.models.backend import Usage
from dafcheck.proving.tally import Tally


class Status(StrEnum):
    CONFIRMED = "confirmed"
    """A model's validated comparison found no gap, and Dafny proved no defect."""
    DISPUTED = "disputed"
    VERIFY_FAILED = "verify-failed"
    """Dafny does not accept its proof, or one that it rests on."""
    UNCOVERED = "uncovered"
    """The requirement names no declaration."""
    UNJUDGED = "unjudged"
    """No defect was proved, and no model compared the English."""
    WAIVED = "waived"
    """It would be disputed, and someone has recorded why that is acceptable."""
    ERROR = "error"
    """There is no verdict."""


FINDINGS = (Status.DISPUTED, Status.VERIFY_FAILED, Status.UNCOVERED)


class Cause(StrEnum):
    """Why a claim has no verdict."""

    INPUT = "input"
    FAULT = "fault"
    AWAITED = "awaited"


@dataclass(frozen=True)
class ClaimResult:
    index: int
    """In the claims file, from 0."""
    claim: Claim
    status: Status
    contracts: tuple[Contract, ...] = ()
    """One for each of the claim's names."""
    examinations: tuple[Examination, ...] = ()
    """The same, unless its code was given inline and does not resolve."""
    judgement: Judgement | None = None
    discrepancy: str = ""
    weakening: Weakening = Weakening.NONE
    error: str = ""
    cause: Cause | None = None
    notes: tuple[str, ...] = ()
    """What a reader should know besides: a pre-check's warning, a lapsed waiver."""
    waiver: str = ""
    """Its reason."""

    @property
    def requirement(self) -> str:
        return self.claim.requirement

    @property
    def name(self) -> str:
        return ", ".join(self.claim.names)

    @property
    def code(self) -> str:
        """Its contracts under their own names, or what was given inline."""
        if self.claim.code is not None:
            return self.claim.code
        return "\n\n".join(self._named(n, each.code) for n, each in enumerate(self.contracts))

    @property
    def definitions(self) -> dict[str, str]:
        """The text of all that its contracts reach, by name."""
        return {
            name: self._named(n, text)
            for n, each in enumerate(self.contracts)
            for name, text in each.definitions
        }

    def _named(self, number: int, text: str) -> str:
        return text.replace(PLACEHOLDER, self.claim.names[number].rpartition(".")[2])

    @property
    def location(self) -> Location | None:
        """None for inline code, which is in no file."""
        in_file = self.examinations and self.claim.code is None
        return self.examinations[0].heading.location if in_file else None

    @property
    def reading(self) -> str:
        return "\n\n".join(each.reading for each in self.examinations)

    @property
    def findings(self) -> list[Finding]:
        """The gravest first."""
        found = dict.fromkeys(f for each in self.examinations for f in each.findings)
        return sorted(found, key=lambda finding: list(Level).index(finding.level))

    @property
    def defects(self) -> list[Finding]:
        return [each for each in self.findings if each.level is Level.DEFECT]

    @property
    def failures(self) -> list[Failure]:
        return list(dict.fromkeys(f for each in self.examinations for f in each.failures))

    @property
    def probed(self) -> bool:
        return any(each.depth is Depth.PROBE for each in self.examinations)

    @property
    def tally(self) -> Tally:
        return sum((each.tally for each in self.examinations), Tally())


@dataclass(frozen=True)
class Report:
    domain: str
    results: tuple[ClaimResult, ...]
    """In the claims' order."""
    unclaimed: tuple[Heading, ...] = ()
    """Contracts in the audited files that no requirement names."""
    claims_file: str | None = None
    backend: str = "none"
    models: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)
    versions: dict[str, str] = field(default_factory=dict)
    timestamp: str = ""
    explains: bool = False
    """Whether it comes from `explain`, so that its claims have no requirement."""

    @property
    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.results)

    @property
    def has_findings(self) -> bool:
        return any(result.status in FINDINGS for result in self.results)

    @property
    def compared(self) -> bool:
        """Whether a model compared any of the English."""
        return any(result.judgement for result in self.results)

    def place_of(self, result: ClaimResult) -> Location | None:
        """Where the claim itself is written."""
        line = result.claim.line
        return Location(self.claims_file, line) if self.claims_file and line else None

    def render(self, format: str = "text") -> str:
        from dafcheck.audit.reports import render

        return render(self, format)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` writes."""
        from dafcheck.audit.reports.json import as_data

        return as_data(self)
