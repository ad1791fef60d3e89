"""`dafcheck guard`."""

import json
from pathlib import Path

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.guard import check_edit, check_working_tree, report
from dafcheck.guard.policy import SUMMARY, Policy
from dafcheck.workers.pool import Pool


@click.command("guard")
@click.argument("paths", metavar="BEFORE AFTER", nargs=-1, type=click.Path(path_type=Path))
@click.option("--base", metavar="REV", help="Check the working tree against this git revision.")
@click.option(
    "--allow",
    metavar=f"[{'|'.join(Policy)}]",
    default=Policy.PROOFS.value,
    show_default=True,
    help=SUMMARY,
)
@click.option(
    "--implement",
    metavar="NAME",
    multiple=True,
    help="With --allow code: a declaration whose body may change. May be repeated.",
)
@click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True
)
@options.output
@options.jobs
@options.no_cache
@options.exit_zero
def command(
    paths: tuple[Path, ...],
    base: str | None,
    allow: str,
    implement: tuple[str, ...],
    form: str,
    output: Path | None,
    jobs: int | None,
    no_cache: bool,
    exit_zero: bool,
) -> Exit:
    """Check that an edit kept the code and the specification, and verifies.

    \b
    dafcheck guard BEFORE AFTER           two versions of a file
    dafcheck guard --base REV [PATH...]   each changed .dfy file against git
    """
    if base is None and len(paths) != 2:
        raise click.UsageError("give two files, BEFORE and AFTER, or a revision with --base")
    options.refuse_to_overwrite(output, paths)
    with Pool(jobs) as pool:
        if base is None:
            verdict = check_edit(*paths, allow=allow, implement=implement, runner=pool)
        else:
            verdict = check_working_tree(base, paths, allow=allow, implement=implement, runner=pool)
    shown = json.dumps(report.as_data(verdict), indent=2)
    options.emit(shown if form == "json" else report.as_text(verdict, allow), output)
    return Exit.OK if verdict.accepted or exit_zero else Exit.FINDINGS
