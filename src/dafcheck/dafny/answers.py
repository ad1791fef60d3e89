"""Z3's answers, kept under the hash of the query that it was asked.

No key here depends on anything that dafcheck works out about a program, so no oversight in that
work can bring back the answer to another question.
"""

from dataclasses import dataclass
from typing import NamedTuple

from dafcheck.dafny.verification import BatchOutcome
from dafcheck.storage.cache import Cache, digest

MOST_REMEMBERED = 50_000
"""Answers in one worker's memory, at about 300 bytes each."""


class Query(NamedTuple):
    """What Z3 is about to be asked. A limit of 0 is no limit."""

    hash: str
    """Of Z3's version, its options and the query's whole text, without the resource limit."""
    resource_limit: int
    seconds: float
    own_limits: str
    """The limits that the program and its options set, whatever the caller has put over them."""

    @property
    def name(self) -> str:
        return f"{self.hash}:{self.own_limits}"


class Answer(NamedTuple):
    outcome: BatchOutcome
    resources: int
    seconds: float
    """Z3's processor time."""

    def fits(self, query: Query) -> bool:
        """Whether Z3 would have come to this answer within the query's limits."""
        if query.seconds and self.seconds >= query.seconds:
            return False
        is_limited = self.outcome is BatchOutcome.PROVED and query.resource_limit
        return not is_limited or self.resources < query.resource_limit


_remembered: dict[tuple[Cache, str], Answer] = {}
"""Answers that this worker has seen, oldest first. What was read from one store is kept apart from
the rest, so that a caller who does not trust that store is never given it."""


@dataclass(frozen=True)
class Answers:
    """The answers in this worker's memory and in a store."""

    stored: Cache
    failures: bool
    """Whether answers other than proofs are kept and recalled. They have no error messages."""

    def recall(self, query: Query) -> Answer | None:
        """The answer that Z3 would give, if it is known."""
        keys = [query.hash, _key_of_failure(query)] if self.failures else [query.hash]
        found = (self._get(key) for key in keys)
        return next((answer for answer in found if answer and answer.fits(query)), None)

    def keep(self, query: Query, answer: Answer) -> None:
        """Keep an answer that Z3 has just given, unless the clock or a fault decided it."""
        is_proof = answer.outcome is BatchOutcome.PROVED
        if is_proof or (self.failures and answer.outcome.is_repeatable):
            key = query.hash if is_proof else _key_of_failure(query)
            self._remember(key, answer)
            self.stored.put(key, answer)

    def _get(self, key: str) -> Answer | None:
        if (self.stored, key) not in _remembered and (entry := self.stored.get(key)):
            self._remember(key, Answer(BatchOutcome(entry[0]), *entry[1:]))
        return _remembered.get((self.stored, key))

    def _remember(self, key: str, answer: Answer) -> None:
        if len(_remembered) >= MOST_REMEMBERED:
            for oldest in list(_remembered)[: MOST_REMEMBERED // 2]:
                del _remembered[oldest]
        _remembered[self.stored, key] = answer


def forget() -> None:
    """Empty this worker's memory of answers, for tests and benchmarks that need Z3 to be asked."""
    _remembered.clear()


def _key_of_failure(query: Query) -> str:
    """A failure holds only for its own resource limit."""
    return digest(query.hash, query.resource_limit)
