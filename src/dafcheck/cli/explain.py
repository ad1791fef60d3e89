"""`dafcheck explain`."""

from pathlib import Path

import click

from dafcheck.cli import options, reporting
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.progress import progress_bar
from dafcheck.workers.pool import Pool


@click.command("explain")
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("names", metavar="[NAME]...", nargs=-1)
@reporting.form
@options.output
@options.jobs
@options.no_cache
@options.exit_zero
def command(
    file: Path,
    names: tuple[str, ...],
    form: str,
    output: Path | None,
    jobs: int | None,
    no_cache: bool,
    exit_zero: bool,
) -> Exit:
    """Read each contract of FILE in plain English, and prove what it fails to say."""
    from dafcheck.audit.pipeline import explain_file
    from dafcheck.audit.settings import Settings

    options.refuse_to_overwrite(output, [file])
    with Pool(jobs) as pool, progress_bar() as progress:
        report = explain_file(
            file, names, Settings(pool, use_cache=not no_cache, progress=progress)
        )
    reporting.show(report, form, output)
    return reporting.exit_code(report, exit_zero=exit_zero)
