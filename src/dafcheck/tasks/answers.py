"""Reading a file of answers, and scoring them all."""

from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel

from dafcheck.errors import InputError
from dafcheck.storage.stores import Spool
from dafcheck.tasks.records import read_records, validated
from dafcheck.tasks.results import Result, ResultsFile
from dafcheck.tasks.rows import Id, Row
from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.workers.pool import backlog
from dafcheck.workers.schedule import Routine


class Answer(BaseModel, frozen=True):
    id: Id
    answer: str
    """A bare program, or a model's whole reply."""
    model: str | None = None


def read_answers(
    path: Path, rows: Mapping[str, Row], *, clean: bool = False
) -> Mapping[int, Answer]:
    """By position. They are copied, so that a pipe will do and a later edit changes nothing.

    With `clean`, those to marked rows are left out.
    """
    answers: Spool[int, Answer] = Spool()
    for position, (place, record) in enumerate(read_records(path)):
        answer = validated(Answer, record, place)
        if answer.id not in rows:
            raise InputError(f"{place}: no row has the id {answer.id!r}")
        if not (clean and rows[answer.id].marks):
            answers[position] = answer
    if not answers:
        kind = "answers to unmarked rows" if clean else "answers"
        raise InputError(f"{path}: there are no {kind} here")
    return answers


def score_answers(
    rows: Mapping[str, Row],
    answers: Mapping[int, Answer],
    queue: ScoreQueue,
    results: ResultsFile,
    *,
    allow: str,
    model: str | None = None,
    resource_factor: float | None = None,
    progress: Callable[[int], None] = lambda _done: None,
) -> None:
    """Write each answer's result in its turn. `model` is for answers that name none."""

    def result(answer: Answer) -> Routine[Result]:
        submission = Submission.of(rows[answer.id], answer.answer, allow, resource_factor)
        score = yield from results.score(submission, queue)
        return Result.of(submission, score, answer.model or model)

    results.fill(map(result, answers.values()), backlog(queue.runner), progress)
