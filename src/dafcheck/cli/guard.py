"""`dafcheck guard`."""

from pathlib import Path
from typing import Any

import click

from dafcheck.cli import options, project_options
from dafcheck.cli.exit_codes import Exit
from dafcheck.guard import check_edit, check_working_tree, report
from dafcheck.guard.policy import SUMMARY, Policy
from dafcheck.workers.pool import Pool


class _Policies(click.Choice[str]):
    """One policy, or several with commas between."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        one = super().convert
        return ",".join(one(name.strip(), param, ctx) for name in value.split(","))


@click.command("guard")
@click.argument("paths", metavar="BEFORE AFTER", nargs=-1, type=click.Path(path_type=Path))
@click.option("--base", metavar="REV", help="Check the working tree against this git revision.")
@click.option(
    "--allow",
    type=_Policies([policy.value for policy in Policy]),
    default=Policy.PROOFS.value,
    show_default=True,
    help=SUMMARY,
)
@click.option(
    "--implement",
    metavar="NAME",
    multiple=True,
    help="With --allow code: a declaration whose body is free, and must be there. May be repeated.",
)
@click.option(
    "--verify",
    type=click.Choice(["all", "changed"]),
    help="Run every proof, or only those that the change affects.  [default: all]",
)
@project_options.project
@project_options.dafny_options
@project_options.trust
@click.option(
    "--format", "form", type=click.Choice(report.FORMATS), default="text", show_default=True
)
@options.output
@options.jobs
@click.option(
    "--cache",
    is_flag=True,
    help="Use stored proofs. An agent that can write to the cache can forge one.",
)
@click.option("--no-cache", is_flag=True, help="Use no stored proof, as is the default.")
@options.exit_zero
def command(
    paths: tuple[Path, ...],
    base: str | None,
    allow: str,
    form: str,
    output: Path | None,
    jobs: int | None,
    no_cache: bool,
    exit_zero: bool,
    **chosen: Any,
) -> Exit:
    """Check that an edit kept the code and the specification, and verifies.

    \b
    dafcheck guard BEFORE AFTER           two versions of a file
    dafcheck guard --base REV [PATH...]   each changed .dfy file against git
    """
    options.require_two_sides(paths, base)
    options.refuse_to_overwrite(output, paths)
    chosen["cache"] &= not no_cache
    with Pool(jobs) as pool:
        if base is None:
            verdict = check_edit(*paths, allow=allow, runner=pool, **chosen)
        else:
            verdict = check_working_tree(base, paths, allow=allow, runner=pool, **chosen)
    options.refuse_to_overwrite(output, verdict.inputs)
    options.emit(report.render(verdict, allow, form), output, form)
    return Exit.OK if verdict.accepted or exit_zero else Exit.FINDINGS
