"""Showing an audit's report, and what it means for the exit code."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dafcheck.audit.reports import FORMATS
from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.text import printable

if TYPE_CHECKING:
    from dafcheck.audit.report import Report

form = click.option(
    "--format", "form", type=click.Choice(FORMATS), default="text", show_default=True
)


def show(report: "Report", form: str, output: Path | None) -> None:
    from dafcheck.audit.reports import text
    from dafcheck.audit.result import Cause

    options.refuse_to_overwrite(output, report.files_read)
    if form == "text" and not output and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        options.emit(text.render(report, colour=True), None)
    else:
        options.emit(report.render(form), output)
    # The report may be on its way to a file or a program, and an exit code needs its reason.
    firsts = {result.error: result for result in reversed(report.results) if result.cause}
    for result in sorted(firsts.values(), key=lambda result: result.index):
        if result.cause is Cause.AWAITED or form != "text" or output or not sys.stdout.isatty():
            written = report.place_of(result) if result.cause is Cause.INPUT else None
            place = f"{written.shown}: " if written else ""
            click.echo(printable(f"dafcheck: {place}{result.error}"), err=True)


def exit_code(report: "Report", *, exit_zero: bool) -> Exit:
    from dafcheck.audit.result import Cause

    if report.causes:
        return Exit.BAD_INPUT if Cause.INPUT in report.causes else Exit.UNFINISHED
    return Exit.FINDINGS if report.has_findings and not exit_zero else Exit.OK
