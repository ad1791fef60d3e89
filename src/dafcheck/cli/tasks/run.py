"""`dafcheck tasks run`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dafcheck.cli import model_options, options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.progress import progress_bar
from dafcheck.cli.tasks import arguments
from dafcheck.errors import Fault
from dafcheck.models.choice import SAMPLING, Access, open_backend, sent_id
from dafcheck.models.client import CONCURRENCY, Client
from dafcheck.tasks.verdict import Task
from dafcheck.text import counted, printable
from dafcheck.workers.runners import open_runner

if TYPE_CHECKING:
    from dafcheck.tasks.run import Trials

DEFAULT_MODEL = "sonnet"


def _count[F: Callable[..., object]](name: str, default: int | None, help: str) -> Callable[[F], F]:
    kind = click.IntRange(min=1)
    return click.option(name, type=kind, default=default, show_default=True, metavar="N", help=help)


@click.command("run")
@arguments.rows
@arguments.folder
@model_options.access
@click.option("--model", metavar="MODEL", help="haiku, sonnet, opus or an id.  [default: sonnet]")
@_count("--samples", 1, "Independent answers to each row, for pass@k.")
@_count("--attempts", 1, "Tries for each sample. A further try is told why the last failed.")
@_count("--concurrency", CONCURRENCY, "Requests to the model at one time.")
@_count("--max-tokens", None, "For one reply, thinking included.")
@click.option(
    "--temperature",
    type=click.FloatRange(min=0),
    callback=arguments.finite,
    metavar="T",
    help="For sampling. Some models refuse one.  [default: the model's]",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    help="For sampling, with the backends openai and files. Each sample derives its own from it.",
)
@arguments.tasks
@arguments.clean
@_count("--limit", None, "Only the first N rows of each task.")
@arguments.allow
@arguments.resource_factor
@options.jobs
@options.scheduler
@click.option("--no-cache", is_flag=True, help="Ignore cached verdicts. Replies are still reused.")
def command(
    row_paths: tuple[Path, ...],
    folder: Path,
    access: Access,
    model: str | None,
    samples: int,
    attempts: int,
    concurrency: int,
    max_tokens: int | None,
    temperature: float | None,
    seed: int | None,
    tasks: list[Task],
    clean: bool,
    limit: int | None,
    allow: str,
    resource_factor: float | None,
    jobs: int | None,
    scheduler: str | None,
    no_cache: bool,
) -> Exit:
    """Ask a model to answer ROWS, and score its replies.

    Writes replies/ and results.jsonl. Repeat the command to resume it: no reply in the folder is
    asked for again. `--backend none` answers with the input unchanged, which is the floor.
    """
    from dafcheck.tasks.results import RESULTS_FILE, open_results
    from dafcheck.tasks.rows import read_rows
    from dafcheck.tasks.run import Archive, Plan, Trials, chosen_ids
    from dafcheck.tasks.submissions import ScoreQueue

    backend, rows = open_backend(access), read_rows(row_paths)
    ids = chosen_ids(rows, tasks, limit, clean=clean)
    plan = Plan(
        model or DEFAULT_MODEL,
        _label(access, model),
        samples,
        attempts,
        allow,
        max_tokens,
        _if_taken("temperature", temperature, access),
        _if_taken("seed", seed, access),
        resource_factor,
    )
    total = len(ids) * samples
    client = Client(backend, concurrency) if backend else None
    archive = Archive(folder, access)
    _announce(access, plan.label, total)
    with (
        open_runner(jobs, scheduler) as runner,
        open_results(folder / RESULTS_FILE) as results,
        progress_bar() as report,
    ):
        trials = Trials(plan, client, archive, ScoreQueue(runner, cache=not no_cache), results)
        trials.run((rows[id] for id in ids), lambda done: report("Answering", done, total))
    return _conclude(trials, folder / RESULTS_FILE, access)


def _if_taken[T](name: str, value: T, access: Access) -> T | None:
    """Results must not record a setting that had no effect."""
    if value is None or access.name in SAMPLING[name]:
        return value
    click.echo(f"The backend {access.name} takes no {name}, so --{name} is ignored.", err=True)
    return None


def _label(access: Access, model: str | None) -> str:
    """Nobody knows who wrote a reply file, unless `--model` says."""
    if access.name == "none":
        return "none"
    if access.name == "files":
        return model or "files"
    return sent_id(access, model or DEFAULT_MODEL)


def _announce(access: Access, label: str, total: int) -> None:
    if access.name == "none":
        why = "" if access.backend else ", since ANTHROPIC_API_KEY is not set"
        line = f"Backend: none{why}. Each answer is the row's input, unchanged."
    else:
        line = f"Backend: {access.name}. Model: {label}. Samples in all: {total:,}."
    click.echo(printable(line), err=True)


def _conclude(trials: "Trials", path: Path, access: Access) -> Exit:
    if trials.results.outcomes:
        click.echo(printable(f"Scored {trials.results.summary()}. They are in {path}."), err=True)
    if trials.first_malformed:
        raise trials.first_malformed
    if trials.awaited:
        raise Fault(
            f"replies are awaited for {counted(trials.awaited, 'sample')}. Answer each "
            f"HASH.request.json in {access.replies} with a HASH.reply.json, and repeat the command"
        )
    if first := trials.results.first_fault:
        raise Fault(f"repeat the command to retry the faults. The first: {first}")
    return Exit.OK
