"""The sentences that every report for people has."""

from dafcheck.audit.finding import Level
from dafcheck.audit.result import Cause, Report, Status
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


def totals(report: Report) -> str:
    counts, total = report.counts, len(report.results)
    warned = sum(
        any(finding.level is Level.WARNING for finding in each.findings)
        for each in report.results
        if each.status is Status.UNJUDGED
    )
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


def caveat(report: Report) -> str:
    """What was not checked, if anything."""
    if report.explains:
        return ""
    if awaited := sum(each.cause is Cause.AWAITED for each in report.results):
        advice = "Answer each request file, and run this again."
        return f"A model's reply is awaited for {counted(awaited, 'claim')}. {advice}"
    if not report.compared:
        return "No model compared the English with the Dafny, so no claim is confirmed."
    if unjudged := report.counts[Status.UNJUDGED]:
        return f"No model compared the English of {counted(unjudged, 'claim')}: no reply is stored."
    return ""
