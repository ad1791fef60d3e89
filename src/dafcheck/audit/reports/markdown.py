"""claimcheck's Markdown, with a section more for each status that it does not have."""

from collections.abc import Iterator, Sequence

from dafcheck.audit.examples.result import ExampleResult, Shown
from dafcheck.audit.finding import Level
from dafcheck.audit.reports import examples, summary
from dafcheck.audit.result import AuditResult, ClaimResult, Status
from dafcheck.markdown import code, plain, prose, table_row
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


def render(report: AuditResult) -> str:
    return printable("\n".join(_lines(report))).rstrip() + "\n"


def _lines(report: AuditResult) -> Iterator[str]:
    counts = report.counts
    yield from (f"# Audit Report: {plain(report.domain)}", "", "## Summary", "")
    yield f"- **Mappings audited:** {len(report.results)}"
    for status, (label, _) in _SECTIONS.items():
        if counts[status] or status is Status.CONFIRMED:
            yield f"- **{label}:** {counts[status]}"
    totals = (summary.file_totals(report), summary.example_totals(report))
    for said in filter(None, (*totals, summary.caveat(report), *report.remarks)):
        yield from ("", prose(said))
    for status, (_, title) in _SECTIONS.items():
        if counts[status]:
            yield from ("", f"## {title}")
            for result in (result for result in report.results if result.status is status):
                yield from ("", *_entry(result))
    yield from _lists(report)
    if report.unclaimed:
        yield from ("", "## Contracts With No Requirement", "")
        yield from (f"- {code(heading.short_name)}" for heading in report.unclaimed)
    if report.usage.input:
        usage = f"{report.usage.input} input tokens, {report.usage.output} output tokens"
        yield from ("", "---", f"*API usage: {usage}*")


def _lists(report: AuditResult) -> Iterator[str]:
    lists = {
        "Skipped Files": [f"{shown_path(file.file)}: {file.reason}" for file in report.skipped],
        "Assumptions": list(summary.assumption_lines(report)),
        "Invariants": summary.chain_lines(report),
        "Dafny's Warnings": [f"{place}: {said}" for place, said in summary.dafny_warnings(report)],
    }
    for title, items in lists.items():
        if items:
            yield from ("", f"## {title}", "", *(f"- {prose(item)}" for item in items))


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
    return (f"- {name}: {plain(str(fact))}" for name, fact in facts.items() if fact)


def _entry(result: ClaimResult) -> Iterator[str]:
    yield f"**{plain(result.requirement or result.name)}**"
    yield from _about(result)
    if result.claim.names:
        yield f"- Lemma: {', '.join(map(code, result.claim.names))}"
    if result.location:
        yield f"- Location: {code(result.location.shown)}"
    if result.gap:
        yield f"- Discrepancy: {prose(result.discrepancy)}"
        yield f"- Weakening: {result.gap.weakening}"
    if offered := examples.counterexample_of(result.judgement):
        yield f"- Counter-example, {offered[0]}: {prose(offered[1])}"
    if result.waiver:
        yield f"- Waived: {plain(result.waiver)}"
    if result.judgement:
        yield f"- Back-translation: {prose(result.judgement.informalization.naturalLanguage)}"
    yield from (f"- Note: {prose(note)}" for note in result.notes)
    if result.error and not result.failures and "\n" not in result.error:
        yield f"- Error: {prose(result.error)}"
    elif result.error:
        yield fenced(result.error)
    if result.code:
        yield fenced(result.code, "dafny")
    if result.reading and not result.judgement:
        yield fenced(result.reading, "text")
    if result.judgement and (checked := result.judgement.counterexample) and checked.evidence:
        yield from ("", "Dafny's proof about the counter-example:")
        yield fenced(checked.evidence, "dafny")
    yield from _examples(result.examples)
    yield from _findings(result)


def _findings(result: ClaimResult) -> Iterator[str]:
    for finding in (found for found in result.findings if found.level is not Level.NOTE):
        at = code(str(finding.location.line) if result.claim.code else finding.location.shown)
        yield from ("", f"{finding.level.capitalize()} at {at}: {prose(finding.message)}")
        if finding.evidence:
            yield fenced(finding.evidence, "dafny")
        if finding.repair:
            yield from ("A stronger contract that Dafny proved:", fenced(finding.repair, "dafny"))


def _examples(results: Sequence[ExampleResult]) -> Iterator[str]:
    def values(shown: Shown) -> str:
        return ", ".join(code(f"{name} = {value}") for name, value in shown)

    def cell(parts: examples.Cell) -> str:
        return "; ".join(f"{words} {values(shown)}".strip() for words, shown in parts)

    if results:
        yield from ("", "| Example | Given | The example | The contract |", "|---|---|---|---|")
    for result in results:
        row, draft = examples.Row.of(result), " (draft)" * result.example.draft
        cells = (row.verdict + draft, values(row.given), cell(row.example), cell(row.contract))
        yield table_row(cells)
