"""For a terminal, in the manner of a compiler."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import click

from dafcheck.audit.examination import Failure
from dafcheck.audit.examples.result import PROBE as EXAMPLE
from dafcheck.audit.examples.result import Standing
from dafcheck.audit.finding import Finding, Level
from dafcheck.audit.judge.methods import Judgement
from dafcheck.audit.reports import examples, summary
from dafcheck.audit.result import AuditResult, Cause, ClaimResult, Skipped, Status
from dafcheck.dafny.location import Location
from dafcheck.storage.files import shown_path
from dafcheck.text import counted, printable, some

WIDTH = 100
MOST_UNCLAIMED = 10
MOST_FAILURES = 3
MOST_WARNINGS = 10
MOST_PLACES = 2
MOST_PROOF_LINES = 12
"""Of a proof about an example, which may have hundreds of hints."""

_COLOURS = {
    **dict.fromkeys((Status.DISPUTED, Status.VERIFY_FAILED, Status.ERROR, Level.DEFECT), "red"),
    **dict.fromkeys((Status.UNCOVERED, Status.DRIFTED, Level.WARNING), "yellow"),
    **dict.fromkeys((Status.UNJUDGED, Status.WAIVED, Status.TRUSTED, Level.NOTE), "cyan"),
    Status.CONFIRMED: "green",
}


class Printer:
    """Prints a report whole, or a file at a time. It remembers what it has said, to say it once."""

    def __init__(self, *, explains: bool, readings: bool = True, colour: bool = False) -> None:
        self._explains, self._readings, self._colour = explains, readings, colour
        self._errors: dict[str, str] = {}
        self._failed: dict[tuple[Failure, ...], str] = {}
        self._definitions: set[str] = set()
        self._quoted: set[object] = set()
        self._shown: set[object] = set()
        self._last_block: Sequence[str] = ()
        self._place_of: Callable[[ClaimResult], Location | None] = lambda _result: None

    def report(self, report: AuditResult) -> str:
        """In an audit, quiet claims come first and the gravest last, next to the summary."""
        order = list(reversed(summary.GRAVEST_FIRST))
        results, self._place_of = list(report.results), report.place_of
        if not report.explains:
            results.sort(key=lambda r: (order.index(r.status), bool(r.new_findings)))
        parts = (self.file(results), *map(self.file, report.skipped), self.footer(report))
        return "\n".join(filter(None, parts))

    def file(self, finished: Sequence[ClaimResult] | Skipped) -> str:
        """Some results, or why a file was skipped. It is empty if there is nothing to say."""
        if not isinstance(finished, Skipped):
            return self._spaced(list(self._block(result)) for result in finished)
        if finished.cause is Cause.INTERRUPTED:
            return ""
        title = click.style(printable(shown_path(finished.file)), bold=True)
        return self._spaced(
            [[title, *self._error("skipped", finished.reason, shown_path(finished.file))]]
        )

    def footer(self, report: AuditResult) -> str:
        """The assumptions, the invariants, Dafny's warnings and the totals."""
        lines = [""] * bool(self._last_block)
        for part in map(list, (_assumptions(report), _chains(report), _dafny_warnings(report))):
            lines += [*part, ""] if part else []
        return self._joined([*lines, *_totals(report)])

    def _spaced(self, blocks: Iterable[Sequence[str]]) -> str:
        lines: list[str] = []
        for block in filter(None, blocks):
            lines += [""] * bool(self._last_block and (block[1:] or self._last_block[1:]))
            lines += block
            self._last_block = block
        return self._joined(lines)

    def _joined(self, lines: Iterable[str]) -> str:
        text = "\n".join(lines)
        return text if self._colour else click.unstyle(text)

    def _block(self, result: ClaimResult) -> Iterator[str]:
        findings = result.new_findings
        if self._explains and self._readings:
            notes = (f for f in result.findings if f.level is Level.NOTE and f.trusted is None)
            findings = [*findings, *notes]
        awaited = result.cause is Cause.AWAITED and result.status is Status.ERROR
        settled = result.status in (Status.CONFIRMED, Status.UNJUDGED) or result.is_excused
        quiet = ((settled and not findings) or awaited) and not _notes(result)
        title = self._title(result, "awaited" if awaited else result.status.value)
        if quiet and not self._explains:
            room = max(WIDTH - len(click.unstyle(title)) - 2, WIDTH // 4)
            yield f"{title}  {_shortened(printable(result.requirement), room)}"
        if quiet and not (self._explains and self._readings):
            return
        location = result.location or self._place_of(result)
        yield f"{title}  {printable(location.shown)}" if location else title
        if not self._explains:
            yield from _labelled("requirement", result.requirement)
        elif self._readings:
            yield from _indented(self._without_repeats(result.reading), "  ")
            yield from [""] * bool(findings or result.failures)
        yield from self._verdict(result)
        first_example = next((f for f in findings if f.probe == EXAMPLE and f.evidence), None)
        repeated = [f for f in findings if not self._readings and _cause(f) in self._shown]
        self._shown.update(map(_cause, findings))
        for finding in (finding for finding in findings if finding not in repeated):
            if finding.probe == EXAMPLE:
                proof = _abridged(finding.evidence) if finding is first_example else ""
                finding = replace(finding, evidence=proof)
            yield from self._finding(finding, result)
        yield from _as_above(repeated)
        for note in _notes(result):
            yield from _labelled("note", note)

    def _title(self, result: ClaimResult, status: str) -> str:
        name = click.style(printable(summary.label(result) or "(no declaration)"), bold=True)
        if self._explains:
            return name
        status += " (in the baseline)" * result.is_excused
        return f"{click.style(status, fg=_COLOURS[result.status], bold=True)}: {name}"

    def _without_repeats(self, reading: str) -> str:
        """The reading without the definitions that an earlier reading has stated."""
        statement, heading, terms = reading.partition(summary.TERMS)
        margin = len(terms) - len(terms.lstrip(" "))
        definitions = re.split(rf"\n(?= {{{margin}}}- )", terms) if terms else []
        new = [definition for definition in definitions if definition not in self._definitions]
        self._definitions.update(new)
        if new and len(new) < len(definitions):
            new.append(f"{' ' * margin}- the other terms are as above")
        return statement + heading * bool(new) + "\n".join(new)

    def _verdict(self, result: ClaimResult) -> Iterator[str]:
        judgement = result.judgement
        if result.drift:
            yield from _labelled("drifted", result.drift.message, "yellow")
        if result.status is Status.TRUSTED:
            yield from _labelled("reason", result.claim.trusted)
        if result.status is Status.WAIVED:
            yield from _labelled("disputed", result.discrepancy)
            yield from _labelled("waived", result.waiver)
        elif result.status is Status.DISPUTED and judgement and not judgement.comparison.match:
            yield from _labelled("it says", judgement.informalization.naturalLanguage)
            comparison = judgement.comparison
            yield from _labelled(f"gap[{comparison.weakeningType}]", comparison.discrepancy, "red")
            if not result.defects:
                yield from _indented(result.code, "    ")
            yield from _counterexample(judgement, result)
        yield from self._failures(result)
        if result.error and not result.failures and result.cause is not Cause.AWAITED:
            yield from self._error("not checked", result.error, result.name)

    def _failures(self, result: ClaimResult) -> Iterator[str]:
        failures = tuple(result.failures)
        if failures and failures in self._failed:
            yield from _labelled("not verified", f"as for {self._failed[failures]}", "red")
            return
        self._failed[failures] = summary.label(result)
        for failure in result.failures[:MOST_FAILURES]:
            yield from _labelled("not verified", summary.failure_text(failure), "red")
            yield from _quote(failure.error.location, failure.quote, result)
            for related, line in failure.related:
                yield from _quote(related.location, line, result, related.message)
        if more := len(result.failures[MOST_FAILURES:]):
            yield f"  ... and {counted(more, 'more error')}"

    def _error(self, label: str, error: str, name: str) -> Iterator[str]:
        first = self._errors.setdefault(error, name)
        opening, _, rest = (error if first == name else f"as for {first}").partition("\n")
        yield from _labelled(label, opening, "red")
        yield from _indented(rest, "    ")

    def _finding(self, finding: Finding, result: ClaimResult) -> Iterator[str]:
        label = f"{finding.level}[{finding.probe}]"
        yield from _labelled(label, finding.message, _COLOURS[finding.level])
        if finding.level is Level.NOTE:
            return
        place = (finding.probe, finding.location, result.claim.code)
        yield from _quote(finding.location, "" if place in self._quoted else finding.quote, result)
        if finding.probe == "trust":
            self._quoted.add(place)
        yield from _code("Dafny proved", finding.evidence)
        yield from _code("stronger contract", finding.repair)


def render(report: AuditResult, *, colour: bool = False) -> str:
    readings = len(report.files) <= 1
    return Printer(explains=report.explains, readings=readings, colour=colour).report(report)


def _cause(finding: Finding) -> object:
    """What two contracts share if they have a finding for one reason, by whatever route."""
    said = "" if finding.probe == "trust" else finding.message
    return finding.level, finding.probe, finding.location, said


def _as_above(findings: Iterable[Finding]) -> Iterator[str]:
    """A line for each kind of these findings, which an earlier contract has shown in full."""
    places: dict[tuple[Level, str], dict[str, None]] = {}
    for finding in findings:
        places.setdefault((finding.level, finding.probe), {})[finding.location.shown] = None
    for (level, probe), shown in places.items():
        said = f"As above, at {some(list(shown), MOST_PLACES)}."
        yield from _labelled(f"{level}[{probe}]", said, _COLOURS[level])


def _notes(result: ClaimResult) -> Sequence[str]:
    """The pre-checks fire on every projection of an invariant, and a confirmation settles them."""
    confirmed = result.status is Status.CONFIRMED
    return [note for note in result.notes if not (confirmed and note in result.prechecks)]


def _counterexample(judgement: Judgement, result: ClaimResult) -> Iterator[str]:
    if not (offered := examples.counterexample_of(judgement)):
        return
    standing, sentence = offered
    is_proved = judgement.standing is Standing.PROVED
    yield from _labelled(f"counter-example, {standing}", sentence, "red" if is_proved else None)
    if is_proved and (checked := judgement.counterexample):
        yield from _quote(checked.location, checked.quote, result)
        yield from _code("Dafny proved", _abridged(checked.evidence))


def _abridged(proof: str) -> str:
    """The beginning of a long proof, which has the values, and its end, which has the claim."""
    lines, half = proof.split("\n"), MOST_PROOF_LINES // 2
    if len(lines) <= MOST_PROOF_LINES + 1:
        return proof
    omitted = f"  // ... {len(lines) - 2 * half} more lines, which --format json has"
    return "\n".join([*lines[:half], omitted, *lines[-half:]])


def _code(label: str, code: str) -> Iterator[str]:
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


def _assumptions(report: AuditResult) -> Iterator[str]:
    if lines := list(summary.assumption_lines(report)):
        yield click.style("Assumptions:", bold=True)
    for line in lines:
        status, _, said = line.partition(": ")
        yield from _labelled(status, said, None if status == "trusted" else "yellow")


def _chains(report: AuditResult) -> Iterator[str]:
    if lines := summary.chain_lines(report):
        yield click.style("Invariants:", bold=True)
    for line in lines:
        yield from _wrapped(line, "  ")


def _dafny_warnings(report: AuditResult) -> Iterator[str]:
    if warnings := summary.dafny_warnings(report):
        yield click.style("Dafny warns:", bold=True)
    for place, said in warnings[:MOST_WARNINGS]:
        yield from _labelled(printable(place), said)
    if more := len(warnings[MOST_WARNINGS:]):
        yield f"  ... and {counted(more, 'more kind')} of warning, which --format json has"


def _totals(report: AuditResult) -> Iterator[str]:
    for remark in report.remarks:
        yield from _wrapped(remark)
    if report.unclaimed:
        named = some([heading.short_name for heading in report.unclaimed], MOST_UNCLAIMED)
        number = counted(len(report.unclaimed), "contract")
        yield from _wrapped(f"{number} that no requirement names: {named}.")
    yield from _wrapped(summary.file_totals(report))
    yield from _wrapped(summary.example_totals(report))
    yield click.style(summary.totals(report), bold=True)
    yield from _wrapped(summary.caveat(report))


def _wrapped(text: str, margin: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=margin,
        subsequent_indent=2 * margin,
        break_long_words=False,
        break_on_hyphens=False,
    )
