"""The options that say how Dafny reads a project, and which of its assumptions are accepted."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

project = click.option(
    "--project",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Dafny's project file.  [default: the nearest dfyconfig.toml]",
)
dafny_options = click.option(
    "--dafny-option",
    "dafny_options",
    metavar="FLAG",
    multiple=True,
    help="A flag for Dafny, as --dafny-option=--function-syntax=3. May be repeated.",
)
trust = click.option(
    "--trust",
    metavar="NAME_OR_PATH",
    multiple=True,
    help="Accept what this declaration, module, file or folder assumes. May be repeated.",
)
_CHECKING = (
    project,
    dafny_options,
    trust,
    click.option(
        "--no-verify/--verify",
        default=None,
        help="Read and probe the contracts, and do not check the proofs.",
    ),
    click.option(
        "--fail-on",
        type=click.Choice(["defect", "warning"]),
        help="The least finding that gives exit 1.  [default: defect]",
    ),
    click.option(
        "--baseline",
        metavar="FILE",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Fail only on findings that this file does not have.",
    ),
    click.option(
        "--write-baseline",
        metavar="FILE",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Record this run's findings for --baseline, and do not fail on them.",
    ),
)


def checking[Result](command: Callable[..., Result]) -> Callable[..., Result]:
    """Adds the options of a check to a command, which gets `checks` and `write_baseline`."""

    @functools.wraps(command)
    def with_checks(**options: Any) -> Result:
        from dafcheck.audit.baseline import check_replaceable
        from dafcheck.audit.settings import Options

        names = ("project", "dafny_options", "trust", "no_verify", "fail_on", "baseline")
        given = {name: options.pop(name) for name in names}
        if options["write_baseline"]:
            check_replaceable(options["write_baseline"])
        checks = Options(**given, uses_baseline=not options["write_baseline"])
        return command(checks=checks, **options)

    for option in reversed(_CHECKING):
        with_checks = option(with_checks)
    return with_checks
