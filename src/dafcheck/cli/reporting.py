"""Showing an audit's report, and what it means for the exit code."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dafcheck.audit.reports import FORMATS
from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.text import counted, printable

if TYPE_CHECKING:
    from dafcheck.audit.report import Report

form = click.option(
    "--format", "form", type=click.Choice(FORMATS), default="text", show_default=True
)


def has_colour(output: Path | None) -> bool:
    return not output and sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def show(report: "Report", form: str, output: Path | None, text: str = "") -> None:
    """Writes the report, and says why any claim has no verdict. `text` is the report, if ready."""
    from dafcheck.audit.reports import summary
    from dafcheck.audit.reports.text import render
    from dafcheck.audit.result import Cause

    options.refuse_to_overwrite(output, report.files_read)
    if form == "text":
        options.emit(text or render(report, colour=has_colour(output)), output, form)
    else:
        options.emit(report.render(form), output)
    if report.skipped and (form != "text" or output or not sys.stdout.isatty()):
        click.echo(f"dafcheck: {summary.file_totals(report)}", err=True)
    # The report may be on its way to a file or a program, and an exit code needs its reason.
    firsts = {result.error: result for result in reversed(report.results) if result.cause}
    for result in sorted(firsts.values(), key=lambda result: result.index):
        if result.cause is Cause.AWAITED or form != "text" or output or not sys.stdout.isatty():
            written = report.place_of(result) if result.cause is Cause.INPUT else None
            place = f"{written.shown}: " if written else ""
            click.echo(printable(f"dafcheck: {place}{result.error}"), err=True)


def conclude(report: "Report", *, exit_zero: bool, write_baseline: Path | None = None) -> Exit:
    """The exit code, after writing a baseline if one was asked for."""
    from dafcheck.audit import baseline
    from dafcheck.audit.result import Cause

    if Cause.INTERRUPTED in report.causes:
        return Exit.INTERRUPTED
    if write_baseline:
        number = counted(baseline.write_baseline(report, write_baseline), "finding")
        click.echo(printable(f"Recorded {number} in {write_baseline}."), err=True)
    if report.causes:
        return Exit.BAD_INPUT if Cause.INPUT in report.causes else Exit.UNFINISHED
    return Exit.FINDINGS if report.has_findings and not (exit_zero or write_baseline) else Exit.OK
