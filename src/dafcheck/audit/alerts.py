"""What is wrong with a claim, as a flat list for a baseline and for CI systems."""

from collections.abc import Iterator
from dataclasses import dataclass

from dafcheck.audit.examples.result import ExampleResult
from dafcheck.audit.finding import Level
from dafcheck.audit.judge.methods import Judgement
from dafcheck.audit.reports import examples, summary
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
    example: ExampleResult | None = None
    """The example or counter-example that shows it."""
    remark: str = ""
    """What became of a model's counter-example."""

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
    if result.status is Status.DISPUTED and result.judgement:
        yield from _mismatch(result, result.judgement)
    shown_by = {example.finding: example for example in result.examples}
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
            shown_by.get(found),
        )
    if result.cause:
        yield Alert("no-verdict", True, result.error, result.location)


def _mismatch(result: ClaimResult, judgement: Judgement) -> Iterator[Alert]:
    checked, offered = judgement.counterexample, examples.counterexample_of(judgement)
    if not judgement.comparison.match:
        yield Alert(
            "mismatch",
            True,
            judgement.comparison.discrepancy,
            result.location,
            evidence=checked.evidence if checked else "",
            subject=fingerprint(result),
            example=checked,
            remark="Counter-example, {}: {}".format(*offered) if offered else "",
        )
