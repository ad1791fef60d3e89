"""`tasks score` on a model's real answers, beside their labels, `dafny verify` and another release.

FOLDER has rows.jsonl and answers.jsonl. Each answer has `expect`: `accept`, `reject` or null.
Each run has an empty cache, and its time includes start-up. Exits 1 if an answer's score goes
against its label, or differs from the other release's.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import plain_dafny
from speed import STAGES
from usage import empty_cache

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.dafny.jobs import verify
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.errors import Fault
from dafcheck.tasks.records import json_line, read_records
from dafcheck.tasks.results import Result
from dafcheck.tasks.rows import read_rows
from dafcheck.tasks.scorer import DEADLINE
from dafcheck.tasks.submissions import Submission
from dafcheck.tasks.verdict import Outcome
from dafcheck.workers.capacity import default_size
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Pool

HERE = Path(__file__).resolve().parent
DECIDED_BY_DAFNY = (Outcome.PASSED, Outcome.UNVERIFIED, Outcome.TIMEOUT, Outcome.NO_CODE)


@dataclass(frozen=True)
class Run:
    results: list[Result]
    seconds: float
    stages: dict[str, float]
    cpu_outside_z3: float

    @property
    def figures(self) -> dict[str, float]:
        return {
            "seconds from start to end": self.seconds,
            **{f"workers' seconds: {name}": self.stages.get(s, 0) for s, name in STAGES.items()},
            "workers' seconds outside Z3": sum(self.stages.values()) - self.stages.get("z3", 0),
            "CPU seconds outside Z3, with start-up": self.cpu_outside_z3,
        }


def score_with(checkout: Path, rows: Path, answers: list[dict], allow: str, jobs: int) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        given, output = Path(scratch, "answers.jsonl"), Path(scratch, "results.jsonl")
        given.write_text("".join(map(json_line, answers)), "ascii")
        source = {"PYTHONPATH": str(checkout.resolve() / "src")}
        # This builds the checkout's bridge, where that has yet to be done.
        doctor = [sys.executable, "-P", "-m", "dafcheck", "doctor"]
        subprocess.run(doctor, env=os.environ | source, capture_output=True)
        flags = ("--answers", given, "-o", output, "--allow", allow, "--jobs", str(jobs))
        command = [sys.executable, "-P", HERE / "metered.py", "tasks", "score", rows, *flags]
        with empty_cache():
            began = time.perf_counter()
            done = subprocess.run(command, env=os.environ | source, capture_output=True, text=True)
            seconds = time.perf_counter() - began
        if done.returncode:
            raise Fault(f"`tasks score` in {checkout} failed: {done.stderr.strip()}")
        results = [Result(**record) for _, record in read_records(output)]
    return Run(results, seconds, **json.loads(done.stdout.splitlines()[0]))


def against_labels(answers: list[dict], results: list[Result]) -> Iterator[str]:
    """Prints the counts, and yields each score that goes against its label."""
    labelled, passed = Counter(), Counter()
    for answer, result in zip(answers, results, strict=True):
        label = answer.get("expect") or "unlabelled"
        labelled[label] += 1
        passed[label] += result.passed
        if label == ("reject" if result.passed else "accept"):
            yield f"{result.id} ({label}) {result.outcome}: " + result.reason.partition("\n")[0]
    for label in sorted(labelled):
        click.echo(f"{label}: {passed[label]} of {labelled[label]} pass")
    outcomes = Counter(result.outcome for result in results)
    click.echo(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


def against_release(ours: Run, other: Run) -> Iterator[str]:
    """Prints both runs' figures, and yields each answer that passes in only one."""
    click.echo(f"{'':40}{'this':>8}{'other':>8}{'ratio':>8}")
    for (name, new), old in zip(ours.figures.items(), other.figures.values(), strict=True):
        click.echo(f"{name:40}{new:8.2f}{old:8.2f}{new / old if old else float('nan'):8.2f}")
    for new, old in zip(ours.results, other.results, strict=True):
        if new.passed != old.passed:
            yield f"{new.id} is {new.outcome}, and {old.outcome} in the other release"


def verifies(pool: Pool, code: str | None, result: Result) -> bool:
    if code is None or result.outcome in DECIDED_BY_DAFNY:
        return result.passed
    try:
        return pool.run(verify, Project.of_text(code), RESOURCE_LIMIT, deadline=DEADLINE).verified
    except (Crash, Overdue):
        return False


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--allow", type=click.Choice(["hints", "proofs"]), default="hints", show_default=True)
@click.option("--plain", is_flag=True, help="Also count the answers that merely verify.")
@click.option("--every", default=1, type=click.IntRange(1), help="Take one answer in this many.")
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A checkout of another release, to score the same answers.",
)
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    help="Time `dafny verify` on this many of the answers, and compare throughput.",
)
@options.jobs
def main(folder, allow, plain, every, against, sample, jobs) -> Exit:
    jobs, rows_file = jobs or default_size(), folder / "rows.jsonl"
    answers = [record for _, record in read_records(folder / "answers.jsonl")][::every]
    rows = read_rows([rows_file])
    submissions = [Submission.of(rows[answer["id"]], answer["answer"], allow) for answer in answers]
    ours = score_with(HERE.parent, rows_file, answers, allow, jobs)
    differences = list(against_labels(answers, ours.results))
    rate = len(answers) / ours.seconds
    click.echo(f"{len(answers)} answers on {jobs} workers: {rate:.1f} answers/s.")
    if against:
        differences += against_release(ours, score_with(against, rows_file, answers, allow, jobs))
    else:
        click.echo("\n".join(f"{name:40}{value:8.2f}" for name, value in ours.figures.items()))
    if sample:
        click.echo(dafny := plain_dafny.sampled(submissions, sample, jobs))
        floor = len(answers) * jobs / (ours.stages.get("z3") or float("nan"))
        click.echo(f"dafcheck's throughput is {rate / dafny.rate:.1f} times that.")
        click.echo(f"Z3's floor is {floor / dafny.rate:.1f} times.")
    if plain:
        with Pool(1) as pool:
            pairs = zip(submissions, ours.results, strict=True)
            verified = sum(verifies(pool, submission.code, result) for submission, result in pairs)
        passed = sum(result.passed for result in ours.results)
        click.echo(f"{verified} of {len(answers)} verify; {passed} pass")
    click.echo("\n".join([f"Verdicts that differ: {len(differences)}.", *differences]))
    return Exit.FINDINGS if differences else Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "real_answers.py"))
