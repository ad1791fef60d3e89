"""Training steps in which every answer reaches Z3, beside one `dafny verify` for each answer.

ROWS has `proof-annotations` rows whose `orig_id` is `db` and DafnyBench's test id. DAFNYBENCH is a
clone of sun-wendy/DafnyBench. A group is the distinct answers of four models to one row. An
untimed pass picks the answers, and the timed ones start with fresh workers and an empty cache.
"""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched, islice
from pathlib import Path

import click
from speed import STAGES, VERIFIED, theirs
from usage import empty_cache, started

from dafcheck.cli import options
from dafcheck.tasks.rows import Row, read_rows
from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.tasks.verdict import Outcome
from dafcheck.workers.pool import Pool

MODELS = ("gpt-4o", "gpt-4-turbo", "gpt-3.5-turbo", "codellama-7b")
SMALLEST_GROUP = 2


def groups_of(rows: list[Row], dafnybench: Path) -> Iterator[list[Submission]]:
    folder = dafnybench / "results/reconstructed_files"
    outputs = [json.loads((folder / f"{model}_outputs.json").read_bytes()) for model in MODELS]
    for row in rows:
        entries = (output.get(row.origin.removeprefix("db"), {}) for output in outputs)
        answers = (entry.get("llm_output") for entry in entries)
        group = (Submission.of(row, text, "hints") for text in answers if isinstance(text, str))
        yield list({submission.key: submission for submission in group}.values())


def reaching_z3(groups: Iterator[list[Submission]], queue: ScoreQueue) -> Iterator[Submission]:
    for group in groups:
        scores = zip(group, queue.start_all(group), strict=True)
        kept = [submission for submission, job in scores if job.result().outcome in VERIFIED]
        if len(kept) >= SMALLEST_GROUP:
            yield from kept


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
@click.argument("rows", type=click.Path(exists=True, path_type=Path))
@click.argument("dafnybench", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--steps", type=click.IntRange(min=1), default=5, show_default=True)
@click.option("--step-size", type=click.IntRange(min=1), default=64, show_default=True)
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    default=64,
    show_default=True,
    help="How many of the answers `dafny verify` is run on.",
)
@click.option("--seed", default=0, show_default=True)
@click.option("--as-given", is_flag=True, help="Do not start the longest programs first.")
@options.jobs
def main(rows, dafnybench, steps, step_size, sample, seed, as_given, jobs) -> None:
    shuffled, chance = list(read_rows([rows]).values()), random.Random(seed)
    chance.shuffle(shuffled)
    with Pool(jobs) as pool:
        candidates = reaching_z3(groups_of(shuffled, dafnybench), ScoreQueue(pool))
        answers = list(islice(candidates, steps * step_size))
    if not answers:
        raise click.ClickException("no row has a group of answers that reach Z3")
    batches = list(batched(answers, step_size))
    # A new comment misses the stored verdict, and leaves the queries to Z3 as they were.
    reworded = [[replace(one, code=f"{one.code}\n// again") for one in step] for step in batches]
    groups = len({answer.row.id for answer in answers})
    click.echo(f"{len(answers)} answers to {groups} rows, {step_size} a step, {pool.size} workers.")
    click.echo(f"{'':34}{'answers/s':>10}{'median s':>10}{'slowest s':>10}")
    with empty_cache(), started(Pool(jobs)) as pool:
        seconds, outcomes = epoch("first epoch", batches, ScoreQueue(pool), as_given)
        spent = pool.seconds_spent.copy()
        _, same = epoch("second, with the same answers", batches, ScoreQueue(pool), as_given)
        _, anew = epoch("second, each with a new comment", reworded, ScoreQueue(pool), as_given)
    changed = sum(len(set(epochs)) > 1 for epochs in zip(outcomes, same, anew, strict=True))
    total = sum(spent.values())
    shares = ", ".join(f"{name} {spent[stage] / total:.0%}" for stage, name in STAGES.items())
    click.echo(f"The first epoch's {total:.0f} seconds in workers: {shares}.")

    chosen = chance.sample(range(len(answers)), min(sample, len(answers)))
    with tempfile.TemporaryDirectory() as scratch:
        their_seconds, usages = theirs([answers[n] for n in chosen], pool.size, Path(scratch))
    their_rate = len(chosen) / their_seconds
    ratio, at_floor = (len(answers) / s / their_rate for s in (seconds, spent["z3"] / pool.size))
    click.echo(f"`dafny verify` on {len(chosen)} of them: {their_rate:.2f} answers/s.")
    click.echo(f"The first epoch is {ratio:.1f} times that. Z3's floor is {at_floor:.1f} times.")
    pairs = zip(chosen, usages, strict=True)
    differing = sum((outcomes[n] is Outcome.PASSED) != (usage.code == 0) for n, usage in pairs)
    click.echo(f"Verdicts that differ: {differing} from Dafny's, {changed} between epochs.")


if __name__ == "__main__":
    main()
