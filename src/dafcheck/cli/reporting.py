"""Showing an audit's report, and what it means for the exit code."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dafcheck.audit.reports import FORMATS
from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit

if TYPE_CHECKING:
    from dafcheck.audit.result import Report

form = click.option(
    "--format", "form", type=click.Choice(FORMATS), default="text", show_default=True
)


def show(report: "Report", form: str, output: Path | None) -> None:
    from dafcheck.audit.reports import text
    from dafcheck.audit.result import Cause
    from dafcheck.storage.files import shown_path
    from dafcheck.text import printable

    if form == "text" and not output and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        options.emit(text.render(report, colour=True), None)
    else:
        options.emit(report.render(form), output)
    # The report may be on its way to a file or a program, and an exit code needs its reason.
    firsts = {each.error: each for each in reversed(report.results) if each.cause}
    for result in sorted(firsts.values(), key=lambda each: each.index):
        if result.cause is Cause.AWAITED or form != "text" or output or not sys.stdout.isatty():
            written = report.place_of(result) if result.cause is Cause.INPUT else None
            place = f"{shown_path(written.file)}:{written.line}: " if written else ""
            click.echo(printable(f"dafcheck: {place}{result.error}"), err=True)


def exit_code(report: "Report", *, exit_zero: bool) -> Exit:
    from dafcheck.audit.result import Cause

    causes = {each.cause for each in report.results if each.cause}
    if causes:
        return Exit.BAD_INPUT if Cause.INPUT in causes else Exit.UNFINISHED
    return Exit.FINDINGS if report.has_findings and not exit_zero else Exit.OK
