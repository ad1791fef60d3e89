"""The sentences that every report for people has."""

from dafcheck.audit.examination import Failure
from dafcheck.audit.finding import Finding, Level
from dafcheck.audit.result import AuditResult, Cause, ClaimResult, Status
from dafcheck.text import counted

GRAVEST_FIRST = (
    Status.ERROR,
    Status.VERIFY_FAILED,
    Status.DISPUTED,
    Status.UNCOVERED,
    Status.WAIVED,
    Status.UNJUDGED,
    Status.CONFIRMED,
)


def open_findings(result: ClaimResult) -> list[Finding]:
    """Those to act on. Once a model has weighed a warning and confirmed the claim, it is noise."""
    if result.status is Status.WAIVED or result.cause is Cause.AWAITED:
        return result.defects if result.status is Status.DISPUTED else []
    found = [finding for finding in result.findings if finding.level is not Level.NOTE]
    settled = result.status is Status.CONFIRMED
    return [finding for finding in found if finding.probe == "trust" or not settled]


def failure_text(failure: Failure, arrow: str = "->") -> str:
    """Dafny's message, and the way to the declaration that fails if that is not the claim's."""
    route = f" (through {f' {arrow} '.join(failure.route)})" if failure.route[1:] else ""
    return failure.error.message + route


def totals(report: AuditResult) -> str:
    counts, total = report.counts, len(report.results)
    warned = sum(result.warned for result in report.results)
    if not report.explains:
        parts = [f"{counts[status]} {status}" for status in GRAVEST_FIRST if counts[status]]
        warnings = f" ({warned} of the unjudged with warnings)" if warned else ""
        return f"{counted(total, 'claim')}: {', '.join(parts)}{warnings}."
    kinds = {
        "with an error": counts[Status.ERROR],
        "not verified": counts[Status.VERIFY_FAILED],
        "with a defect": counts[Status.DISPUTED],
        "with a warning": warned,
        "with no finding": counts[Status.UNJUDGED] - warned,
    }
    parts = [f"{number} {kind}" for kind, number in kinds.items() if number]
    nothing = "nothing in this file has a `requires` or an `ensures`"
    return f"{counted(total, 'contract')}: {', '.join(parts) or nothing}."


def caveat(report: AuditResult) -> str:
    """What was not checked, if anything."""
    unprobed = any(result.examinations and not result.probed for result in report.results)
    skipped = "No probes were run, so assumptions and empty contracts were not looked for."
    return " ".join(filter(None, (_not_compared(report), skipped if unprobed else "")))


def _not_compared(report: AuditResult) -> str:
    if report.explains:
        return ""
    if awaited := sum(result.cause is Cause.AWAITED for result in report.results):
        advice = "Answer each request file, and run this again."
        return f"A model's reply is awaited for {counted(awaited, 'claim')}. {advice}"
    if not report.compared:
        return "No model compared the English with the Dafny, so no claim is confirmed."
    if unjudged := report.counts[Status.UNJUDGED]:
        return f"No model compared the English of {counted(unjudged, 'claim')}: no reply is stored."
    return ""
