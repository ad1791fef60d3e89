"""What an audit found. Every report is made from this."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from dafcheck.audit.claims import Claim
from dafcheck.audit.drift import Drift
from dafcheck.audit.examination import Examination, Failure, Heading
from dafcheck.audit.examples.result import PROBE as EXAMPLE
from dafcheck.audit.examples.result import ExampleResult
from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.judge.methods import Judgement, Ruling
from dafcheck.dafny.contract import PLACEHOLDER, Contract
from dafcheck.dafny.location import Location
from dafcheck.dafny.verification import Diagnostic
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
    DRIFTED = "drifted"
    """Its English is no longer what its source document says."""
    TRUSTED = "trusted"
    """It names no declaration, and gives the reason why it cannot be stated in Dafny."""
    ERROR = "error"
    """There is no verdict."""


FINDINGS = (Status.DISPUTED, Status.VERIFY_FAILED, Status.UNCOVERED, Status.DRIFTED)


class Cause(StrEnum):
    """Why the work on a claim could not be finished."""

    INPUT = "input"
    FAULT = "fault"
    AWAITED = "awaited"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Dossier:
    """A claim, with all that Dafny alone can say of it."""

    index: int
    """In the claims file, from 0."""
    claim: Claim
    contracts: tuple[Contract, ...] = ()
    """One for each of the claim's names. Empty if it has no names, or if they cannot be read."""
    examinations: tuple[Examination, ...] = ()
    """The same, unless its code was given inline and does not resolve."""
    error: str = ""
    cause: Cause | None = None
    remarks: tuple[str, ...] = ()
    """What a reader should know about how it was examined."""
    unverified: str = ""
    """The option because of which its proof was not checked."""
    drift: Drift | None = None
    examples: tuple[ExampleResult, ...] = ()
    """One for each of the claim's examples, if they were checked. Each failure is a finding too."""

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
        codes = (contract.code for contract in self.contracts)
        return "\n\n".join(self._named(n, code) for n, code in enumerate(codes))

    @property
    def definitions(self) -> dict[str, str]:
        """The text of all that its contracts reach, by name."""
        return {
            name: self._named(n, text)
            for n, contract in enumerate(self.contracts)
            for name, text in contract.definitions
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
        return "\n\n".join(examined.reading for examined in self.examinations)

    @property
    def findings(self) -> list[Finding]:
        """The gravest first."""
        found = dict.fromkeys(f for examined in self.examinations for f in examined.findings)
        return sorted(found, key=lambda finding: list(Level).index(finding.level))

    @property
    def defects(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.DEFECT]

    @property
    def failures(self) -> list[Failure]:
        return list(dict.fromkeys(f for examined in self.examinations for f in examined.failures))

    @property
    def probed(self) -> bool:
        return any(examined.depth.probes for examined in self.examinations)

    @property
    def tally(self) -> Tally:
        return sum((examined.tally for examined in self.examinations), Tally())


type FindingKey = tuple[str, Location | None, str]
"""A finding's rule, place and message, which tell it from the others of its claim in one run."""


class Gap(NamedTuple):
    """How a contract falls short of its requirement, as a probe or a model found."""

    discrepancy: str
    weakening: Weakening

    @classmethod
    def of_defect(cls, defect: Finding) -> "Gap":
        return cls(defect.message, defect.weakening)


@dataclass(frozen=True, kw_only=True)
class ClaimResult(Dossier):
    """A claim's dossier and the verdict on it, which `verdicts.decide` gives."""

    status: Status
    ruling: Ruling = None
    gap: Gap | None = None
    """Why it is disputed, or would be but for a waiver."""
    waiver: str = ""
    """The reason for which it is waived."""
    waiver_note: str = ""
    """Why a waiver that names it does not apply."""
    prechecks: tuple[str, ...] = ()
    """Warnings about its blind reading."""
    ignored: tuple[tuple[Finding, str], ...] = ()
    """The warnings that a comment silences, each with the comment's reason."""
    known: tuple[FindingKey, ...] = ()
    """The findings that the baseline has."""
    is_excused: bool = False
    """Whether its status would fail the run, and the baseline has every reason for that."""

    @property
    def findings(self) -> list[Finding]:
        """The gravest first, and without those that a comment silences."""
        silenced = [finding for finding, _ in self.ignored]
        return [finding for finding in super().findings if finding not in silenced]

    @property
    def open_findings(self) -> list[Finding]:
        """Those to act on. A probe's warning is noise once a model has found no gap."""
        if self.waiver or self.cause is Cause.AWAITED:
            return self.defects if self.status is Status.DISPUTED else []
        found = [finding for finding in self.findings if finding.level is not Level.NOTE]
        settled = self.status is Status.CONFIRMED
        return [finding for finding in found if finding.probe in ("trust", EXAMPLE) or not settled]

    @property
    def new_findings(self) -> list[Finding]:
        """The open findings that the baseline does not have."""
        return [finding for finding in self.open_findings if not self.is_known(finding)]

    def is_known(self, finding: Finding) -> bool:
        """Whether the baseline has this finding."""
        return (finding.probe, finding.location, finding.message) in self.known

    def fails(self, fail_on: str) -> bool:
        """Whether it makes the run exit 1, given the least level of finding that does."""
        is_wrong = self.status in FINDINGS and not self.is_excused
        return is_wrong or (fail_on == Level.WARNING and bool(self.new_findings))

    @property
    def judgement(self) -> Judgement | None:
        return self.ruling if isinstance(self.ruling, Judgement) else None

    @property
    def discrepancy(self) -> str:
        return self.gap.discrepancy if self.gap else ""

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.remarks, *self.prechecks, self.waiver_note)))

    @property
    def warned(self) -> bool:
        """Whether it has a warning that no model has weighed."""
        levels = (finding.level for finding in self.findings)
        return self.status is Status.UNJUDGED and Level.WARNING in levels

    def place(self, location: Location) -> str:
        """A place in its program, as a report names it."""
        return location.shown if self.claim.code is None else f"line {location.line} of its code"


