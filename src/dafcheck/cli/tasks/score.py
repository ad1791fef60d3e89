"""`dafcheck tasks score`."""

import os
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.progress import progress_bar
from dafcheck.cli.tasks import arguments
from dafcheck.errors import Fault
from dafcheck.workers.pool import Pool
from dafcheck.workers.runners import open_runner

EARLY_WORKERS = 4
"""Started before the input is read. More would be wasted on a short file."""


@click.command("score")
@arguments.rows
@click.option(
    "--answers",
    "answers_path",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help='JSON Lines of {"id", "answer"}. Several lines with one id are samples.',
)
@options.output
@arguments.allow
@arguments.resource_factor
@arguments.clean
@click.option("--model", metavar="NAME", help="Who answered, for `tasks report`.")
@options.jobs
@options.scheduler
@options.no_cache
def command(
    row_paths: tuple[Path, ...],
    answers_path: Path,
    output: Path | None,
    allow: str,
    resource_factor: float | None,
    clean: bool,
    model: str | None,
    jobs: int | None,
    scheduler: str | None,
    no_cache: bool,
) -> Exit:
    """Score answers to ROWS: JSON Lines or Parquet files, or their folder.

    Writes one line for each answer, in the same order. Repeat an interrupted command to resume it.
    """
    options.refuse_to_overwrite(output, [answers_path, *row_paths])
    with ExitStack() as stack:
        pool = None if scheduler else _warm(stack.enter_context(Pool(jobs)))
        # Dafny loads meanwhile.
        from dafcheck.tasks.answers import read_answers, score_answers
        from dafcheck.tasks.results import open_results
        from dafcheck.tasks.rows import read_rows
        from dafcheck.tasks.submissions import ScoreQueue

        rows = read_rows(row_paths)
        answers = read_answers(answers_path, rows, clean=clean)
        total = len(answers)
        with (
            nullcontext(pool) if pool else open_runner(jobs, scheduler) as runner,
            open_results(output) as results,
            progress_bar() as report,
        ):
            score_answers(
                rows,
                answers,
                ScoreQueue(runner, cache=not no_cache),
                results,
                allow=allow,
                model=model,
                resource_factor=resource_factor,
                progress=lambda done: report("Scoring", done, total),
            )
    click.echo(f"Scored {results.summary()}.", err=True)
    if results.first_fault:
        raise Fault(f"repeat the command to retry the faults. The first: {results.first_fault}")
    return Exit.OK


def _warm(pool: Pool) -> Pool:
    with suppress(Fault):  # It comes up again, after any fault in the input has had its turn.
        for _ in range(min(pool.size, EARLY_WORKERS)):
            pool.submit(os.getpid)
    return pool
