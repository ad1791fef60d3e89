"""A file of answers to be scored."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from dafcheck.errors import InputError
from dafcheck.tasks.records import read_records, validated
from dafcheck.tasks.rows import Id, Row
from dafcheck.tasks.spool import Spool


class Answer(BaseModel, frozen=True):
    id: Id
    answer: str
    """A bare program, or a model's whole reply."""
    model: str | None = None


def read_answers(path: Path, rows: Mapping[str, Row]) -> Mapping[int, Answer]:
    """By position. They are copied, so that a pipe will do and a later edit changes nothing."""
    answers: Spool[int, Answer] = Spool()
    for position, (place, record) in enumerate(read_records(path)):
        answer = validated(Answer, record, place)
        if answer.id not in rows:
            raise InputError(f"{place}: no row has the id {answer.id!r}")
        answers[position] = answer
    if not answers:
        raise InputError(f"{path}: there are no answers here")
    return answers
