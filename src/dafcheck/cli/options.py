"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path

import click

from dafcheck.errors import InputError

_NOT_FOR_TEXT = (".html", ".json", ".md", ".sarif", ".xml")

jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    metavar="N",
    help="Number of Dafny workers.  [default: one for each core]",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run Dafny on this Dask cluster, and not here."
)
dfy = click.option(
    "--dfy", type=click.Path(path_type=Path), help="The Dafny file for claims that name none."
)
no_cache = click.option("--no-cache", is_flag=True, help="Ignore stored verdicts and replies.")
exit_zero = click.option("--exit-zero", is_flag=True, help="Exit 0 even if there are findings.")


def _is_source(path: Path) -> bool:
    return path.suffix.lower() in (".dfy", ".dfyi", ".doo", ".toml")


def _check_output(
    _context: click.Context, _option: click.Parameter, path: Path | None
) -> Path | None:
    """Before the work is done, and not after."""
    if path and not path.absolute().parent.is_dir():
        raise InputError(f"{path}: cannot write there, since {path.parent} is not a folder")
    if path and path.is_file() and any(map(_is_source, (path, path.resolve()))):
        raise InputError(f"{path}: this is part of a Dafny project, and would be overwritten")
    return path


output = click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_check_output,
    help="Write the result here, and not to standard output.",
)


def require_two_sides(paths: tuple[Path, ...], base: str | None) -> None:
    """An edit is given as two files, or as a revision to compare the working tree with."""
    if base is None and len(paths) != 2:
        raise click.UsageError("give two files, BEFORE and AFTER, or a revision with --base")


def refuse_to_overwrite(output: Path | None, inputs: Iterable[Path]) -> None:
    if output and output.is_file() and any(p.exists() and p.samefile(output) for p in inputs):
        raise InputError(f"{output}: this is an input, and would be overwritten")


def emit(result: str, path: Path | None, form: str = "") -> None:
    """Send a result where `--output` says. `form` is the value of `--format`."""
    if path and form == "text" and path.suffix.lower() in _NOT_FOR_TEXT:
        click.echo(f"dafcheck: {path} has plain text, since --format names no other", err=True)
    data = (result.rstrip("\n") + "\n").encode("utf-8", "backslashreplace")
    if path:
        path.write_bytes(data)
    else:
        click.echo(data, nl=False)
