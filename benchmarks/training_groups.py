"""Picks real answers that reach Z3, for training_step.py. It writes rows.jsonl and answers.jsonl.

Each answer is written with its `outcome`, so that a later run can tell if a verdict has changed.
"""

import json
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click
from speed import VERIFIED

from dafcheck.cli import options
from dafcheck.storage.files import read_text
from dafcheck.tasks.records import json_line
from dafcheck.tasks.rows import Row, read_rows
from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.tasks.verdict import Score, Task
from dafcheck.workers.pool import Pool

MODELS = ("gpt-4o", "gpt-4-turbo", "gpt-3.5-turbo", "codellama-7b")

type Group = list[Submission]

clone = click.argument("clone", type=click.Path(exists=True, file_okay=False, path_type=Path))
output = click.option("-o", "folder", required=True, type=click.Path(path_type=Path))
count = click.option("--answers", type=click.IntRange(min=1), default=320, show_default=True)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@clone
@click.argument("rows", type=click.Path(exists=True, path_type=Path))
@output
@count
@options.jobs
def dafnybench(clone, rows, folder, answers, jobs) -> None:
    """Groups of two to four models' distinct answers, from a clone of sun-wendy/DafnyBench.

    ROWS has `proof-annotations` rows whose `orig_id` is `db` and DafnyBench's test id.
    """
    results = clone / "results/reconstructed_files"
    outputs = [json.loads((results / f"{model}_outputs.json").read_bytes()) for model in MODELS]

    def group(row: Row) -> Group:
        entries = (output.get(row.origin.removeprefix("db"), {}) for output in outputs)
        texts = (entry.get("llm_output") for entry in entries)
        found = (Submission.of(row, text, "hints") for text in texts if isinstance(text, str))
        return list({submission.key: submission for submission in found}.values())

    write(list(map(group, read_rows([rows]).values())), 2, folder, answers, jobs)


@main.command()
@clone
@output
@count
@options.jobs
def vericoding(clone, folder, answers, jobs) -> None:
    """The solutions in a clone of Beneficial-AI-Foundation/vericoding-benchmark.

    It publishes one for each task, so these are groups of one.
    """

    def group(solution: Path) -> Group:
        name = solution.name.partition("_")[0]
        given = read_text(clone / f"specs/{name}_specs.dfy")
        row = Row(id=name, task=Task.IMPLEMENTATION, modified_input=given)
        return [Submission.of(row, read_text(solution), "hints")]

    solutions = sorted((clone / "vericoded").glob("*_vericoded.dfy"))
    write(list(map(group, solutions)), 1, folder, answers, jobs)


def reaching_z3(
    groups: list[Group], smallest: int, queue: ScoreQueue
) -> Iterator[tuple[Submission, Score]]:
    for group in groups:
        scored = zip(group, [job.result() for job in queue.start_all(group)], strict=True)
        kept = [(answer, score) for answer, score in scored if score.outcome in VERIFIED]
        if len(kept) >= smallest:
            yield from kept


def write(groups: list[Group], smallest: int, folder: Path, most: int, jobs: int | None) -> None:
    random.Random(0).shuffle(groups)
    with Pool(jobs) as pool:
        picked = list(islice(reaching_z3(groups, smallest, ScoreQueue(pool)), most))
    rows = {answer.row.id: answer.row.model_dump() for answer, _ in picked}
    answers = [{"id": a.row.id, "answer": a.code, "outcome": score.outcome} for a, score in picked]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "rows.jsonl").write_text("".join(map(json_line, rows.values())), "ascii")
    (folder / "answers.jsonl").write_text("".join(map(json_line, answers)), "ascii")
    click.echo(f"Wrote {len(answers)} answers to {len(rows)} rows in {folder}.")


if __name__ == "__main__":
    main()
