"""`tasks score` beside one `dafny verify` for each answer, on the same cores, Z3 and limit.

FOLDER has a rows.jsonl and an answers.jsonl.
"""

import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from usage import DAFCHECK, MIB, Usage, dafny_verify, measure

from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.tasks.answers import read_answers
from dafcheck.tasks.rows import read_rows
from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.tasks.verdict import Outcome
from dafcheck.workers.pool import Pool

VERIFIED = (Outcome.PASSED, Outcome.UNVERIFIED, Outcome.TIMEOUT, Outcome.WEAKER_SPEC)
"""The outcomes of answers that reach Z3."""
STAGES = {
    "parse": "parse",
    "python": "guard",
    "resolve": "resolve",
    "translate": "translate",
    "z3": "Z3",
}


def theirs(submissions: list[Submission], cores: int, scratch: Path) -> tuple[float, list[Usage]]:
    files = [scratch / f"{number}.dfy" for number in range(len(submissions))]
    for file, submission in zip(files, submissions, strict=True):
        file.write_text(submission.code or "", "utf-8")
    flags, started = ("--resource-limit", RESOURCE_LIMIT, "--cores", 1), time.perf_counter()
    with ThreadPoolExecutor(cores) as threads:
        usages = list(threads.map(lambda file: dafny_verify(file, *flags), files))
    return time.perf_counter() - started, usages


def one_by_one(submissions: list[Submission], pool: Pool) -> list[float]:
    """Seconds for each answer, with every worker busy and no answer queueing."""

    def timed(submission: Submission) -> float:
        started = time.perf_counter()
        ScoreQueue(pool, cache=False).start(submission).result()
        return time.perf_counter() - started

    with ThreadPoolExecutor(pool.size) as threads:
        return list(threads.map(timed, submissions))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    rows_file, answers_file = folder / "rows.jsonl", folder / "answers.jsonl"
    rows = read_rows([rows_file])
    answers = read_answers(answers_file, rows).values()
    submissions = [Submission.of(rows[answer.id], answer.answer, "hints") for answer in answers]
    with Pool() as pool:
        our_times = one_by_one(submissions, pool)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "results.jsonl"
        arguments = (rows_file, "--answers", answers_file, "-o", output, "--no-cache")
        ours = measure(*DAFCHECK, "tasks", "score", *arguments)
        if ours.code:
            raise click.ClickException(f"`tasks score` exited with {ours.code}")
        results = [json.loads(line) for line in output.read_bytes().splitlines()]
        their_seconds, usages = theirs(submissions, pool.size, Path(scratch))

    solved = [n for n, result in enumerate(results) if result["outcome"] in VERIFIED]
    their_median = statistics.median(usages[n].seconds for n in solved)
    our_median = statistics.median(our_times[n] for n in solved)
    peak = max(each.peak for each in usages)
    click.echo(f"{len(results)} answers on {pool.size} cores; {len(solved)} reach Z3.")
    click.echo(f"{'':32}{'dafny verify':>14}{'dafcheck':>10}{'ratio':>8}")
    for name, a, b in (
        ("seconds for all", their_seconds, ours.seconds),
        ("median of those that reach Z3", their_median, our_median),
    ):
        click.echo(f"{name:32}{a:14.3f}{b:10.3f}{a / b:8.1f}")
    click.echo(f"{'peak MiB (of one run; of all)':32}{peak // MIB:14}{ours.peak // MIB:10}")
    total = sum(pool.seconds_spent.values())
    shares = (f"{name} {pool.seconds_spent[stage] / total:.0%}" for stage, name in STAGES.items())
    click.echo(f"Our workers' {total:.0f} seconds: {', '.join(shares)}.")
    click.echo(f"Passed: {sum(each.code == 0 for each in usages)} by `dafny verify`, ", nl=False)
    click.echo(f"{sum(each['passed'] for each in results)} by dafcheck.")
    differing = [
        f"{result['id']} is {result['outcome']}, and `dafny verify` exits {usage.code}"
        for result, usage in zip(results, usages, strict=True)
        if result["outcome"] != Outcome.UNFAITHFUL and result["passed"] != (usage.code == 0)
    ]
    click.echo(f"Verdicts that differ, the guard's refusals aside: {len(differing)}.")
    click.echo("\n".join(differing))


if __name__ == "__main__":
    main()
