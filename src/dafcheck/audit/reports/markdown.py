"""claimcheck's Markdown, with a section more for each status that it does not have."""

import re
from collections.abc import Iterator

from dafcheck.audit.finding import Level
from dafcheck.audit.reports import summary
from dafcheck.audit.result import AuditResult, ClaimResult, Status
from dafcheck.storage.files import shown_path
from dafcheck.text import fenced, printable

_SECTIONS = {
    Status.CONFIRMED: ("Confirmed", "Confirmed Mappings"),
    Status.DISPUTED: ("Disputed", "Disputed Mappings"),
    Status.VERIFY_FAILED: ("Verification failed", "Verification Failures"),
    Status.ERROR: ("Errors", "Errors"),
    Status.UNCOVERED: ("Uncovered", "Uncovered Requirements"),
    Status.DRIFTED: ("Drifted", "Drifted Requirements"),
    Status.TRUSTED: ("Trusted", "Trusted Requirements"),
    Status.WAIVED: ("Waived", "Waived Mappings"),
    Status.UNJUDGED: ("Unjudged", "Unjudged Mappings"),
}
_ACTIVE = re.compile(r"[\\`*_\[\]<>&~|$@#]")
_SPAN = re.compile(r"(`[^`]+`)")


def render(report: AuditResult) -> str:
    return printable("\n".join(_lines(report))).rstrip() + "\n"


def _lines(report: AuditResult) -> Iterator[str]:
    counts = report.counts
    yield from (f"# Audit Report: {_text(report.domain)}", "", "## Summary", "")
    yield f"- **Mappings audited:** {len(report.results)}"
    for status, (label, _) in _SECTIONS.items():
        if counts[status] or status is Status.CONFIRMED:
            yield f"- **{label}:** {counts[status]}"
    for said in filter(
        None, (summary.file_totals(report), summary.caveat(report), *report.remarks)
    ):
        yield from ("", _prose(said))
    for status, (_, title) in _SECTIONS.items():
        if counts[status]:
            yield from ("", f"## {title}")
            for result in (result for result in report.results if result.status is status):
                yield from ("", *_entry(result))
    yield from _lists(report)
    if report.unclaimed:
        yield from ("", "## Contracts With No Requirement", "")
        yield from (f"- {_code(heading.short_name)}" for heading in report.unclaimed)
    if report.usage.input:
        usage = f"{report.usage.input} input tokens, {report.usage.output} output tokens"
        yield from ("", "---", f"*API usage: {usage}*")


def _lists(report: AuditResult) -> Iterator[str]:
    lists = {
        "Skipped Files": [f"{shown_path(file.file)}: {file.reason}" for file in report.skipped],
        "Assumptions": list(summary.assumption_lines(report)),
        "Dafny's Warnings": [f"{place}: {said}" for place, said in summary.dafny_warnings(report)],
    }
    for title, items in lists.items():
        if items:
            yield from ("", f"## {title}", "", *(f"- {_prose(item)}" for item in items))


def _about(result: ClaimResult) -> Iterator[str]:
    claim = result.claim
    facts = {
        "Id": claim.id,
        "Clause": claim.clause and f"ensures {claim.clause}",
        "Source": claim.source and f"{shown_path(str(claim.source.file))}, {claim.source.id}",
        "Drifted": result.drift and result.drift.message,
        "Trusted": claim.trusted,
        "Baseline": result.is_excused and "it has these findings already",
    }
    return (f"- {name}: {_text(str(fact))}" for name, fact in facts.items() if fact)


def _entry(result: ClaimResult) -> Iterator[str]:
    yield f"**{_text(result.requirement or result.name)}**"
    yield from _about(result)
    if result.claim.names:
        yield f"- Lemma: {', '.join(map(_code, result.claim.names))}"
    if result.location:
        yield f"- Location: {_code(result.location.shown)}"
    if result.gap:
        yield f"- Discrepancy: {_prose(result.discrepancy)}"
        yield f"- Weakening: {result.gap.weakening}"
    if result.waiver:
        yield f"- Waived: {_text(result.waiver)}"
    if result.judgement:
        yield f"- Back-translation: {_prose(result.judgement.informalization.naturalLanguage)}"
    yield from (f"- Note: {_prose(note)}" for note in result.notes)
    if result.error and not result.failures and "\n" not in result.error:
        yield f"- Error: {_prose(result.error)}"
    elif result.error:
        yield fenced(result.error)
    if result.code:
        yield fenced(result.code, "dafny")
    if result.reading and not result.judgement:
        yield fenced(result.reading, "text")
    yield from _findings(result)


def _findings(result: ClaimResult) -> Iterator[str]:
    for finding in (found for found in result.findings if found.level is not Level.NOTE):
        at = _code(str(finding.location.line) if result.claim.code else finding.location.shown)
        yield from ("", f"{finding.level.capitalize()} at {at}: {_prose(finding.message)}")
        if finding.evidence:
            yield fenced(finding.evidence, "dafny")
        if finding.repair:
            yield from ("A stronger contract that Dafny proved:", fenced(finding.repair, "dafny"))


def _text(text: str) -> str:
    """On one line, with nothing in it that Markdown or HTML would act on."""
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))


def _prose(text: str) -> str:
    """The same, but that code in backquotes stays code."""
    parts = _SPAN.split(" ".join(text.split()))
    if "``" in text:
        return _text(text)
    return "".join(part if n % 2 else _ACTIVE.sub(r"\\\g<0>", part) for n, part in enumerate(parts))


def _code(text: str) -> str:
    return _text(text) if "`" in text else f"`{' '.join(text.split())}`"
