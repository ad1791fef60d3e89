"""`dafcheck init`."""

import json
import textwrap
from pathlib import Path
from typing import Any

import click

from dafcheck.cli import options, project_options
from dafcheck.errors import InputError
from dafcheck.text import counted, printable, some
from dafcheck.workers.pool import Pool

MOST_NAMED = 10


@click.command("init")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--from",
    "document",
    metavar="DOCUMENT",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Take the requirements from this Markdown or YAML file. This implies --add.",
)
@click.option("--add", is_flag=True, help="If CLAIMS exists, append the claims that it lacks.")
@click.option(
    "--output",
    "-o",
    metavar="CLAIMS",
    type=click.Path(allow_dash=True, path_type=Path),
    default="claims.json",
    show_default=True,
    help="The file to make, or - for standard output.",
)
@project_options.project
@project_options.dafny_options
@options.jobs
def command(
    *,
    paths: tuple[Path, ...],
    document: Path | None,
    add: bool,
    output: Path,
    project: Path | None,
    dafny_options: tuple[str, ...],
    jobs: int | None,
) -> None:
    """Draft a claims file from contracts and their comments, or from a document of requirements.

    A PATH is a Dafny file, a folder, or a claims file whose entries are to be linked to DOCUMENT.
    It never changes a claim that CLAIMS has.
    """
    from dafcheck.audit.additions import add_entries, entries_in
    from dafcheck.audit.drafting import draft_claims, entry_of
    from dafcheck.audit.settings import Options, Settings

    if not paths and not document:
        raise click.UsageError("name a Dafny file, or a document of requirements with --from")
    to_file = str(output) != "-"
    adds = to_file and bool(add or document) and output.is_file()
    if adds:
        entries_in(output)
    elif to_file:
        _check_free(output)
    with Pool(jobs) as pool:
        settings = Settings(pool, options=Options(project, dafny_options))
        draft = draft_claims(paths, document, settings)
    entries = [entry_of(claim, output.parent) for claim in draft.claims]
    text = json.dumps(entries, indent=2, ensure_ascii=False) + "\n"
    if adds:
        entries = add_entries(output, entries)
    elif to_file:
        with output.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text)
    else:
        options.emit(text, None)
    number = counted(len(entries), "claim")
    done = f"Added {number} to" if adds else f"Drafted {number} in"
    lines = [f"{done} {output}." if to_file else f"Drafted {number}."]
    lines += [
        f"Linked `{', '.join(claim.names)}` to {claim.source.id}, which is worded differently."
        for claim in draft.guessed
        if claim.source
    ]
    click.echo(printable("\n".join([*lines, *_advice(entries, output)])), err=True)


def _check_free(output: Path) -> None:
    if output.exists(follow_symlinks=False):
        raise InputError(
            f"{output}: this exists, and init never overwrites; "
            "append to it with --add, or name another with -o"
        )
    if not output.parent.is_dir():
        raise InputError(f"{output}: cannot write there, since {output.parent} is not a folder")


def _advice(entries: list[dict[str, Any]], output: Path) -> list[str]:
    lines = []
    if blank := [entry["lemmaName"] for entry in entries if not entry["requirement"]]:
        lines.append(f"No comment was found for {some(blank, MOST_NAMED)}.")
        lines.append("Write each empty requirement, or delete its claim; an audit refuses it.")
    if unnamed := [_label(e) for e in entries if not e["lemmaName"] and "trusted" not in e]:
        lines.append(f"No declaration was found for {some(unnamed, MOST_NAMED)}.")
        lines.append('Give each a "lemmaName" and a "file".')
    lines.append(f"Check that each requirement says what you need, then: dafcheck audit {output}")
    return lines


def _label(entry: dict[str, Any]) -> str:
    """A claim's id, or else the start of its requirement."""
    return str(entry.get("id") or f'"{textwrap.shorten(entry["requirement"], 40)}"')
