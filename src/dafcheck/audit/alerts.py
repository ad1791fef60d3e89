"""What is wrong with a claim, as a flat list for a baseline and for CI systems."""

from collections.abc import Iterator
from dataclasses import dataclass

from dafcheck.audit.finding import Level
from dafcheck.audit.reports import summary
from dafcheck.audit.result import ClaimResult, FindingKey, Status
from dafcheck.audit.waivers import fingerprint
from dafcheck.dafny.location import Location


@dataclass(frozen=True)
class Alert:
    rule: str
    """A probe's name, or `mismatch`, `verify-failed`, `uncovered`, `drifted` or `no-verdict`."""
    fails: bool
    """Whether it fails the audit, and is not only a warning."""
    message: str
    location: Location | None
    quote: str = ""
    evidence: str = ""
    subject: str = ""
    """What it is about, where its rule, its claim's name and its quote do not say."""

    @property
    def key(self) -> FindingKey:
        return self.rule, self.location, self.message


def alerts_of(result: ClaimResult) -> Iterator[Alert]:
    if result.status is Status.UNCOVERED:
        yield Alert(
            "uncovered",
            True,
            "No lemma, method or function covers it.",
            None,
            subject=result.requirement,
        )
    if result.drift:
        said = f"It is not what its source says: {result.drift.message}"
        now = result.drift.now.text if result.drift.now else result.requirement
        yield Alert("drifted", True, said, None, subject=now)
    for failure in result.failures:
        said = f"Dafny does not accept the proof: {summary.failure_text(failure)}."
        yield Alert(
            "verify-failed",
            True,
            said,
            failure.error.location,
            failure.quote,
            subject=" ".join(failure.related_quotes),
        )
    comparison = result.judgement.comparison if result.judgement else None
    if result.status is Status.DISPUTED and comparison and not comparison.match:
        yield Alert(
            "mismatch", True, comparison.discrepancy, result.location, subject=fingerprint(result)
        )
    for found in result.open_findings:
        fails = found.level is Level.DEFECT
        yield Alert(
            found.probe,
            fails,
            found.message,
            found.location,
            found.quote,
            found.evidence,
            found.assumed,
        )
    if result.cause:
        yield Alert("no-verdict", True, result.error, result.location)
