"""`dafcheck tasks build` and `dafcheck tasks import`, which both write a data set."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.progress import progress_bar
from dafcheck.cli.tasks import arguments
from dafcheck.errors import Fault, InputError
from dafcheck.storage.cache import Cache
from dafcheck.tasks.verdict import DEFAULT_TASKS, Mark, Task
from dafcheck.text import counted, printable
from dafcheck.workers.runners import open_runner

if TYPE_CHECKING:
    from dafcheck.tasks.building.builder import Builder
    from dafcheck.tasks.building.dataset import Dataset


def _dataset_options[F: Callable[..., object]](command: F) -> F:
    """The options that `_make` takes."""
    fraction = click.option(
        "--test-fraction",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="F",
        help="Also write train/ and test/, holding out this share of the programs.",
    )
    verl = click.option(
        "--verl", is_flag=True, help="Also write verl/*.parquet, for training with veRL."
    )
    shared = (options.jobs, options.scheduler, options.no_cache)
    for option in reversed((arguments.folder, fraction, arguments.clean, verl, *shared)):
        command = option(command)
    return command


@click.command("build")
@click.argument("programs", metavar="PROGRAMS", type=click.Path(path_type=Path))
@arguments.tasks_or(DEFAULT_TASKS)
@click.option("--seed", default=0, show_default=True, help="Picks the hints, and the split.")
@_dataset_options
def command(programs: Path, tasks: list[Task], seed: int, **settings: Any) -> Exit:
    """Make tasks from Dafny programs that verify: a folder of them, or one file.

    Without --task it makes six: all but implementation and lemma-proof. Writes TASK.jsonl for each
    task, skipped.jsonl and a data set card. Repeat an interrupted command to resume it.
    """
    from dafcheck.tasks.building.corpus import read_corpus

    corpus = read_corpus(programs)
    return _make(programs, lambda builder: builder.build(corpus, tasks, seed), **settings)


@click.group("import")
def importer() -> None:
    """Turn another benchmark's problems into rows.

    Each problem becomes a row, or a line of skipped.jsonl with the reason. Repeat an interrupted
    command to resume it.
    """


_split_seed = click.option("--seed", default=0, show_default=True, help="Picks the split.")


@importer.command("vericoding")
@click.argument("file", type=click.Path(path_type=Path))
@_split_seed
@_dataset_options
def vericoding(file: Path, seed: int, **settings: Any) -> Exit:
    """Make `implementation` rows from vericoding's jsonl/dafny_tasks.jsonl."""
    from dafcheck.tasks.building.imports import read_vericoding

    benchmark = read_vericoding(file)
    return _make(file, lambda builder: builder.take(benchmark, seed), **settings)


@importer.command("minif2f")
@click.argument("checkout", metavar="FOLDER", type=click.Path(path_type=Path))
@click.option(
    "--keep-trivial", is_flag=True, help="Keep the lemmas that Dafny proves unaided, as `trivial`."
)
@click.option(
    "--stub-seconds",
    type=click.IntRange(1, 180),
    default=10,
    show_default=True,
    metavar="N",
    help="Z3's time to prove each lemma unaided. The scorer allows 180.",
)
@_split_seed
@_dataset_options
def minif2f(
    checkout: Path, keep_trivial: bool, stub_seconds: int, seed: int, **settings: Any
) -> Exit:
    """Make `lemma-proof` rows from a checkout of dafny-lang/miniF2F."""
    from dafcheck.tasks.building.imports import read_minif2f

    benchmark = read_minif2f(checkout)
    return _make(
        checkout,
        lambda builder: builder.take(
            benchmark, seed, keep_trivial=keep_trivial, seconds=stub_seconds
        ),
        **settings,
    )


def _make(
    source: Path,
    work: Callable[["Builder"], "Dataset"],
    *,
    folder: Path,
    test_fraction: float | None,
    clean: bool,
    verl: bool,
    jobs: int | None,
    scheduler: str | None,
    no_cache: bool,
) -> Exit:
    from dafcheck.storage.stores import Journal
    from dafcheck.tasks.building.builder import Builder
    from dafcheck.tasks.building.dataset import claim, write
    from dafcheck.tasks.records import pyarrow
    from dafcheck.tasks.rows import SKIPPED_FILE

    claim(folder)
    if verl:
        pyarrow()  # If it is missing, say so before the work is done.
    with Journal(folder / "build") as journal:
        with open_runner(jobs, scheduler) as runner, progress_bar() as report:
            cache = Cache.named("rows", enabled=not no_cache)
            dataset = work(Builder(runner, journal, cache, report))
        dataset = dataset.cleaned() if clean else dataset
        write(dataset, folder, test_fraction=test_fraction, for_verl=verl)
        _summarize(dataset, folder / SKIPPED_FILE)
        if dataset.faults:
            first = f"{dataset.faults[0].test_file}: {dataset.faults[0].skip.detail}"
            raise Fault(f"repeat the command to retry the faults. The first: {first}")
        journal.discard()
    if not any(dataset.rows.values()):
        raise InputError(f"{source}: no row could be made; {folder / SKIPPED_FILE} says why")
    return Exit.OK


def _summarize(dataset: "Dataset", skipped: Path) -> None:
    lines = []
    for task, rows in dataset.rows.items():
        counts = [counted(len(rows), "row"), f"{sum(bool(row.trivial) for row in rows):,} trivial"]
        counts += [f"{n:,} {mark}" for mark in Mark if (n := dataset.marked(task, mark))]
        lines.append(f"{task}: {', '.join(counts)}")
    used = f"{len(dataset.families):,} of {counted(dataset.programs, 'program')}"
    left_out = f" {skipped} says what was left out, and why." if dataset.omissions else ""
    lines.append(f"Used {used}.{left_out}")
    click.echo(printable("\n".join(lines)), err=True)
