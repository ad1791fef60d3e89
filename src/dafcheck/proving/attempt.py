"""Attempts, which are new declarations for Dafny to prove, and inquiries, which ask for them."""

from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.writing import Draft
from dafcheck.proving.ending import Ending

LEMMA_RESOURCES = 1_000_000
"""Twice what the dearest successful lemma probe was measured to need."""
METHOD_RESOURCES = 300_000


@dataclass(frozen=True)
class Attempt:
    """One lemma or method. Only its proof is evidence: a failure says nothing."""

    draft: Draft
    label: str
    """Its name as evidence is that of the declaration beside it, then `_` and this."""
    resources: int = LEMMA_RESOURCES

    @property
    def beside(self) -> Declaration:
        return self.draft.beside

    @property
    def evidence(self) -> str:
        own = self.beside.node.name
        stem = self.beside.name.split(".")[-2] if own == "_ctor" else own
        return self.draft.written(f"{stem}_{self.label}")


type Endings = Mapping[Attempt, Ending]
type Inquiry[T] = Generator[Iterable[Attempt], Endings, T]
"""A generator that yields the attempts of one round, and is sent how they ended.

All probes of all claims share a round, and each round resolves and translates the program once.
"""


def ask(attempts: Iterable[Attempt]) -> Inquiry[dict[Attempt, Ending]]:
    """How each of these attempts ends, in their order. It takes one round, if there are any."""
    asked = list(attempts)
    endings = (yield asked) if asked else {}
    return {attempt: endings[attempt] for attempt in asked}


def ending_of(attempt: Attempt) -> Inquiry[Ending]:
    return (yield [attempt])[attempt]


def all_proved(attempts: Iterable[Attempt]) -> Inquiry[list[Attempt]]:
    """Those that Dafny proves. To conclude anything from the rest, look at their endings."""
    endings = yield from ask(attempts)
    return [attempt for attempt, ending in endings.items() if ending is Ending.PROVED]


def first_proved(attempts: Iterable[Attempt]) -> Inquiry[Attempt | None]:
    return next(iter((yield from all_proved(attempts))), None)


def together[T](inquiries: Iterable[Inquiry[T]]) -> Inquiry[list[T]]:
    """Several inquiries in the same rounds, with their results in order."""
    waiting = dict(enumerate(inquiries))
    results: dict[int, T] = {}
    endings: Endings | None = None
    while True:
        asked: list[Attempt] = []
        for number, inquiry in list(waiting.items()):
            try:
                asked += next(inquiry) if endings is None else inquiry.send(endings)
            except StopIteration as finished:
                results[number] = finished.value
                del waiting[number]
        if not waiting:
            return [results[number] for number in sorted(results)]
        endings = yield asked


def gathered[T](inquiries: Iterable[Inquiry[T | None]]) -> Inquiry[list[T]]:
    """The same as `together`, less each result that is None."""
    return [result for result in (yield from together(inquiries)) if result is not None]


def recorded[T](inquiry: Inquiry[T]) -> Inquiry[tuple[T, Endings]]:
    """An inquiry's result, and the ending of every attempt that it made."""
    record: dict[Attempt, Ending] = {}
    try:
        attempts = next(inquiry)
        while True:
            record |= yield from ask(attempts)
            attempts = inquiry.send(record)
    except StopIteration as finished:
        return finished.value, record
