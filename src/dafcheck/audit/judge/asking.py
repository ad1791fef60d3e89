"""Getting a validated answer for each item, in as few calls as will do."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from pydantic import ValidationError

from dafcheck.audit import released
from dafcheck.audit.judge import transport
from dafcheck.audit.judge.answers import ItemAnswer
from dafcheck.audit.judge.posted import Posting, postings
from dafcheck.audit.judge.store import Briefing, ReplyStore, key_of
from dafcheck.audit.judge.transport import ClaimItem, Invalid
from dafcheck.errors import Fault
from dafcheck.models.backend import Awaited, Request, Stop, TooLong
from dafcheck.models.client import Client
from dafcheck.models.files import Files
from dafcheck.text import counted
from dafcheck.workers.schedule import Routine, as_finished, result_of

MOST_ITEMS = 100
MOST_CHARACTERS = 400_000
"""In one request: about half of a context of 200,000 tokens."""

_CUT_OFF = "the model's reply was cut off; raise --max-tokens"
_REFUSED = "the model refused"
_INVALID = "the model twice gave no valid answer"
_CORRECT = "Correct the reply file to fit its request's `schema`, and repeat the command"
_MOST_LISTED = 10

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
class Answered[A: ItemAnswer]:
    answer: A
    changes: Sequence[str] = ()
    """The ways in which it is out of date, each as a phrase."""


@dataclass(frozen=True)
class Stage[A: ItemAnswer]:
    name: str
    model: str
    system: str
    answer: type[A]
    most_items: int = MOST_ITEMS


@dataclass(frozen=True)
class Topic:
    """One claim in one pass."""

    item: ClaimItem
    old_item: ClaimItem | None = None
    """The item with the statement that version 0.1.0 showed, if its reply may be used."""
    old_findings: Sequence[released.OldFinding] = ()


@dataclass(frozen=True)
class _Batch:
    items: Mapping[str, ClaimItem]
    """By their keys in the store."""
    second_try: bool = False

    def only(self, keys: Sequence[str], *, second_try: bool) -> "_Batch":
        return _Batch({key: self.items[key] for key in keys}, second_try)


@dataclass
class _Work[A: ItemAnswer]:
    """What is known so far of each item of one pass, by its key."""

    stage: Stage[A]
    found: dict[str, Answered[A] | Unanswered] = field(default_factory=dict)
    unasked: dict[str, ClaimItem] = field(default_factory=dict)
    invalid: dict[str, str] = field(default_factory=dict)
    """Why the reply file of an earlier run is invalid, for the items that get a second try."""

    def give_up(self, keys: Iterable[str], reason: str, kind: Unanswered.Kind) -> None:
        """An item that has an answer which is out of date keeps it."""
        for key in keys:
            self.found.setdefault(key, Unanswered(reason, kind))


@dataclass
class Asker:
    """Answers items from the store where it can, and asks the model about the rest in batches.

    A recorded reply that is out of date is used, and says so. Only a live model is asked again,
    and only if it would learn something new about the claim.
    """

    client: Client | None
    """With none, only what is stored is answered."""
    store: ReplyStore
    domain: str | None
    language: str
    files: Files | None = None
    """The client's backend, if that is `files`."""
    max_tokens: int | None = None
    progress: Callable[[str, int, int], None] = lambda _stage, _done, _total: None
    batch_size: int = MOST_ITEMS

    def ask[A: ItemAnswer](
        self, stage: Stage[A], topics: Sequence[Topic]
    ) -> list[Answered[A] | Unanswered | None]:
        """None where there is no model to ask. Items with one key are asked about once."""
        keys = [self._key(stage, topic.item) for topic in topics]
        alike: dict[str, list[Topic]] = {}
        for key, topic in zip(keys, topics, strict=True):
            alike.setdefault(key, []).append(topic)
        work = _Work(stage)
        for key in alike:
            self._recall(work, key, alike[key])
        if self.files:
            self._collect(work, self.files, alike)
        if self.client and work.unasked:
            self._ask_model(self.client, work, len(alike))
        return [work.found.get(key) for key in keys]

    def _key[A: ItemAnswer](self, stage: Stage[A], item: ClaimItem) -> str:
        return key_of(stage.name, stage.model, self.domain, item)

    def _recall[A: ItemAnswer](self, work: _Work[A], key: str, alike: Sequence[Topic]) -> None:
        """Answer an item from the folder or the cache, or else note that it is to be asked."""
        item = _merged(alike)
        now = Briefing.of(work.stage.system, item)
        if recorded := next(self._recorded(work.stage, key, alike), None):
            answer, then = recorded
            work.found[key] = Answered(answer, then.changes(now))
            if self.files or not self.client or not then.lacks(now):
                return
        if cached := _recalled(work.stage.answer, self.store.cached(key, now)):
            self._keep(work, key, cached, now, now)
        else:
            work.unasked[key] = item

    def _recorded[A: ItemAnswer](
        self, stage: Stage[A], key: str, alike: Sequence[Topic]
    ) -> Iterator[tuple[A, Briefing]]:
        """The valid replies in the user's folder, the newer format first."""
        stored = self.store.recorded(key)
        if stored and stored.briefing and (answer := _recalled(stage.answer, stored.reply)):
            yield answer, stored.briefing
        for topic in alike if self.store.folder else ():
            if old := topic.old_item:
                setting = (stage.name, stage.model, self.language, self.domain)
                told = (old.fields, old.definitions, topic.old_findings)
                for old_key, findings in released.reply_keys(*setting, *told):
                    stored = self.store.recorded(old_key)
                    if stored and (answer := _recalled(stage.answer, stored.reply)):
                        seen = replace(old, fields={**old.fields, "findings": findings})
                        yield answer, Briefing.of(released.prompt(stage.name, self.language), seen)

    def _collect[A: ItemAnswer](
        self, work: _Work[A], files: Files, alike: Mapping[str, Sequence[Topic]]
    ) -> None:
        """Take what the requests that are already in the folder say of the items to be asked."""
        stage = work.stage
        names = {
            key: {key, *(self._key(stage, one.old_item) for one in alike[key] if one.old_item)}
            for key in work.unasked
        }
        posted = postings(files, stage.name, stage.answer, set().union(*names.values()))
        for key, item in list(work.unasked.items()):
            own = [posting for name in sorted(names[key]) for posting in posted.get(name, ())]
            self._settle(work, key, Briefing.of(stage.system, item), own)
            if key in work.found:
                del work.unasked[key]

    def _settle[A: ItemAnswer](
        self, work: _Work[A], key: str, now: Briefing, posted: Sequence[Posting[A]]
    ) -> None:
        for posting in sorted(posted, key=lambda posting: len(posting.briefing.changes(now))):
            if isinstance(posting.answer, work.stage.answer):
                self._keep(work, key, posting.answer, posting.briefing, now)
                return
        current = [posting for posting in posted if not posting.briefing.changes(now)]
        invalid = [one.answer.reason for one in current if isinstance(one.answer, Invalid)]
        if waiting := [posting.reply_file for posting in current if posting.answer is None]:
            work.give_up([key], str(Awaited.at(waiting[0])), Unanswered.Kind.AWAITED)
        elif len(invalid) > 1:
            reason = f"{_INVALID}: {invalid[-1]}. {_CORRECT}"
            work.give_up([key], reason, Unanswered.Kind.UNUSABLE_REPLY)
        elif invalid:
            work.invalid[key] = invalid[0]

    def _keep[A: ItemAnswer](
        self, work: _Work[A], key: str, answer: A, then: Briefing, now: Briefing
    ) -> None:
        work.found[key] = Answered(answer, then.changes(now))
        self.store.put(key, then, answer.model_dump())

    def _ask_model[A: ItemAnswer](self, client: Client, work: _Work[A], total: int) -> None:
        size = min(work.stage.most_items, self.batch_size)
        batches = []
        for second_try in (True, False):
            items = {k: v for k, v in work.unasked.items() if (k in work.invalid) == second_try}
            batches += [_Batch(batch, second_try) for batch in _batched(items, size)]
        self._warn_of_second_try(work.stage.name, work.invalid)
        label = f"Asking the model to {work.stage.name}"
        self.progress(label, len(work.found), total)
        sending = (self._send(client, work, batch) for batch in batches)
        for _ in as_finished(sending, client.concurrency):
            self.progress(label, len(work.found), total)

    def _send[A: ItemAnswer](self, client: Client, work: _Work[A], batch: _Batch) -> Routine[None]:
        """Ask about one batch, note what came of it, and ask again for what is left."""
        stage, keys = work.stage, list(batch.items)
        items = transport.identified(list(batch.items.values()))
        schema = transport.schema_of(stage.answer)
        system = f"{stage.system}\n{json.dumps(schema)}"
        user = transport.message(self.domain, items)
        sample = int(batch.second_try)
        request = Request(stage.name, stage.model, system, user, schema, sample, self.max_tokens)
        try:
            reply = yield from result_of(client.start(request))
        except TooLong as fault:
            yield from self._halve(client, work, batch, str(fault), Unanswered.Kind.FAULT)
            return
        except Fault as fault:
            kind = Unanswered.Kind.AWAITED if isinstance(fault, Awaited) else Unanswered.Kind.FAULT
            work.give_up(keys, str(fault), kind)
            return
        if reply.stop is Stop.END:
            answers = transport.answers_in(reply.text, stage.answer, list(items))
            for name, answer in answers.items():
                if self.files and isinstance(answer, Invalid):
                    answers[name] = answer.located(self.files.reply_file(request), name)
            if again := self._accept(work, batch, answers.values()):
                yield self._send(client, work, batch.only(again, second_try=True))
        else:
            reason = _CUT_OFF if reply.stop is Stop.CUT_OFF else _REFUSED
            yield from self._halve(client, work, batch, reason, Unanswered.Kind.UNUSABLE_REPLY)

    def _halve[A: ItemAnswer](
        self, client: Client, work: _Work[A], batch: _Batch, reason: str, kind: Unanswered.Kind
    ) -> Routine[None]:
        """Ask about each half of a batch, or give up on a single item for this reason."""
        keys = list(batch.items)
        if len(keys) == 1:
            work.give_up(keys, reason, kind)
            return
        for half in (keys[: len(keys) // 2], keys[len(keys) // 2 :]):
            yield self._send(client, work, batch.only(half, second_try=batch.second_try))

    def _accept[A: ItemAnswer](
        self, work: _Work[A], batch: _Batch, answers: Iterable[A | Invalid]
    ) -> list[str]:
        """Keep the valid answers, and return the keys of those that get a second try."""
        again: dict[str, str] = {}
        for (key, item), answer in zip(batch.items.items(), answers, strict=True):
            if not isinstance(answer, Invalid):
                briefing = Briefing.of(work.stage.system, item)
                self._keep(work, key, answer, briefing, briefing)
            elif batch.second_try:
                work.give_up([key], f"{_INVALID}: {answer.reason}", Unanswered.Kind.UNUSABLE_REPLY)
            else:
                again[key] = answer.reason
        self._warn_of_second_try(work.stage.name, again)
        return list(again)

    def _warn_of_second_try(self, stage: str, reasons: Mapping[str, str]) -> None:
        """Whoever writes replies by hand has no other way to learn what was wrong with one."""
        if not reasons:
            return
        count, faults = counted(len(reasons), "invalid answer"), list(reasons.values())
        said = f" {faults[0]}"
        if self.files:
            shown = "".join(f"\n  {fault}" for fault in faults[:_MOST_LISTED])
            said = f"{shown}\n{_CORRECT}. Or answer the new request."
        logger.warning("Asking once more, after %s in the %s pass:%s", count, stage, said)


def _merged(alike: Sequence[Topic]) -> ClaimItem:
    """One item with the findings of all, for claims that differ in nothing but their proofs."""
    item = alike[0].item
    if not alike[1:] or "findings" not in item.fields:
        return item
    findings = dict.fromkeys(told for topic in alike for told in topic.item.fields["findings"])
    return replace(item, fields={**item.fields, "findings": list(findings)})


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
