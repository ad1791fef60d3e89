"""The scorer on a model's real answers, beside their labels and plain `dafny verify`.

FOLDER has rows.jsonl and answers.jsonl. Each answer has `expect`: `accept`, `reject` or null.
Exits 1 if an answer's score goes against its label.
"""

import json
from collections import Counter
from concurrent.futures import Future
from pathlib import Path

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.dafny.jobs import verify
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.guard.policy import Policy
from dafcheck.storage.files import read_text
from dafcheck.tasks.extraction import extract
from dafcheck.tasks.scorer import DEADLINE, start_scoring
from dafcheck.tasks.verdict import Outcome, Score, Task
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Pool, in_order

DECIDED_BY_DAFNY = (Outcome.PASSED, Outcome.UNVERIFIED, Outcome.TIMEOUT, Outcome.NO_CODE)


def records(path: Path) -> list[dict]:
    return [json.loads(line) for line in read_text(path).split("\n") if line]


def verifies(pool: Pool, code: str | None, score: Score) -> bool:
    if code is None or score.outcome in DECIDED_BY_DAFNY:
        return score.passed
    try:
        return pool.run(verify, Project.of_text(code), RESOURCE_LIMIT, deadline=DEADLINE).verified
    except (Crash, Overdue):
        return False


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--allow", type=click.Choice(["hints", "proofs"]), default="hints", show_default=True)
@click.option("--plain", is_flag=True, help="Also count the answers that merely verify.")
@options.jobs
def main(folder, allow, plain, jobs) -> Exit:
    rows = {row["id"]: row for row in records(folder / "rows.jsonl")}
    answers = records(folder / "answers.jsonl")
    labelled, passed, outcomes, verified = Counter(), Counter(), Counter(), 0
    with Pool(jobs) as pool:

        def start(answer: dict) -> Future[Score]:
            row = rows[answer["id"]]
            task = (Task(row["task"]), row["modified_input"], row["output"])
            return start_scoring(pool, *task, extract(answer["answer"]), Policy(allow))

        for answer, job in in_order(answers, start, 4 * pool.size):
            score, label = job.result(), answer["expect"] or "unlabelled"
            labelled[label] += 1
            passed[label] += score.passed
            outcomes[score.outcome] += 1
            verified += plain and verifies(pool, extract(answer["answer"]), score)
            if score.passed == (label == "reject") or score.outcome is Outcome.FAULT:
                reason = score.reason.partition("\n")[0]
                click.echo(f"{answer['id']} ({label}) {score.outcome}: {reason}")
    for label in sorted(labelled):
        click.echo(f"{label}: {passed[label]} of {labelled[label]} pass")
    click.echo(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    if plain:
        click.echo(f"{verified} of {len(answers)} verify; {passed.total()} pass")
    if outcomes[Outcome.FAULT]:
        return Exit.UNFINISHED
    return Exit.FINDINGS if passed["reject"] or passed["accept"] < labelled["accept"] else Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "real_answers.py"))
