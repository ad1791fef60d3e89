"""The sentences that every report for people has."""

from collections import Counter
from collections.abc import Iterator

from dafcheck.audit.examination import Failure
from dafcheck.audit.finding import Level
from dafcheck.audit.reports import examples
from dafcheck.audit.result import AuditResult, Cause, ClaimResult, Reliance, Status
from dafcheck.dafny.verification import BatchOutcome
from dafcheck.text import counted, listed, some

GRAVEST_FIRST = (
    Status.ERROR,
    Status.VERIFY_FAILED,
    Status.DISPUTED,
    Status.DRIFTED,
    Status.UNCOVERED,
    Status.WAIVED,
    Status.TRUSTED,
    Status.UNJUDGED,
    Status.CONFIRMED,
)
MOST_RESTING = 5
TERMS = "\n\nWhere:\n"
"""In a literal reading, this stands between the statement and its definitions."""

_HIGHER_LIMITS = {
    BatchOutcome.TIMED_OUT: "--verification-time-limit=600",
    BatchOutcome.EXHAUSTED: "--resource-limit=1000000000",
}
_SKIPS = {
    Cause.INPUT: "of an error in the input",
    Cause.FAULT: "Dafny failed",
    Cause.INTERRUPTED: "the run was interrupted",
}


def label(result: ClaimResult) -> str:
    """A claim's id, its declarations and its clause, on one line."""
    claim = result.claim
    clause = f"(ensures {claim.clause})" if claim.clause and claim.names else ""
    return " ".join(f"{f'[{claim.id}]' if claim.id else ''} {result.name} {clause}".split())


def failure_text(failure: Failure, arrow: str = "->") -> str:
    """Dafny's message, the way to the declaration that fails, and what to do about a limit."""
    route = f" (through {f' {arrow} '.join(failure.route)})" if failure.route[1:] else ""
    advice = ""
    if flag := _HIGHER_LIMITS.get(failure.outcome):
        advice = (
            f". That does not show it to be false. Lift the limit with --dafny-option={flag}, "
            "or in the declaration's own attribute if it has one, or skip proofs with --no-verify"
        )
    return failure.error.message + route + advice


def assumption_text(reliance: Reliance) -> str:
    """What is assumed, as `axiom in M.Lemma`."""
    finding = reliance.finding
    return (
        f"{finding.kind or 'assumption'} in `{finding.holder}`" if finding.holder else "assumption"
    )


def resting_text(reliance: Reliance) -> str:
    """A sentence that says which claims rest on an assumption."""
    names = list(dict.fromkeys(result.name for result in reliance.results))
    return f"{some(names, MOST_RESTING)} {'rest' if names[1:] else 'rests'} on it."


def assumption_lines(report: AuditResult) -> Iterator[str]:
    """Each assumption in a line of plain text."""
    for reliance in report.assumptions:
        finding = reliance.finding
        place = reliance.results[0].place(finding.location)
        status = "not trusted" if finding.trusted is None else "trusted"
        reason = f" Reason: {finding.trusted}" if finding.trusted else ""
        yield f"{status}: {assumption_text(reliance)} at {place}. {resting_text(reliance)}{reason}"


def chain_lines(report: AuditResult) -> list[str]:
    """Each sound chain of an invariant once, after the claims that assume it.

    `explain` has no claims, and shows such a note with its contract's reading.
    """
    assuming: dict[str, dict[str, None]] = {}
    for result in () if report.explains else report.results:
        for finding in result.findings:
            if finding.probe == "invariant-chain" and finding.level is Level.NOTE:
                assuming.setdefault(finding.message, {})[result.claim.id or result.name] = None
    return [f"{some(list(names), MOST_RESTING)}: {chain}" for chain, names in assuming.items()]


def dafny_warnings(report: AuditResult) -> list[tuple[str, str]]:
    """Each message of Dafny's warnings once, after its first place and the number of the rest."""
    places: dict[str, list[str]] = {}
    for warning in report.warnings:
        places.setdefault(warning.message, []).append(warning.location.shown)
    return [(some(shown, 1), message) for message, shown in places.items()]


def file_totals(report: AuditResult) -> str:
    """How many files `explain` read and why it skipped the rest, if it was given several."""
    if len(report.files) < 2 and not report.skipped:
        return ""
    causes = Counter(file.cause for file in report.skipped)
    parts = [f"{len(report.files) - len(report.skipped):,} read"]
    parts += [
        f"{causes[cause]:,} skipped because {why}" for cause, why in _SKIPS.items() if causes[cause]
    ]
    return f"{counted(len(report.files), 'file')}: {', '.join(parts)}."


def example_totals(report: AuditResult) -> str:
    return examples.totals(example for result in report.results for example in result.examples)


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
    where = "that was read" if report.files[1:] or report.skipped else "in this file"
    nothing = f"nothing {where} has a `requires` or an `ensures`"
    return f"{counted(total, 'contract')}: {', '.join(parts) or nothing}."


def caveat(report: AuditResult) -> str:
    """What was not checked, if anything."""
    unprobed = any(result.examinations and not result.probed for result in report.results)
    skipped = "No probes were run, so assumptions and empty contracts were not looked for."
    sentences = (_not_compared(report), _not_verified(report), skipped if unprobed else "")
    return " ".join(filter(None, (*sentences, *_set_aside(report))))


def _not_verified(report: AuditResult) -> str:
    options = sorted({result.unverified for result in report.results} - {""})
    if not options:
        return ""
    unchecked = sum(bool(result.unverified) for result in report.results)
    some_were = any(result.examinations and not result.unverified for result in report.results)
    whose = f" of {unchecked:,}" if some_were else ""
    said = f"The proofs{whose} were not checked, because of {listed(options)}."
    return said if report.explains or not report.compared else f"{said} So they are not confirmed."


def _set_aside(report: AuditResult) -> Iterator[str]:
    if known := sum(len(result.known) for result in report.results):
        yield f"The baseline excuses {counted(known, 'finding')}."
    if ignored := sum(len(result.ignored) for result in report.results):
        yield f"Comments silence {counted(ignored, 'warning')}."


def _not_compared(report: AuditResult) -> str:
    if report.explains:
        return ""
    if awaited := sum(result.cause is Cause.AWAITED for result in report.results):
        advice = "Answer each request file, and run this again."
        return f"A model's reply is awaited for {counted(awaited, 'claim')}. {advice}"
    if not report.compared:
        return "No model compared the English with the Dafny, so no claim is confirmed."
    if unjudged := sum(r.status is Status.UNJUDGED and not r.judgement for r in report.results):
        return f"No model compared the English of {counted(unjudged, 'claim')}: no reply is stored."
    return ""
