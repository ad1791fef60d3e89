"""One answer's result, as a line of a results file."""

from typing import Self

from pydantic import BaseModel, field_validator, model_validator

from dafcheck.models.backend import Stop
from dafcheck.tasks.checker import Submission
from dafcheck.tasks.diff import diff
from dafcheck.tasks.records import json_line
from dafcheck.tasks.rows import Id
from dafcheck.tasks.verdict import Outcome, Score
from dafcheck.toolchain.installation import versions

RESULTS_FILE = "results.jsonl"
"""In the folder of a run."""


class Result(BaseModel, frozen=True):
    """Files of these outlive releases: a new field needs a default, and none changes meaning."""

    id: Id
    passed: bool
    outcome: Outcome
    reason: str = ""
    reward: float | None = None
    task: str = "unknown"
    orig_id: Id = ""
    trivial: bool | None = None
    model: str | None = None
    attempts: int = 1
    max_attempts: int = 1
    input_tokens: int | None = None
    output_tokens: int | None = None
    stop: Stop | None = None
    """How the model's last reply ended, where `tasks run` asked one."""
    allow: str = "hints"
    versions: dict[str, str] = {}
    key: str = ""
    """`Submission.key`. A run that resumes takes over only a result with the key it would give."""
    diff: str = ""
    """From the row's input to the answer, if that failed."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, record: object) -> object:
        """A file that has been through a table has null for each empty cell."""
        if not isinstance(record, dict):
            return record
        return {name: value for name, value in record.items() if value is not None}

    @field_validator("versions")
    @classmethod
    def _in_order(cls, found: dict[str, str]) -> dict[str, str]:
        return dict(sorted(found.items()))

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.passed != (self.outcome is Outcome.PASSED):
            raise ValueError("should have `passed` true just where `outcome` is 'passed'")
        return self

    @classmethod
    def of(cls, submission: Submission, score: Score, model: str | None) -> Self:
        row, code = submission.row, submission.code
        return cls(
            id=row.id,
            passed=score.passed,
            outcome=score.outcome,
            reason=score.reason,
            reward=score.reward,
            task=row.task.value,
            orig_id=row.origin,
            trivial=row.trivial,
            model=model,
            allow=submission.allow.value,
            versions=versions(),
            key=submission.key,
            diff="" if score.passed or code is None else diff(row.modified_input, code),
        )

    def line(self) -> str:
        return json_line(self.model_dump())
