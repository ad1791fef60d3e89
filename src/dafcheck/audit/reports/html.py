"""One page for someone who owns the requirements and may not read Dafny. It has no script."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from dafcheck.audit.alerts import alerts_of
from dafcheck.audit.reports import examples, summary
from dafcheck.audit.result import AuditResult, ClaimResult, Status
from dafcheck.storage.files import shown_path
from dafcheck.text import counted, printable, without_ci_commands

_SPAN = re.compile(r"`([^`\n]+)`")
_KEYWORD = re.compile(
    r"\b(lemma|method|function|predicate|constructor|requires|ensures|modifies|reads|returns"
    r"|datatype|const|class|type|forall|exists|var|assert|if|then|else|match|case)\b"
)


@dataclass(frozen=True)
class Group:
    """Claims that the filter shows together."""

    key: str
    label: str
    meaning: str


@dataclass(frozen=True)
class Row:
    """What a result's one line shows, and what the filters choose it by."""

    result: ClaimResult
    file: str
    line: int
    rules: list[str]
    """What is wrong with it, gravest first, leaving out what the baseline has."""
    gist: str
    """The first of those, in a sentence."""


@dataclass(frozen=True)
class Choice:
    """One option of a filter."""

    number: int
    total: int
    needing_attention: int


_KNOWN = Group("known", "In the baseline", "Its findings were there before.")
_AUDITED = (
    Group("error", "Error", "It could not be checked."),
    Group("verify-failed", "Not verified", "Dafny does not accept the proof."),
    Group("disputed", "Disputed", "The proof does not back the requirement."),
    Group("drifted", "Drifted", "Its source no longer says this."),
    Group("uncovered", "Uncovered", "Nothing is said to prove it yet."),
    Group("warned", "Warning", "It looks weak. The English decides."),
    Group("waived", "Waived", "Disputed, and accepted for a reason."),
    _KNOWN,
    Group("trusted", "Trusted", "It is not stated in Dafny, for a reason."),
    Group("unjudged", "Unjudged", "No defect was found. The English was not compared."),
    Group("confirmed", "Confirmed", "Proved, and a model found that it matches."),
)
_EXPLAINED = (
    *_AUDITED[:2],
    Group("disputed", "Defect", "It is wrong whatever was meant."),
    Group("warned", "Warning", "It may say less than was meant."),
    _KNOWN,
    Group("unjudged", "No finding", "No probe found a flaw."),
)


def render(report: AuditResult) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(prose=_prose, dafny=_dafny, outline=_outline, counted=counted)
    groups = _grouped(report, _EXPLAINED if report.explains else _AUDITED)
    rows = [row for _, members in groups for row in members]
    folder = resources.files(__package__)
    page = environment.from_string(folder.joinpath("page.html").read_text("utf-8")).render(
        report=report,
        groups=groups,
        files=_choices(rows, lambda row: [row.file]),
        rules=_choices(rows, lambda row: row.rules),
        summary=summary,
        examples=examples,
        shown_path=shown_path,
        headline=_headline(report),
        caveat=summary.caveat(report),
        style=Markup(folder.joinpath("page.css").read_text("utf-8")),
    )
    return without_ci_commands(printable(page), markup=True)


def _grouped(report: AuditResult, groups: Sequence[Group]) -> list[tuple[Group, list[Row]]]:
    """The gravest group comes first. Within one, results keep their order."""
    members: dict[str, list[Row]] = {group.key: [] for group in groups}
    for result in report.results:
        row = _row(result, report)
        key = "warned" if result.warned else result.status.value
        members["known" if result.known and not row.rules else key].append(row)
    return [(group, members[group.key]) for group in groups if members[group.key]]


def _row(result: ClaimResult, report: AuditResult) -> Row:
    alerts = [alert for alert in alerts_of(result) if alert.key not in result.known]
    rules = list(dict.fromkeys(alert.rule for alert in alerts))
    gist = alerts[0].message.partition("\n")[0] if alerts else ""
    place = result.location or report.place_of(result)
    file, line = (shown_path(place.file), place.line) if place else ("", 0)
    return Row(result, file, line, rules, gist)


def _choices(rows: Sequence[Row], values_of: Callable[[Row], list[str]]) -> dict[str, Choice]:
    """A filter's options. The one under which most results need attention comes first."""
    totals = Counter(value for row in rows for value in values_of(row) if value)
    needing = Counter(value for row in rows if row.rules for value in values_of(row))
    ordered = sorted(totals, key=lambda value: (-needing[value], value))
    return {value: Choice(n, totals[value], needing[value]) for n, value in enumerate(ordered)}


def _headline(report: AuditResult) -> str:
    if report.explains:
        return summary.totals(report)
    counts, total = report.counts, counted(len(report.results), "claim")
    if wrong := sum(r.status is Status.ERROR or r.fails(report.fail_on) for r in report.results):
        return f"{wrong:,} of {total} {'needs' if wrong == 1 else 'need'} attention."
    if counts[Status.CONFIRMED] == len(report.results):
        return f"{total}, all confirmed."
    return summary.totals(report)


def _marked(pattern: re.Pattern[str], tag: str, text: str) -> Markup:
    """Split first and escaped piece by piece, so that the only markup is ours."""
    wrapped = Markup(f"<{tag}>{{}}</{tag}>")
    parts = enumerate(pattern.split(text))
    return Markup().join(wrapped.format(part) if n % 2 else part for n, part in parts)


def _prose(text: str) -> Markup:
    return _marked(_SPAN, "code", text)


def _dafny(text: str) -> Markup:
    return _lines(text, _KEYWORD, "b")


def _outline(text: str) -> Markup:
    return _lines(text, _SPAN, "code")


def _lines(text: str, pattern: re.Pattern[str], tag: str) -> Markup:
    """Indentation carries the meaning, so a line that wraps must keep it."""
    span = Markup('<span class="line" style="--in:{}">{}\n</span>')
    return Markup().join(
        span.format(len(line) - len(line.lstrip(" ")), _marked(pattern, tag, line))
        for line in text.split("\n")
    )
