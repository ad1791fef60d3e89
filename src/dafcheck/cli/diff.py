"""`dafcheck diff`."""

from pathlib import Path
from typing import Any

import click

from dafcheck.cli import options, project_options
from dafcheck.cli.exit_codes import Exit
from dafcheck.diff import diff_files, diff_working_tree, report
from dafcheck.workers.pool import Pool


@click.command("diff")
@click.argument("paths", metavar="BEFORE AFTER", nargs=-1, type=click.Path(path_type=Path))
@click.option("--base", metavar="REV", help="Compare the working tree with this git revision.")
@project_options.project
@project_options.dafny_options
@project_options.trust
@click.option(
    "--format", "form", type=click.Choice(report.FORMATS), default="text", show_default=True
)
@options.output
@options.jobs
@options.exit_zero
def command(
    paths: tuple[Path, ...],
    base: str | None,
    form: str,
    output: Path | None,
    jobs: int | None,
    exit_zero: bool,
    **chosen: Any,
) -> Exit:
    """Show what a change did to the specification.

    \b
    dafcheck diff BEFORE AFTER           two versions of a file
    dafcheck diff --base REV [PATH...]   the working tree against git

    Exits 1 if anything is newly assumed, weaker, removed or undecided.
    """
    options.require_two_sides(paths, base)
    options.refuse_to_overwrite(output, paths)
    with Pool(jobs) as pool:
        if base is None:
            diff = diff_files(*paths, runner=pool, **chosen)
        else:
            diff = diff_working_tree(base, paths, runner=pool, **chosen)
    options.refuse_to_overwrite(output, diff.inputs)
    options.emit(report.render(diff, form), output, form)
    return Exit.FINDINGS if diff.needs_attention and not exit_zero else Exit.OK
