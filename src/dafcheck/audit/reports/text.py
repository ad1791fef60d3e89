"""For a terminal, in the manner of a compiler."""

import textwrap
from collections.abc import Iterator, Sequence

import click

from dafcheck.audit.finding import Finding, Level
from dafcheck.audit.reports import summary
from dafcheck.audit.result import AuditResult, Cause, ClaimResult, Status
from dafcheck.dafny.location import Location
from dafcheck.text import counted, listed, printable

WIDTH = 100
MOST_UNCLAIMED = 10
MOST_FAILURES = 3

_COLOURS = {
    **dict.fromkeys((Status.DISPUTED, Status.VERIFY_FAILED, Status.ERROR, Level.DEFECT), "red"),
    **dict.fromkeys((Status.UNCOVERED, Level.WARNING), "yellow"),
    **dict.fromkeys((Status.UNJUDGED, Status.WAIVED, Level.NOTE), "cyan"),
    Status.CONFIRMED: "green",
}


def render(report: AuditResult, *, colour: bool = False) -> str:
    """Quiet claims come first and the gravest last, next to the summary."""
    order = list(reversed(summary.GRAVEST_FIRST))
    results = list(report.results)
    if not report.explains:
        results.sort(key=lambda result: (order.index(result.status), bool(_shown(result, report))))
    seen: dict[str, str] = {}
    blocks = [list(_block(result, report, seen)) for result in results]
    lines: list[str] = []
    for block, previous in zip(blocks, [[], *blocks], strict=False):
        lines += [""] * bool(previous and (block[1:] or previous[1:])) + block
    lines += [""] * bool(lines) + list(_footer(report))
    text = "\n".join(lines)
    return text if colour else click.unstyle(text)


def _shown(result: ClaimResult, report: AuditResult) -> list[Finding]:
    return result.findings if report.explains else summary.open_findings(result)


def _block(result: ClaimResult, report: AuditResult, seen: dict[str, str]) -> Iterator[str]:
    findings = _shown(result, report)
    awaited = result.cause is Cause.AWAITED and result.status is Status.ERROR
    quiet = result.status in (Status.CONFIRMED, Status.UNJUDGED) and not findings
    title = _title(result, report, "awaited" if awaited else result.status.value)
    if (quiet or awaited) and not report.explains and not _notes(result):
        room = max(WIDTH - len(click.unstyle(title)) - 2, WIDTH // 4)
        yield f"{title}  {_shortened(printable(result.requirement), room)}"
        return
    location = result.location or report.place_of(result)
    yield f"{title}  {printable(location.shown)}" if location else title
    if report.explains:
        yield from _indented(result.reading, "  ")
        yield from [""] * bool(findings or result.failures)
    else:
        yield from _labelled("requirement", result.requirement)
    yield from _verdict(result, seen)
    for finding in findings:
        yield from _finding(finding, result)
    for note in _notes(result):
        yield from _labelled("note", note)


def _title(result: ClaimResult, report: AuditResult, status: str) -> str:
    name = click.style(printable(" ".join(result.name.split()) or "(no declaration)"), bold=True)
    if report.explains:
        return name
    return f"{click.style(status, fg=_COLOURS[result.status], bold=True)}: {name}"


def _notes(result: ClaimResult) -> Sequence[str]:
    """The pre-checks fire on every projection of an invariant, and a confirmation settles them."""
    confirmed = result.status is Status.CONFIRMED
    return [note for note in result.notes if not (confirmed and note in result.prechecks)]


def _verdict(result: ClaimResult, seen: dict[str, str]) -> Iterator[str]:
    judgement = result.judgement
    if result.status is Status.WAIVED:
        yield from _labelled("disputed", result.discrepancy)
        yield from _labelled("waived", result.waiver)
    elif result.status is Status.DISPUTED and judgement and not judgement.comparison.match:
        yield from _labelled("it says", judgement.informalization.naturalLanguage)
        comparison = judgement.comparison
        yield from _labelled(f"gap[{comparison.weakeningType}]", comparison.discrepancy, "red")
        if not result.defects:
            yield from _indented(result.code, "    ")
    for failure in result.failures[:MOST_FAILURES]:
        yield from _labelled("not verified", summary.failure_text(failure), "red")
        yield from _quote(failure.error.location, failure.quote, result)
        for related, line in failure.related:
            yield from _quote(related.location, line, result, related.message)
    if more := len(result.failures[MOST_FAILURES:]):
        yield f"  ... and {counted(more, 'more error')}"
    if result.error and not result.failures and result.cause is not Cause.AWAITED:
        first = seen.setdefault(result.error, result.name)
        said = result.error if first == result.name else f"as for {first}"
        opening, _, rest = said.partition("\n")
        yield from _labelled("not checked", opening, "red")
        yield from _indented(rest, "    ")


def _finding(finding: Finding, result: ClaimResult) -> Iterator[str]:
    label = f"{finding.level}[{finding.probe}]"
    yield from _labelled(label, finding.message, _COLOURS[finding.level])
    if finding.level is Level.NOTE:
        return
    yield from _quote(finding.location, finding.quote, result)
    for label, code in (("Dafny proved", finding.evidence), ("stronger contract", finding.repair)):
        if code:
            yield f"    {label}:"
            yield from (click.style(line, dim=True) for line in _indented(code, "      "))


def _quote(location: Location, line: str, result: ClaimResult, about: str = "") -> Iterator[str]:
    yield printable(f"    --> {result.place(location)}" + (f": {about}" if about else ""))
    if line.strip():
        yield f"    {location.line} | {printable(line.strip()[: 2 * WIDTH])}"


def _labelled(label: str, text: str, colour: str | None = None) -> Iterator[str]:
    lead = f"  {label}: "
    lines = textwrap.wrap(
        printable(" ".join(text.split())),
        WIDTH,
        initial_indent=lead,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    ) or [lead]
    yield f"  {click.style(label, fg=colour, bold=bool(colour))}: {lines[0][len(lead) :]}"
    yield from lines[1:]


def _indented(text: str, margin: str) -> list[str]:
    return [(margin + line).rstrip() for line in printable(text).split("\n")] if text else []


def _shortened(text: str, room: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= room else line[: room - 3].rstrip() + "..."


def _footer(report: AuditResult) -> Iterator[str]:
    if report.unclaimed:
        names = [heading.short_name for heading in report.unclaimed[:MOST_UNCLAIMED]]
        more = len(report.unclaimed) - len(names)
        named = listed([*names, *([f"{more} more"] if more else [])])
        said = f"{counted(len(report.unclaimed), 'contract')} that no requirement names: {named}."
        yield from textwrap.wrap(printable(said), WIDTH)
    yield click.style(summary.totals(report), bold=True)
    if caveat := summary.caveat(report):
        yield from textwrap.wrap(caveat, WIDTH)
