"""`tasks import` on the two public benchmarks: what becomes a row, and which answers pass.

Each step's files stay in the folder given to `-o`, and a step whose file is there is not repeated.
Exits 1 if a problem is neither a row nor skipped with a reason, or if a stub passes.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import click
from usage import DAFCHECK, measure

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.errors import Fault
from dafcheck.storage.files import read_text
from dafcheck.tasks.building.imports import Benchmark, read_minif2f, read_vericoding
from dafcheck.tasks.records import json_line, read_records
from dafcheck.tasks.rows import SKIPPED_FILE, Row, read_rows
from dafcheck.tasks.verdict import Mark

CHECKOUT = click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
FOLDER = click.option("-o", "folder", required=True, type=click.Path(path_type=Path))
EVERY = click.option(
    "--every", default=1, type=click.IntRange(1), help="Score one answer in this many."
)


def records(path: Path) -> list[dict]:
    return [record for _, record in read_records(path)]


def tally(title: str, kinds: Iterable[str]) -> None:
    counts = Counter(kinds)
    click.echo(f"{counts.total():6} {title}")
    for kind, count in counts.most_common():
        click.echo(f"{count:10} {kind}")


def step(result: Path, jobs: int | None, *arguments: object) -> None:
    """Run a `tasks` command that writes this file, unless it has been run."""
    if not (done := result.with_suffix(".done")).exists():
        usage = measure(*DAFCHECK, "tasks", *arguments, *([f"--jobs={jobs}"] if jobs else []))
        if usage.code:
            raise Fault(f"`tasks {' '.join(map(str, arguments))}` exited {usage.code}")
        done.write_text(f"{sum(usage.cpu.values()):.0f}")
    click.echo(f"{result.name} took {done.read_text()} CPU seconds.")


def imported(benchmark: Benchmark, source: Path, folder: Path, jobs, *flags) -> dict[str, Row]:
    """The rows by their source's id, once every problem is known to be accounted for."""
    place = folder / "rows"
    step(place, jobs, "import", benchmark.name, source, "-o", place, *flags)
    rows = {row.orig_id: row for row in read_rows([place]).values()}
    skipped = records(place / SKIPPED_FILE)
    marks = (" and ".join(sorted(row.marks)) or "unmarked" for row in rows.values())
    tally("rows", marks)
    click.echo(f"{sum(row.trivial is None for row in rows.values()):10} whose stub stalled Z3")
    tally("skipped", (line["reason"].partition(":")[0] for line in skipped))
    wanted = sorted(listing.orig_id for listing in benchmark.problems.values())
    if sorted([*rows, *(line["orig_id"] for line in skipped)]) != wanted:
        raise click.ClickException("the rows and the skips are not the benchmark's problems")
    return rows


def scored(name: str, answers: Mapping[str, str], folder: Path, jobs) -> list[dict]:
    given, results = folder / f"{name}-answers.jsonl", folder / f"{name}.jsonl"
    given.write_text("".join(json_line({"id": id, "answer": answers[id]}) for id in answers))
    step(results, jobs, "score", folder / "rows", "--answers", given, "-o", results)
    tally(name, (result["outcome"] for result in records(results)))
    return records(results)


def no_stub_passes(rows: Iterable[Row], every: int, folder: Path, jobs) -> Exit:
    stubs = {row.id: row.modified_input for row in list(rows)[::every]}
    results = scored(f"stubs-{every}", stubs, folder, jobs)
    return Exit.FINDINGS if any(result["passed"] for result in results) else Exit.OK


@click.group(help=__doc__)
def main() -> None: ...


@main.command(help="CHECKOUT is a clone of Beneficial-AI-Foundation/vericoding-benchmark.")
@CHECKOUT
@FOLDER
@EVERY
@options.jobs
def vericoding(checkout, folder, every, jobs) -> Exit:
    rows = imported(read_vericoding(checkout), checkout, folder, jobs)
    files = sorted((checkout / "vericoded").glob("*_vericoded.dfy"))[::every]
    published = {file.name.partition("_")[0]: file for file in files}
    click.echo(f"{len(published.keys() - rows):6} of {len(files)} solutions have no row")
    answers = {rows[id].id: read_text(file) for id, file in published.items() if id in rows}
    results = scored(f"solutions-{every}", answers, folder, jobs)
    weak = sum(result["passed"] and Mark.WEAK_SPEC in result["marks"] for result in results)
    click.echo(f"{weak:6} of those that pass meet a weak specification")
    return no_stub_passes(rows.values(), 1, folder, jobs)


@main.command(help="CHECKOUT is a clone of dafny-lang/miniF2F.")
@CHECKOUT
@FOLDER
@EVERY
@click.option("--stub-seconds", default=10, help="As for `tasks import minif2f`.")
@options.jobs
def minif2f(checkout, folder, every, stub_seconds, jobs) -> Exit:
    flag = f"--stub-seconds={stub_seconds}"
    rows = imported(read_minif2f(checkout), checkout, folder, jobs, flag)
    return no_stub_passes(rows.values(), every, folder, jobs)


if __name__ == "__main__":
    raise SystemExit(invoke(main, "imports.py"))
