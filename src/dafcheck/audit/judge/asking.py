"""Getting a validated answer for each item, in as few calls as will do."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from pydantic import ValidationError

from dafcheck.audit.judge import transport
from dafcheck.audit.judge.answers import ItemAnswer
from dafcheck.audit.judge.store import ReplyStore
from dafcheck.audit.judge.transport import ClaimItem, Invalid
from dafcheck.errors import Fault
from dafcheck.models.backend import Awaited, Request, Stop
from dafcheck.models.client import Client
from dafcheck.storage.cache import digest
from dafcheck.text import counted
from dafcheck.workers.schedule import Routine, as_finished, result_of

MOST_ITEMS = 100
MOST_CHARACTERS = 400_000
"""In one request: about half of a context of 200,000 tokens."""

_ASKED_AGAIN = "askedAgain"
"""Stored in an answer's place with its batch's keys, so that a run which resumes makes the same
second request, and not a third for what the second reply also got wrong."""

_CUT_OFF = "the model's reply was cut off; raise --max-tokens"
_REFUSED = "the model refused"
_INVALID = "the model twice gave no valid answer"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Unanswered:
    """Why the model gave no answer about an item. Branch on `kind`; `reason` is for people."""

    class Kind(Enum):
        AWAITED = auto()
        """The request is in a folder, and nobody has written its reply yet."""
        UNUSABLE_REPLY = auto()
        """The model was reached, but its reply was cut off, a refusal, or twice invalid."""
        FAULT = auto()
        """The request failed."""

    reason: str
    kind: Kind

    @property
    def awaited(self) -> bool:
        return self.kind is Unanswered.Kind.AWAITED


@dataclass(frozen=True)
class Stage[A: ItemAnswer]:
    name: str
    model: str
    system: str
    answer: type[A]
    most_items: int = MOST_ITEMS


@dataclass(frozen=True)
class _Batch:
    items: Mapping[str, ClaimItem]
    """By their keys in the store."""
    second_try: bool = False

    def only(self, keys: Sequence[str], *, second_try: bool) -> "_Batch":
        return _Batch({key: self.items[key] for key in keys}, second_try)


@dataclass
class Asker:
    """Answers items from the store where it can, and asks the model about the rest in batches."""

    client: Client | None
    """With none, only what is stored is answered."""
    store: ReplyStore
    domain: str | None
    max_tokens: int | None = None
    progress: Callable[[str, int, int], None] = lambda _stage, _done, _total: None
    batch_size: int = MOST_ITEMS

    def ask[A: ItemAnswer](
        self, stage: Stage[A], items: Sequence[ClaimItem]
    ) -> list[A | Unanswered | None]:
        """None where there is no model to ask. Equal items are asked about once."""
        setting = digest(stage.name, stage.model, stage.system, self.domain)
        keys = [digest(setting, item.fields, item.definitions) for item in items]
        distinct = dict(zip(keys, items, strict=True))
        stored = {key: self.store.get(key) for key in distinct}
        found: dict[str, A | Unanswered] = {
            key: answer for key in stored if (answer := _recalled(stage.answer, stored[key]))
        }
        batches = list(_resumed(distinct, stored))
        taken = {key for batch in batches for key in batch.items} | found.keys()
        fresh = {key: item for key, item in distinct.items() if key not in taken}
        batches += map(_Batch, _batched(fresh, min(stage.most_items, self.batch_size)))
        if self.client and batches:
            label = f"Asking the model to {stage.name}"
            self.progress(label, len(found), len(distinct))
            sending = (self._send(self.client, stage, batch, found) for batch in batches)
            for _ in as_finished(sending, self.client.concurrency):
                self.progress(label, len(found), len(distinct))
        return [found.get(key) for key in keys]

    def _send[A: ItemAnswer](
        self, client: Client, stage: Stage[A], batch: _Batch, found: dict[str, A | Unanswered]
    ) -> Routine[None]:
        """Ask about one batch, note in `found` what came of it, and ask again for what is left."""
        keys = list(batch.items)
        items = transport.identified(list(batch.items.values()))
        schema = transport.schema_of(stage.answer, list(items))
        system = f"{stage.system}\n{json.dumps(schema)}"
        user = transport.message(self.domain, items)
        sample = int(batch.second_try)
        request = Request(stage.name, stage.model, system, user, schema, sample, self.max_tokens)
        try:
            reply = yield from result_of(client.start(request))
        except Fault as fault:
            awaited = isinstance(fault, Awaited)
            for key in keys if awaited and batch.second_try else ():
                if key not in found:
                    self.store.record(key, {_ASKED_AGAIN: keys})
            kind = Unanswered.Kind.AWAITED if awaited else Unanswered.Kind.FAULT
            _give_up(found, keys, Unanswered(str(fault), kind))
            return
        if reply.stop is Stop.END:
            answers = transport.answers_in(reply.text, stage.answer, list(items))
            if again := self._accept(stage, batch, answers.values(), found):
                yield self._send(client, stage, batch.only(again, second_try=True), found)
        elif len(keys) > 1:
            for half in (keys[: len(keys) // 2], keys[len(keys) // 2 :]):
                smaller = batch.only(half, second_try=batch.second_try)
                yield self._send(client, stage, smaller, found)
        else:
            reason = _CUT_OFF if reply.stop is Stop.CUT_OFF else _REFUSED
            _give_up(found, keys, Unanswered(reason, Unanswered.Kind.UNUSABLE_REPLY))

    def _accept[A: ItemAnswer](
        self,
        stage: Stage[A],
        batch: _Batch,
        answers: Iterable[A | Invalid],
        found: dict[str, A | Unanswered],
    ) -> list[str]:
        """Keep the valid answers, and return the keys of those that get a second try."""
        again: dict[str, str] = {}
        for key, answer in zip(batch.items, answers, strict=True):
            if not isinstance(answer, Invalid):
                found[key] = answer
                self.store.put(key, answer.model_dump())
            elif batch.second_try:
                reason = f"{_INVALID}: {answer.reason}"
                _give_up(found, [key], Unanswered(reason, Unanswered.Kind.UNUSABLE_REPLY))
            else:
                again[key] = answer.reason
        if not again:
            return []
        # Whoever writes replies by hand has no other way to learn what was wrong with one.
        count, reason = counted(len(again), "invalid answer"), next(iter(again.values()))
        logger.warning("Asking once more, after %s in the %s pass: %s", count, stage.name, reason)
        return list(again)


def _give_up[A](found: dict[str, A | Unanswered], keys: Sequence[str], why: Unanswered) -> None:
    """A batch that is resumed may hold items that have their answer already."""
    for key in keys:
        found.setdefault(key, why)


def _resumed(items: Mapping[str, ClaimItem], stored: Mapping[str, object]) -> Iterator[_Batch]:
    """The second tries that an earlier run asked for, less the items that have gone since."""
    taken: set[str] = set()
    for key, value in stored.items():
        keys = value.get(_ASKED_AGAIN) if isinstance(value, dict) else None
        if isinstance(keys, list) and key not in taken:
            left = [other for other in map(str, keys) if other in items and other not in taken]
            taken.update(left)
            yield from [_Batch({other: items[other] for other in left}, True)] if left else []


def _recalled[A: ItemAnswer](answer: type[A], stored: object) -> A | None:
    try:
        return answer.model_validate(stored)
    except ValidationError:
        return None


def _batched(items: Mapping[str, ClaimItem], most: int) -> Iterator[dict[str, ClaimItem]]:
    batch: dict[str, ClaimItem] = {}
    stated: set[str] = set()
    size = 0
    for key, item in items.items():
        more = item.size + sum(len(text) for text in item.definitions if text not in stated)
        if batch and (len(batch) == most or size + more > MOST_CHARACTERS):
            yield batch
            batch, stated, size = {}, set(), 0
            more = item.size + sum(map(len, item.definitions))
        batch[key] = item
        stated.update(item.definitions)
        size += more
    if batch:
        yield batch