@dataclass(frozen=True)
class Skipped:
    """A file that `explain` was given and did not read."""

    file: str
    reason: str
    cause: Cause


@dataclass(frozen=True)
class Reliance:
    """One assumption, and the claims whose proofs rest on it."""

    finding: Finding
    """As the first of those claims has it."""
    results: list[ClaimResult]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class AuditResult:
    """The results of all claims, and how they were reached. Each format is made from this."""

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
    timestamp: str = field(default_factory=_now)
    explains: bool = False
    """Whether it comes from `explain`, so that its claims have no requirement."""
    files_read: frozenset[Path] = frozenset()
    """The report must not be written over any of these."""
    remarks: tuple[str, ...] = ()
    """What a reader should know about how the files were read."""
    warnings: tuple[Diagnostic, ...] = ()
    """Dafny's own, about the files that were checked."""
    fail_on: str = "defect"
    files: tuple[str, ...] = ()
    """Those that `explain` was given, by whole path."""
    skipped: tuple[Skipped, ...] = ()

    @property
    def assumptions(self) -> list[Reliance]:
        """Each assumption once, in order of place. Those that nobody has accepted come first."""
        found: dict[object, Reliance] = {}
        for result in self.results:
            for finding in (
                f for e in result.examinations for f in e.findings if f.probe == "trust"
            ):
                key = (result.claim.code, finding.location)
                resting = found.setdefault(key, Reliance(finding, [])).results
                resting += [] if resting and resting[-1] is result else [result]
        return sorted(
            found.values(), key=lambda r: (r.finding.trusted is not None, r.finding.location)
        )

    @property
    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.results)

    @property
    def has_findings(self) -> bool:
        return any(result.fails(self.fail_on) for result in self.results)

    @property
    def causes(self) -> set[Cause]:
        """Why the work on some claims could not be finished."""
        causes = {result.cause for result in self.results if result.cause}
        return causes | {file.cause for file in self.skipped}

    @property
    def compared(self) -> bool:
        """Whether a model compared any of the English."""
        return any(result.judgement for result in self.results)

    def place_of(self, result: ClaimResult) -> Location | None:
        """Where the claim itself is written."""
        line, source = result.claim.line, result.claim.source
        if source and source.line:
            return Location(str(source.file), source.line)
        return Location(self.claims_file, line) if self.claims_file and line else None
