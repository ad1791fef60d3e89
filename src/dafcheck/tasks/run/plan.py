"""What a run asks, of which rows, and how often."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dafcheck.errors import InputError
from dafcheck.models.backend import Request
from dafcheck.tasks.prompts import system_prompt
from dafcheck.tasks.rows import Row
from dafcheck.tasks.run.archive import Turn
from dafcheck.tasks.verdict import Task
from dafcheck.text import listed

SAMPLES_PER_ATTEMPT = 1_000_000
"""A model that repeats its answer gets the same message again, and that must be a new request."""


@dataclass(frozen=True)
class Plan:
    model: str
    label: str
    """What the results call the model."""
    samples: int = 1
    attempts: int = 1
    allow: str = "hints"
    max_tokens: int | None = None

    def request(self, row: Row, turn: Turn, message: str) -> Request:
        return Request(
            stage="answer",
            model=self.model,
            system=system_prompt(row.task, self.allow),
            user=message,
            sample=turn.sample + (turn.attempt - 1) * SAMPLES_PER_ATTEMPT,
            max_tokens=self.max_tokens,
        )


def chosen_ids(rows: Mapping[str, Row], tasks: Collection[Task], limit: int | None) -> list[str]:
    """The first `limit` rows of each of these tasks."""
    taken: Counter[Task] = Counter()
    ids = []
    for row in rows.values():
        if row.task in tasks and taken[row.task] != limit:
            taken[row.task] += 1
            ids.append(row.id)
    if not ids:
        raise InputError(f"none of the rows is of the task {listed(tasks, 'or')}")
    return ids
