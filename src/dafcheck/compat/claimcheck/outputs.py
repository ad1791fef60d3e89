"""An audit's report as claimcheck's callers expect it."""

import json
from dataclasses import dataclass
from typing import Any

import click

from dafcheck.audit.judge.asking import Unanswered
from dafcheck.audit.report import Report
from dafcheck.audit.reports import summary
from dafcheck.audit.result import Cause
from dafcheck.cli import options
from dafcheck.errors import Fault


@dataclass(frozen=True)
class JsonShape:
    keys: tuple[str, ...]
    without: tuple[str, ...] = ()
    """Fields that its results do not have."""


SINGLE = JsonShape(("domain", "timestamp", "results", "tokenUsage"))
MULTI = JsonShape(("domain", "results"))
STDIN = JsonShape(("results", "tokenUsage"), without=("index", "expected"))


def show(report: Report, shape: JsonShape | None) -> None:
    """With no shape, as Markdown. What was finished is written even if the run then fails."""
    text = json.dumps(_data(report, shape), indent=2) if shape else report.render("markdown")
    options.emit(text, None)
    click.echo(summary.totals(report) if report.results else "There are no claims.", err=True)
    if reason := _failure(report):
        raise Fault(reason)


def _data(report: Report, shape: JsonShape) -> dict[str, Any]:
    data = report.to_dict()
    for result in data["results"]:
        for name in shape.without:
            del result[name]
    return {key: data[key] for key in shape.keys}


def _failure(report: Report) -> str | None:
    """A run has completed unless replies are awaited, or a fault left it with no comparison."""
    compared = report.compared
    for result in report.results:
        kind = result.ruling.kind if isinstance(result.ruling, Unanswered) else None
        broken = result.cause is Cause.FAULT and kind is not Unanswered.Kind.UNUSABLE_REPLY
        if result.cause is Cause.AWAITED or (broken and not compared):
            return result.error
    return None
