"""An answer's result, and writing a file of results so that an interrupted run can resume."""

import difflib
import json
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self, TextIO

from pydantic import BaseModel, field_validator, model_validator

from dafcheck.errors import InputError
from dafcheck.models.backend import Stop
from dafcheck.storage.files import writing
from dafcheck.storage.stores import Journal, Spool, Store
from dafcheck.tasks.records import json_line
from dafcheck.tasks.rows import Id
from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.tasks.verdict import Outcome, Score
from dafcheck.text import counted, printable
from dafcheck.toolchain.installation import versions
from dafcheck.workers.schedule import Routine, in_turn, result_of

RESULTS_FILE = "results.jsonl"
"""In the folder of a run."""
DIFF_CONTEXT = 3
LONGEST_DIFF = 2000
"""Lines compared, and characters shown of each. Comparing can take quadratic time."""

_LINE_START = b'{"id": "'
_DEVICES = (Path("/dev"), Path("/dev/fd"))
"""`/dev/stdout` can be a regular file, and still not ours to read or replace."""

logger = logging.getLogger(__name__)


class Result(BaseModel, frozen=True):
    """One line of a results file.

    Such files outlive releases, so a new field needs a default, and none changes its meaning.
    """

    id: Id
    passed: bool
    outcome: Outcome
    reason: str = ""
    reward: float | None = None
    task: str = "unknown"
    orig_id: Id = ""
    trivial: bool | None = None
    marks: list[str] | None = None
    """The row's. None in a result from before rows had marks."""
    model: str | None = None
    temperature: float | None = None
    seed: int | None = None
    """Both are as `tasks run` was given them."""
    attempts: int = 1
    max_attempts: int = 1
    input_tokens: int | None = None
    output_tokens: int | None = None
    stop: Stop | None = None
    """How the model's last reply ended, where `tasks run` asked one."""
    allow: str = "hints"
    resource_factor: float | None = None
    """None stands for the usual resource limit."""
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
            marks=sorted(mark.value for mark in row.marks),
            model=model,
            allow=submission.allow.value,
            resource_factor=submission.resource_factor,
            versions=versions(),
            key=submission.key,
            diff="" if score.passed or code is None else diff(row.modified_input, code),
        )


def diff(before: str, after: str) -> str:
    """The hunks of a unified diff that overlooks indentation, which models change freely."""
    old, new = (text.rstrip().split("\n", LONGEST_DIFF)[:LONGEST_DIFF] for text in (before, after))
    return "\n".join(line.rstrip()[:LONGEST_DIFF] for line in _hunks(old, new))


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    matcher = difflib.SequenceMatcher(None, [*map(str.strip, old)], [*map(str.strip, new)])
    for group in matcher.get_grouped_opcodes(DIFF_CONTEXT):
        (_, old_from, _, new_from, _), (_, _, old_to, _, new_to) = group[0], group[-1]
        yield f"@@ -{old_from + 1},{old_to - old_from} +{new_from + 1},{new_to - new_from} @@"
        for change, old_from, old_to, new_from, new_to in group:
            if change == "equal":
                yield from (f" {line}" for line in new[new_from:new_to])
            else:
                yield from (f"-{line}" for line in old[old_from:old_to])
                yield from (f"+{line}" for line in new[new_from:new_to])


class ResultsFile:
    """Where a run's results go: a file that a later run resumes from, or a plain stream."""

    def __init__(self, file: TextIO, verdicts: Store) -> None:
        self._file = file
        self._verdicts = verdicts
        self.unclaimed: Spool[str, None] = Spool()
        """The keys of an earlier run's results that no answer has yet asked for."""
        self.outcomes: Counter[Outcome] = Counter()
        self.first_fault: str | None = None

    def score(self, submission: Submission, queue: ScoreQueue) -> Routine[Score]:
        """The verdict of this run or of an interrupted one, and otherwise the queue's."""
        self.unclaimed.pop(submission.key, None)
        if stored := self._verdicts.get(submission.key):
            return Score(Outcome(stored[0]), stored[1])
        score = yield from result_of(queue.start(submission))
        self.keep(submission.key, score)
        return score

    def keep(self, key: str, score: Score) -> None:
        """Save a verdict at once. Its line may have to wait for a slower answer's."""
        if score.outcome is not Outcome.FAULT:
            self._verdicts.put(key, [score.outcome.value, score.reason])

    def fill(
        self, work: Iterable[Routine[Result | None]], limit: int, progress: Callable[[int], None]
    ) -> None:
        """Run the routines, and write their results in the same order, whenever each ends."""
        early: Spool[int, Result | None] = Spool()
        for result in filter(None, in_turn(work, limit, early, progress)):
            self.write(result)

    def write(self, result: Result) -> None:
        self._file.write(json_line(result.model_dump()))
        self._file.flush()
        self.outcomes[result.outcome] += 1
        if result.outcome is Outcome.FAULT and not self.first_fault:
            self.first_fault = f"{result.id}: {result.reason}"

    def summary(self) -> str:
        """What has been written, as `3 answers: 2 passed, 1 invalid`."""
        found = (f"{self.outcomes[kind]:,} {kind}" for kind in Outcome if self.outcomes[kind])
        return f"{counted(self.outcomes.total(), 'answer')}: {', '.join(found)}"


@contextmanager
def open_results(path: Path | None) -> Iterator[ResultsFile]:
    """None is standard output. A file's verdicts move to a journal before it is written again."""
    if path is None or (path.exists() and not path.is_file()) or path.parent in _DEVICES:
        with path.open("a", encoding="ascii") if path else nullcontext(sys.stdout) as stream:
            yield ResultsFile(stream, Spool[str, Any]())
        return
    with writing(path), Journal(path) as journal, path.open("a", encoding="ascii") as file:
        results = ResultsFile(file, journal)
        for result in _earlier_results(path):
            results.keep(result.key, Score(result.outcome, result.reason))
            if result.outcome is not Outcome.FAULT:
                results.unclaimed[result.key or result.id] = None
        file.truncate(0)
        yield results
        journal.discard()
    if replaced := len(results.unclaimed):
        what = f"{counted(replaced, 'result')} of other answers, rows, policies or versions"
        logger.warning(printable(f"Replaced {what} in {path}."))


def _earlier_results(path: Path) -> Iterator[Result]:
    """A damaged line is passed over, and scored again, once the file is known to be ours."""
    ours = False
    with path.open("rb") as file:
        for line in filter(bytes.strip, file):
            try:
                result = Result.model_validate(json.loads(line))
            except (ValueError, RecursionError):
                if ours or _is_torn(line):
                    continue
                advice = "name another file, or remove it"
                raise InputError(f"{path}: this exists and holds no results; {advice}") from None
            ours = True
            yield result


def _is_torn(line: bytes) -> bool:
    """Whether it is the start of a result, and no more."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        _, _, fields = line.partition(b'", ')
        return _may_start(line, _LINE_START) and _may_start(fields, b'"passed": ')
    return False


def _may_start(data: bytes, start: bytes) -> bool:
    return start.startswith(data.rstrip(b"\r\n")[: len(start)])
