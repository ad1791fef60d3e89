"""Training steps in which every answer reaches Z3, beside one `dafny verify` for each answer.

FOLDER is one that training_groups.py wrote. The first epoch starts with fresh workers and an empty
cache, and is timed once they have loaded Dafny. Exits 1 if a verdict differs.
"""

import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched, islice
from pathlib import Path

import click
import plain_dafny
from speed import STAGES
from usage import empty_cache, started

from dafcheck.cli import options
from dafcheck.cli.tasks import arguments
from dafcheck.tasks.records import read_records
from dafcheck.tasks.rows import read_rows
from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.tasks.verdict import Outcome
from dafcheck.workers.pool import Pool


def epoch(
    name: str, steps: Sequence[Sequence[Submission]], queue: ScoreQueue, as_given: bool
) -> tuple[float, list[Outcome]]:
    """Prints its figures, and returns its seconds and outcomes. Each step waits for all of it."""
    seconds, outcomes = [], []
    for step in steps:
        began = time.perf_counter()
        jobs = list(map(queue.start, step)) if as_given else queue.start_all(step)
        outcomes += [job.result().outcome for job in jobs]
        seconds.append(time.perf_counter() - began)
    rate, median = len(outcomes) / sum(seconds), statistics.median(seconds)
    click.echo(f"{name:34}{rate:10.1f}{median:10.2f}{max(seconds):10.2f}")
    return sum(seconds), outcomes


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--steps", type=click.IntRange(min=1), help="Only the first N.", metavar="N")
@click.option("--step-size", type=click.IntRange(min=1), default=64, show_default=True)
@click.option(
    "--sample",
    type=click.IntRange(min=0),
    default=64,
    show_default=True,
    help="How many of the answers `dafny verify` is run on.",
)
@click.option("--second-epoch/--no-second-epoch", default=True, show_default=True)
@click.option("--as-given", is_flag=True, help="Do not start the longest jobs first.")
@arguments.resource_factor
@options.jobs
def main(folder, steps, step_size, sample, second_epoch, as_given, resource_factor, jobs) -> None:
    rows = read_rows([folder / "rows.jsonl"])
    picked = islice(read_records(folder / "answers.jsonl"), steps and steps * step_size)
    records = [record for _, record in picked]
    answers = [
        Submission.of(rows[record["id"]], record["answer"], "hints", resource_factor)
        for record in records
    ]
    batches = list(batched(answers, step_size))
    # A new comment misses the stored verdict, and leaves the queries to Z3 as they were.
    reworded = [[replace(one, code=f"{one.code}\n// again") for one in step] for step in batches]
    later = {"second, with the same answers": batches, "second, each with a new comment": reworded}
    with empty_cache(), started(Pool(jobs)) as pool:
        sizes = f"{len({answer.row.id for answer in answers})} rows, {step_size} a step"
        click.echo(f"{len(answers)} answers to {sizes}, {pool.size} workers.")
        click.echo(f"{'':34}{'answers/s':>10}{'median s':>10}{'slowest s':>10}")
        seconds, outcomes = epoch("first epoch", batches, ScoreQueue(pool), as_given)
        spent = pool.seconds_spent.copy()
        epochs = [outcomes]
        for name, again in later.items() if second_epoch else ():
            epochs.append(epoch(name, again, ScoreQueue(pool), as_given)[1])
    total = sum(spent.values())
    shares = ", ".join(f"{name} {spent[stage] / total:.0%}" for stage, name in STAGES.items())
    click.echo(f"The first epoch's {total:.1f} seconds in workers: {shares}.")
    differences = [
        f"{record['id']} was {record['outcome']} when it was picked, and now {', '.join(found)}"
        for record, *found in zip(records, *epochs, strict=True)
        if set(found) != {record["outcome"]}
    ]
    if sample:
        click.echo(plain := plain_dafny.sampled(answers, sample, pool.size))
        ratio, floor = (len(answers) / s / plain.rate for s in (seconds, spent["z3"] / pool.size))
        click.echo(f"The first epoch is {ratio:.1f} times that. Z3's floor is {floor:.1f} times.")
        differences += [
            f"{records[n]['id']} is {outcomes[n]}, and `dafny verify` disagrees"
            for n, verified in plain.verified.items()
            if verified != (outcomes[n] is Outcome.PASSED)
        ]
    click.echo("\n".join([f"Verdicts that differ: {len(differences)}.", *differences]))
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
