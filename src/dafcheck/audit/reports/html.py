"""One page for someone who owns the requirements and may not read Dafny. It has no script."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from dafcheck.audit.reports import summary
from dafcheck.audit.result import AuditResult, ClaimResult, Status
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


_AUDITED = (
    Group("error", "Error", "It could not be checked."),
    Group("verify-failed", "Not verified", "Dafny does not accept the proof."),
    Group("disputed", "Disputed", "The proof does not back the requirement."),
    Group("uncovered", "Uncovered", "Nothing is said to prove it yet."),
    Group("warned", "Unjudged, with a warning", "It looks weak. The English decides."),
    Group("waived", "Waived", "Disputed, and accepted for a reason."),
    Group("unjudged", "Unjudged", "No defect was found. The English was not compared."),
    Group("confirmed", "Confirmed", "Proved, and a model found that it matches."),
)
_EXPLAINED = (
    *_AUDITED[:2],
    Group("disputed", "Defect", "It is wrong whatever was meant."),
    Group("warned", "Warning", "It may say less than was meant."),
    Group("unjudged", "No finding", "No probe found a flaw."),
)


def render(report: AuditResult) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(prose=_prose, dafny=_dafny, outline=_outline, counted=counted)
    folder = resources.files(__package__)
    page = environment.from_string(folder.joinpath("page.html").read_text("utf-8")).render(
        report=report,
        groups=_grouped(report.results, _EXPLAINED if report.explains else _AUDITED),
        headline=_headline(report),
        caveat=summary.caveat(report),
        failure_text=summary.failure_text,
        style=Markup(folder.joinpath("page.css").read_text("utf-8")),
    )
    return without_ci_commands(printable(page), markup=True)


def _grouped(
    results: Sequence[ClaimResult], groups: Sequence[Group]
) -> list[tuple[Group, list[ClaimResult]]]:
    members: dict[str, list[ClaimResult]] = {group.key: [] for group in groups}
    for result in results:
        members["warned" if result.warned else result.status.value].append(result)
    return [(group, members[group.key]) for group in groups if members[group.key]]


def _headline(report: AuditResult) -> str:
    if report.explains:
        return summary.totals(report)
    counts, total = report.counts, counted(len(report.results), "claim")
    settled = counts[Status.CONFIRMED] + counts[Status.UNJUDGED] + counts[Status.WAIVED]
    if wrong := len(report.results) - settled:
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
