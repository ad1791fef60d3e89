"""`dafcheck init`."""

import json
from pathlib import Path

import click

from dafcheck.cli import options
from dafcheck.errors import InputError
from dafcheck.text import counted, printable
from dafcheck.workers.pool import Pool

MOST_NAMED = 10


@click.command("init")
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--output",
    "-o",
    metavar="CLAIMS",
    type=click.Path(allow_dash=True, path_type=Path),
    default="claims.json",
    show_default=True,
    help="The file to make, or - for standard output.",
)
@options.jobs
def command(files: tuple[Path, ...], output: Path, jobs: int | None) -> None:
    """Draft a claims file from the contracts in each FILE and their doc comments.

    It never overwrites a file.
    """
    from dafcheck.audit.drafting import draft_claims

    to_file = str(output) != "-"
    if to_file:
        _check_free(output)
    with Pool(jobs) as pool:
        entries = draft_claims(files, output.parent, pool)
    text = json.dumps(entries, indent=2, ensure_ascii=False) + "\n"
    if to_file:
        with output.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text)
    else:
        options.emit(text, None)
    click.echo(printable(_advice(entries, str(output))), err=True)


def _check_free(output: Path) -> None:
    if output.exists(follow_symlinks=False):
        raise InputError(f"{output}: this exists, and init never overwrites; name another with -o")
    if not output.parent.is_dir():
        raise InputError(f"{output}: cannot write there, since {output.parent} is not a folder")


def _advice(entries: list[dict[str, str]], output: str) -> str:
    place = "" if output == "-" else f" in {output}"
    lines = [f"Drafted {counted(len(entries), 'claim')}{place}."]
    if blank := [entry["lemmaName"] for entry in entries if not entry["requirement"]]:
        names = ", ".join(blank[:MOST_NAMED]) + (", ..." if blank[MOST_NAMED:] else "")
        lines.append(f"No comment was found for {len(blank)}: {names}.")
        lines.append("Write each empty requirement, or delete its claim; an audit refuses it.")
    lines.append(f"Check that each requirement says what you need, then: dafcheck audit {output}")
    return "\n".join(lines)
