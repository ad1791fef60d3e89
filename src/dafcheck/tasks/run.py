"""A run: sampling a model on rows, and scoring its replies as they arrive."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from dafcheck.errors import DafcheckError, InputError
from dafcheck.models.backend import Awaited, Reply, Request, Stop, Usage, model_id
from dafcheck.models.choice import Access
from dafcheck.models.client import Client
from dafcheck.storage.cache import digest
from dafcheck.storage.files import make_folder
from dafcheck.storage.stores import Folder
from dafcheck.tasks.prompts import retry_message, system_prompt, user_message
from dafcheck.tasks.results import Result, ResultsFile
from dafcheck.tasks.rows import Row
from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.tasks.verdict import Outcome, Score, Task
from dafcheck.text import listed
from dafcheck.workers.pool import backlog
from dafcheck.workers.schedule import Routine, result_of

SAMPLES_PER_ATTEMPT = 1_000_000
"""A model that repeats its answer gets the same message again, and that must be a new request."""
REPLIES_FOLDER = "replies"
"""In the folder of a run."""

_REPLY = TypeAdapter(Reply)


@dataclass(frozen=True)
class Turn:
    """Which reply of a run this is."""

    id: str
    sample: int
    attempt: int


@dataclass(frozen=True)
class Plan:
    """Which model a run asks, and how often."""

    model: str
    label: str
    """What the results call the model."""
    samples: int = 1
    attempts: int = 1
    allow: str = "hints"
    max_tokens: int | None = None
    temperature: float | None = None
    seed: int | None = None
    resource_factor: float | None = None

    def submission(self, row: Row, reply: str) -> Submission:
        return Submission.of(row, reply, self.allow, self.resource_factor)

    def request(self, row: Row, turn: Turn, message: str) -> Request:
        request = Request(
            stage="answer",
            model=self.model,
            system=system_prompt(row.task, self.allow),
            user=message,
            sample=turn.sample + (turn.attempt - 1) * SAMPLES_PER_ATTEMPT,
            max_tokens=self.max_tokens,
        )
        return request.sampled(temperature=self.temperature, seed=self._seed_of(request.sample))

    def _seed_of(self, sample: int) -> int | None:
        """With one seed, all samples of a row would be the same.

        A hash, and no sum, keeps the samples of two runs with neighbouring seeds apart.
        """
        if self.seed is None or sample == 0:
            return self.seed
        return int(digest(self.seed, sample), 16) % 2**31


def chosen_ids(
    rows: Mapping[str, Row], tasks: Collection[Task], limit: int | None, *, clean: bool = False
) -> list[str]:
    """The first `limit` rows of each of these tasks. With `clean`, marked rows do not count."""
    taken: Counter[Task] = Counter()
    ids = []
    for row in rows.values():
        if row.task in tasks and taken[row.task] != limit and not (clean and row.marks):
            taken[row.task] += 1
            ids.append(row.id)
    if not ids:
        kind = "unmarked rows" if clean else "rows"
        raise InputError(f"none of the {kind} is of the task {listed(tasks, 'or')}")
    return ids


class Archive:
    """A run's replies on disk, so that none is paid for twice.

    They are in the run's folder, and in that of `--replies` too unless it already holds them.
    """

    def __init__(self, run: Path, access: Access) -> None:
        self._backend = access.name
        paths = [run / REPLIES_FOLDER]
        if access.replies and access.name not in ("files", "none"):
            paths.append(access.replies)
        for path in paths:
            make_folder(path)
        self._folders = [Folder(path, ".answer.json") for path in paths]

    def reply(self, client: Client, turn: Turn, request: Request) -> Routine[Reply]:
        """The stored reply, or else the model's. Either way, it ends up in every folder."""
        # With the row's id, since two rows can have one prompt and must each keep their reply.
        spelled = replace(request, model=model_id(self._backend, request.model))
        key = digest(self._backend, asdict(turn), asdict(spelled))

        def save(reply: Reply) -> None:
            for folder in self._folders:
                if _stored_reply(folder, key) != reply:
                    folder.put(key, asdict(turn) | asdict(reply))

        # A reply file costs nothing to read again, and its author may have corrected it.
        for folder in () if self._backend == "files" else self._folders:
            if stored := _stored_reply(folder, key):
                save(stored)
                return stored
        return (yield from result_of(client.start(request, save)))


def _stored_reply(folder: Folder, key: str) -> Reply | None:
    """None for a damaged reply too, so that it is asked for again."""
    try:
        return _REPLY.validate_python(folder.get(key))
    except (InputError, ValueError):
        return None


@dataclass
class Trials:
    """Each sample of each row is asked for, scored, and tried again while the plan allows."""

    plan: Plan
    client: Client | None
    """None answers with the input unchanged."""
    archive: Archive
    queue: ScoreQueue
    results: ResultsFile
    awaited: int = 0
    """Samples that lack a reply file. They have no result yet."""
    first_malformed: InputError | None = None

    def run(self, rows: Iterable[Row], progress: Callable[[int], None]) -> None:
        """Results are written in the order of `rows`, whatever the order of the replies."""
        trials = (self._trial(row, sample) for row in rows for sample in range(self.plan.samples))
        limit = backlog(self.queue.runner) + (self.client.concurrency if self.client else 0)
        self.results.fill(trials, limit, progress)

    def _trial(self, row: Row, sample: int) -> Routine[Result | None]:
        if self.client is None:
            submission = replace(self.plan.submission(row, ""), code=row.modified_input)
            score = yield from self.results.score(submission, self.queue)
            return Result.of(submission, score, self.plan.label)
        message = user_message(row.model_dump())
        replies: list[Reply] = []
        for attempt in range(1, self.plan.attempts + 1):
            turn = Turn(row.id, sample, attempt)
            request = self.plan.request(row, turn, message)
            try:
                replies.append((yield from self.archive.reply(self.client, turn, request)))
            except DafcheckError as error:
                return self._unanswered(row, replies, error)
            text = "" if replies[-1].stop is Stop.REFUSED else replies[-1].text
            submission = self.plan.submission(row, text)
            score = yield from self.results.score(submission, self.queue)
            if score.outcome in (Outcome.PASSED, Outcome.FAULT):
                break
            message = retry_message(row.model_dump(), submission.code, score)
        return self._result(submission, score, replies)

    def _unanswered(self, row: Row, replies: list[Reply], error: DafcheckError) -> Result | None:
        if isinstance(error, Awaited):
            self.awaited += 1
            return None
        if isinstance(error, InputError):
            self.first_malformed = self.first_malformed or error
        nothing = self.plan.submission(row, "")
        return self._result(nothing, Score(Outcome.FAULT, str(error)), replies)

    def _result(self, submission: Submission, score: Score, replies: list[Reply]) -> Result:
        usage = sum((reply.usage for reply in replies), Usage())
        known = usage != Usage()  # A reply file does not say what it cost.
        answered = score.outcome is not Outcome.FAULT
        return Result.of(submission, score, self.plan.label).model_copy(
            update={
                "attempts": len(replies),
                "max_attempts": self.plan.attempts,
                "temperature": self.plan.temperature,
                "seed": self.plan.seed,
                "input_tokens": usage.input if known else None,
                "output_tokens": usage.output if known else None,
                "stop": replies[-1].stop if replies and answered else None,
            }
        )
