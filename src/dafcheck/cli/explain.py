"""`dafcheck explain`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from dafcheck.cli import options, project_options, reporting
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.progress import progress_bar, progress_paused
from dafcheck.workers.pool import Pool

if TYPE_CHECKING:
    from dafcheck.audit.settings import Options


@click.command("explain")
@click.argument("arguments", metavar="PATH... | FILE NAME...", nargs=-1, required=True)
@click.option(
    "--readings", is_flag=True, help="Print each contract in English.  [default: for one file]"
)
@click.option(
    "--findings-only", is_flag=True, help="Print only findings.  [default: for several files]"
)
@project_options.checking
@reporting.form
@options.output
@options.jobs
@options.no_cache
@options.exit_zero
def command(
    *,
    arguments: tuple[str, ...],
    readings: bool,
    findings_only: bool,
    checks: "Options",
    write_baseline: Path | None,
    form: str,
    output: Path | None,
    jobs: int | None,
    no_cache: bool,
    exit_zero: bool,
) -> Exit:
    """Read each contract in plain English, and prove what it fails to say.

    A PATH is a Dafny file, a folder or a dfyconfig.toml. After one FILE, each NAME chooses a
    declaration.
    """
    from dafcheck.audit.explanation import Explanation, paths_and_names
    from dafcheck.audit.reports.text import Printer
    from dafcheck.audit.settings import Settings

    if readings and findings_only:
        raise click.UsageError("choose one of --readings and --findings-only")
    with Pool(jobs) as pool, progress_bar() as progress:
        settings = Settings(pool, use_cache=not no_cache, progress=progress, options=checks)
        explanation = Explanation(*paths_and_names(arguments, settings), settings)
        options.refuse_to_overwrite(output, explanation.files)
        has_several = len(explanation.files) > 1
        printer = Printer(
            explains=True,
            readings=readings or not (findings_only or has_several),
            colour=reporting.has_colour(output),
        )
        streams = form == "text" and not output and has_several
        try:
            for finished in explanation.run():
                if streams and (text := printer.file(finished)):
                    with progress_paused():
                        options.emit(text, None)
        except KeyboardInterrupt:
            if not explanation.has_finished_any:
                raise
    report = explanation.report()
    text = ""
    if form == "text":
        text = printer.footer(report) if streams else printer.report(report)
    reporting.show(report, form, output, text)
    return reporting.conclude(report, exit_zero=exit_zero, write_baseline=write_baseline)
