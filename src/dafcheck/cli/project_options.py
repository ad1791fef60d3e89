"""The options that say how Dafny reads a project, and which of its assumptions are accepted."""

from pathlib import Path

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
