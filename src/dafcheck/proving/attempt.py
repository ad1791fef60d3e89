"""What a probe asks Dafny, and how it asks."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.writing import Draft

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
    needs: tuple[str, ...] = ()
    """Declarations that it uses and `beside` does not reach. A stored verdict depends on them."""

    @property
    def beside(self) -> Declaration:
        return self.draft.beside

    @property
    def evidence(self) -> str:
        own = self.beside.node.name
        stem = self.beside.name.split(".")[-2] if own == "_ctor" else own
        return self.draft.written(f"{stem}_{self.label}")


type Proved = frozenset[Attempt]
type Inquiry[T] = Generator[Iterable[Attempt], Proved, T]
"""Yields the attempts of one round, and is sent those that Dafny proved.

All probes of all claims share a round, and each round resolves and translates the program once.
"""


def together[T](inquiries: Iterable[Inquiry[T]]) -> Inquiry[list[T]]:
    """Several inquiries in the same rounds, with their results in order."""
    waiting = dict(enumerate(inquiries))
    results: dict[int, T] = {}
    proved: Proved | None = None
    while True:
        asked: list[Attempt] = []
        for number, inquiry in list(waiting.items()):
            try:
                asked += next(inquiry) if proved is None else inquiry.send(proved)
            except StopIteration as finished:
                results[number] = finished.value
                del waiting[number]
        if not waiting:
            return [results[number] for number in sorted(results)]
        proved = yield asked


def first_proved(attempts: Iterable[Attempt]) -> Inquiry[Attempt | None]:
    asked = list(attempts)
    proved = (yield asked) if asked else frozenset()
    return next((attempt for attempt in asked if attempt in proved), None)
