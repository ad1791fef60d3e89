"""Submitting answers to the scorer from any thread. Each distinct answer is scored once."""

import atexit
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

from dafcheck.errors import InputError
from dafcheck.guard.policy import Policy
from dafcheck.storage.cache import Cache, digest, stored_proofs
from dafcheck.tasks.extraction import extract
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.rows import Row
from dafcheck.tasks.scorer import start_scoring
from dafcheck.tasks.verdict import Outcome, Score
from dafcheck.toolchain.installation import fingerprint
from dafcheck.workers.pool import Pool, Runner
from dafcheck.workers.runners import shared_runner

POLICIES = (Policy.HINTS, Policy.PROOFS)
"""What a caller may choose. Only a row's task can free the specification."""
REMEMBERED = 10_000
"""Verdicts kept in memory: several training steps' worth, in a few megabytes."""
SLOW_SECONDS = 2.0
"""A usual answer takes a twentieth of this."""


@dataclass(frozen=True)
class Submission:
    """The program in an answer, with the row and the policy that it is scored under."""

    row: Row
    code: str | None
    allow: Policy
    resource_factor: float | None = None

    @classmethod
    def of(
        cls,
        row: Row | Mapping[str, Any],
        answer: str | list[str],
        allow: str,
        resource_factor: float | None = None,
    ) -> "Submission":
        """`answer` is a reply, or each of the model's turns in a conversation."""
        turns = answer if isinstance(answer, list) else [answer]
        if not all(isinstance(turn, str) for turn in turns):
            raise InputError(f"an answer must be a string, not {answer!r:.60}")
        row = Row.of(row)
        code = extract(turns, row.modified_input)
        return cls(row, code, policy_named(allow), checked_factor(resource_factor))

    @property
    def problem(self) -> Problem:
        return Problem.of(self.row, self.allow, self.resource_factor)

    @cached_property
    def key(self) -> str:
        """A hash of all that its verdict depends on."""
        return digest(fingerprint(), astuple(self.problem), self.code)


def policy_named(allow: str) -> Policy:
    if allow not in POLICIES:
        raise InputError(f"`allow` must be 'hints' or 'proofs', not {allow!r}")
    return Policy(allow)


def checked_factor(factor: object) -> float | None:
    """Below 1, the reference itself could fail."""
    if factor is None:
        return None
    if (
        isinstance(factor, bool)
        or not isinstance(factor, int | float)
        or not 1 <= factor <= sys.float_info.max
    ):
        raise InputError(f"the resource factor must be a number of at least 1, not {factor!r:.60}")
    return float(factor)


class ScoreQueue:
    """Gives a submission its score from memory, the cache or a worker. Safe under threads.

    A slow job that starts last keeps a whole training step waiting. So once an answer to a row
    has been slow, further answers to that row overtake all others, whoever submitted those.
    """

    def __init__(self, runner: Runner, *, cache: bool = True) -> None:
        self.runner = runner
        self._cache = Cache.named("scores", enabled=cache)
        self._proofs = stored_proofs(enabled=cache)
        self._lock = threading.Lock()
        self._recent: OrderedDict[str, Future[Score]] = OrderedDict()
        self._slow_rows: dict[int, float] = {}
        """The seconds of the slowest answer so far, by the hash of the row's input."""

    def start(self, submission: Submission) -> Future[Score]:
        """The future is shared by all who submit the same, so it cannot be cancelled."""
        key = submission.key
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key]
            verdict = self._recent[key] = Future()
            verdict.set_running_or_notify_cancel()
            if len(self._recent) > REMEMBERED:
                self._recent.popitem(last=False)
        try:
            self._find(submission, verdict)
        except BaseException as error:  # Ctrl-C too, or the next to ask would wait for ever.
            fault = Score(Outcome.FAULT, f"scoring did not start: {error!r}")
            self._settle(submission, verdict, fault)
            raise
        return verdict

    def start_all(self, submissions: Sequence[Submission]) -> list[Future[Score]]:
        """Identical submissions get one verdict, even where that is a fault or a time-out.

        Those of the slowest rows start first, and then the longest programs.
        """
        ranked = sorted(submissions, key=lambda one: (-self._slowest(one), -len(one.code or "")))
        distinct = {submission.key: submission for submission in ranked}
        started = {key: self.start(submission) for key, submission in distinct.items()}
        return [started[submission.key] for submission in submissions]

    def _find(self, submission: Submission, verdict: Future[Score]) -> None:
        key = submission.key
        if stored := self._cache.get(key):
            verdict.set_result(Score(Outcome(stored[0]), stored[1]))
            return
        is_slow = bool(self._slowest(submission))
        problem, code = submission.problem, submission.code
        job = start_scoring(self.runner, problem, code, first=is_slow, stored=self._proofs)
        job.add_done_callback(lambda _: self._settle(submission, verdict, job.result()))

    def _slowest(self, submission: Submission) -> float:
        return self._slow_rows.get(hash(submission.row.modified_input), 0)

    def _settle(self, submission: Submission, verdict: Future[Score], found: Score) -> None:
        key = submission.key
        if found.seconds > max(SLOW_SECONDS, self._slowest(submission)):
            self._slow_rows[hash(submission.row.modified_input)] = found.seconds
        if found.repeatable:
            self._cache.put(key, [found.outcome, found.reason])
        else:
            with self._lock:
                self._recent.pop(key, None)
        verdict.set_result(found)


_shared: dict[tuple[Runner, bool], ScoreQueue] = {}
# The threads that would have settled the parent's futures do not survive a fork.
os.register_at_fork(after_in_child=_shared.clear)


_sized_pools: dict[int, Pool] = {}


def _pool_of(jobs: int) -> Pool:
    """The process's one pool of that size."""
    if type(jobs) is not int:
        raise InputError(f"`jobs` must be a whole number, not {jobs!r}")
    if jobs not in _sized_pools:
        atexit.register(_sized_pools.setdefault(jobs, Pool(jobs)).close)
    return _sized_pools[jobs]


def shared_queue(scheduler: str | None, cache: bool, jobs: int | None = None) -> ScoreQueue:
    """The queue that lasts as long as the process. On a cluster, `jobs` has no effect."""
    runner = shared_runner(scheduler) if scheduler or jobs is None else _pool_of(jobs)
    known = _shared.get((runner, cache))
    return known or _shared.setdefault((runner, cache), ScoreQueue(runner, cache=cache))


def score(
    row: Row | Mapping[str, Any],
    answer: str,
    *,
    allow: str = "hints",
    scheduler: str | None = None,
    cache: bool = True,
    jobs: int | None = None,
    resource_factor: float | None = None,
) -> Score:
    """Score a program, or a model's whole reply. Call it from many threads to use many cores.

    `row` needs `task` and `modified_input`, and its `output` and `library` where it has them.
    `scheduler` is a Dask cluster's address, and `jobs` caps the workers on this machine.
    `resource_factor` limits the answer's proof to that many times the reference's resources.
    """
    submission = Submission.of(row, answer, allow, resource_factor)
    return shared_queue(scheduler, cache, jobs).start(submission).result()
