"""`dafcheck tasks build`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.progress import progress_bar
from dafcheck.cli.tasks import arguments
from dafcheck.errors import Fault, InputError
from dafcheck.storage.cache import Cache
from dafcheck.tasks.verdict import DEFAULT_TASKS, Task
from dafcheck.text import counted, printable
from dafcheck.workers.runners import open_runner

if TYPE_CHECKING:
    from dafcheck.tasks.building.dataset import Dataset


@click.command("build")
@click.argument("programs", metavar="PROGRAMS_DIR", type=click.Path(path_type=Path))
@arguments.folder
@arguments.tasks_or(DEFAULT_TASKS)
@click.option("--seed", default=0, show_default=True, help="Picks the hints, and the split.")
@click.option(
    "--test-fraction",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="F",
    help="Also write train/ and test/, holding out this share of the programs.",
)
@click.option("--verl", is_flag=True, help="Also write verl/*.parquet, for training with veRL.")
@options.jobs
@options.scheduler
@options.no_cache
def command(
    programs: Path,
    folder: Path,
    tasks: list[Task],
    seed: int,
    test_fraction: float | None,
    verl: bool,
    jobs: int | None,
    scheduler: str | None,
    no_cache: bool,
) -> Exit:
    """Make the six tasks from a folder of Dafny programs that verify.

    Writes TASK.jsonl for each task, skipped.jsonl and a data set card. Repeat an interrupted
    command to resume it.
    """
    from dafcheck.storage.stores import Journal
    from dafcheck.tasks.building.builder import Builder
    from dafcheck.tasks.building.corpus import read_corpus
    from dafcheck.tasks.building.dataset import claim, write
    from dafcheck.tasks.records import pyarrow
    from dafcheck.tasks.rows import SKIPPED_FILE

    corpus = read_corpus(programs)
    claim(folder)
    if verl:
        pyarrow()  # If it is missing, say so before the work is done.
    with Journal(folder / "build") as journal:
        with open_runner(jobs, scheduler) as runner, progress_bar() as report:
            cache = Cache.named("rows", enabled=not no_cache)
            dataset = Builder(runner, journal, cache, report).build(corpus, tasks, seed)
        write(dataset, folder, test_fraction=test_fraction, for_verl=verl)
        _summarize(dataset, folder / SKIPPED_FILE)
        if dataset.faults:
            first = f"{dataset.faults[0].test_file}: {dataset.faults[0].skip.detail}"
            raise Fault(f"repeat the command to retry the faults. The first: {first}")
        journal.discard()
    if not any(dataset.rows.values()):
        raise InputError(f"{programs}: no row could be made; {folder / SKIPPED_FILE} says why")
    return Exit.OK


def _summarize(dataset: "Dataset", skipped: Path) -> None:
    lines = [
        f"{task}: {counted(len(rows), 'row')}, {sum(bool(row.trivial) for row in rows):,} trivial"
        for task, rows in dataset.rows.items()
    ]
    used = f"{len(dataset.families):,} of {counted(dataset.programs, 'program')}"
    lines.append(f"Used {used}. {skipped} says what was left out, and why.")
    click.echo(printable("\n".join(lines)), err=True)
