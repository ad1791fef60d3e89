"""What is wrong with a claim, as a flat list for the formats that CI systems read."""

from collections.abc import Iterator
from dataclasses import dataclass

from dafcheck.audit.finding import Level
from dafcheck.audit.reports import summary
from dafcheck.audit.result import ClaimResult, Status
from dafcheck.dafny.location import Location


@dataclass(frozen=True)
class Alert:
    rule: str
    """A probe's name, or `mismatch`, `verify-failed`, `uncovered` or `no-verdict`."""
    fails: bool
    """Whether it fails the audit, and is not only a warning."""
    message: str
    location: Location | None
    quote: str = ""
    evidence: str = ""


def alerts_of(result: ClaimResult) -> Iterator[Alert]:
    if result.status is Status.UNCOVERED:
        yield Alert("uncovered", True, "No lemma, method or function covers it.", None)
    for failure in result.failures:
        said = f"Dafny does not accept the proof: {summary.failure_text(failure)}."
        yield Alert("verify-failed", True, said, failure.error.location, failure.quote)
    comparison = result.judgement.comparison if result.judgement else None
    if result.status is Status.DISPUTED and comparison and not comparison.match:
        yield Alert("mismatch", True, comparison.discrepancy, result.location)
    for found in summary.open_findings(result):
        fails = found.level is Level.DEFECT
        yield Alert(found.probe, fails, found.message, found.location, found.quote, found.evidence)
    if result.cause:
        yield Alert("no-verdict", True, result.error, result.location)
