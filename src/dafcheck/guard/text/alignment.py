"""Lining up two versions of one declaration, which may differ only in proof text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Addition, Change, Kept
from dafcheck.guard.text.layout import Item, Token, core, items, peeled
from dafcheck.guard.text.proof_text import (
    STEERING,
    ProofText,
    has_hatch,
    stands_alone,
)

_LOOPS = (Kind.WHILE, Kind.FOR)


@dataclass(frozen=True)
class Difference:
    """The first thing that differs. One side is None where the other was added or removed."""

    before: Item | None
    after: Item | None
    within: tuple[tuple[Node, Node], ...]
    """The nodes around it, before and after, from the innermost out."""
    token: int
    """Where it is in the edited text."""


@dataclass(frozen=True)
class _Place:
    before: Node
    after: Node
    in_proof: bool


class Alignment:
    def __init__(
        self,
        old: ProofText,
        new: ProofText,
        items_of: Callable[[Node], list[Item]] = items,
    ) -> None:
        self._old, self._new = old, new
        self._items = cache(items_of)
        self.change = Change(old.member, new.member, old.rewritable)

    def difference(self) -> Difference | None:
        """If there is none, `change` is complete."""
        self.change.old_proofs = list(self._old.outermost(self._old.member))
        return self._match(self._old.member, self._new.member, in_proof=False)

    def between(self, before: Node, after: Node) -> Difference | None:
        """The first difference between two parts of the declaration, such as two clauses."""
        found = self._match(before, after, in_proof=False)
        members = (self._old.member, self._new.member)
        return found and replace(found, within=(*found.within, members))

    def _match(self, before: Node, after: Node, in_proof: bool) -> Difference | None:
        """Where they differ, `change` is left as it was."""
        if before.kind == after.kind and before.tokens == after.tokens:
            self.change.kept.append(Kept(before.first, after.first, after.last - after.first + 1))
            return None
        change = self.change
        records: tuple[list[Any], ...] = (
            change.added,
            change.removed,
            change.kept,
            change.open_loops,
        )
        sizes = [len(record) for record in records]
        found = self._match_parts(before, after, in_proof)
        if found:
            for record, size in zip(records, sizes, strict=True):
                del record[size:]
        return found

    def _match_parts(self, before: Node, after: Node, in_proof: bool) -> Difference | None:
        if before.kind == Kind.ATTRIBUTE and before.name not in STEERING:
            return Difference(before, after, (), after.first)  # `(true)` is no `true` to Dafny.
        (old_hints, old), (new_hints, new) = peeled(before), peeled(after)
        if core(old).kind != core(new).kind or core(old).operator != core(new).operator:
            return Difference(old, new, (), new.first)
        place = _Place(old, new, in_proof)
        found = (old_hints or new_hints) and self._align(old_hints, new_hints, place)
        found = found or self._align(self._items(old), self._items(new), place)
        if found:
            return Difference(found.before, found.after, (*found.within, (old, new)), found.token)
        if old.kind in _LOOPS and not old.get(Role.BODY):
            self.change.open_loops.append((old, new))
        return None

    def _align(
        self, before: Sequence[Item], after: Sequence[Item], place: _Place
    ) -> Difference | None:
        """All that is not proof must come again in order. Between two such items lies a gap."""
        position, gap = 0, []
        for number, old in enumerate(before):
            if isinstance(old, Node) and self._old.holds(old, place.before, place.in_proof):
                gap.append(old)
                continue
            end = self._find(old, after, position, place, gap)
            if isinstance(end, Difference):
                return self._explained(end, before[number:], after, place)
            self._fill(gap, after[position:end])
            position, gap = end + 1, []
        for new in after[position:]:
            if not self._may_come(new, place, gap):
                return Difference(None, new, (), _first(new))
        self._fill(gap, after[position:])
        return None

    def _find(
        self, old: Item, after: Sequence[Item], start: int, place: _Place, gap: list[Node]
    ) -> int | Difference:
        """Where `old` comes again, with nothing but proof before it."""
        near_miss = None
        for position in range(start, len(after)):
            new = after[position]
            found = self._pair(old, new, place)
            if found is None:
                return position
            if not self._may_come(new, place, gap):
                return found if found.within else near_miss or found
            near_miss = near_miss or (found if found.within else None)
        return near_miss or Difference(old, None, (), place.after.last)

    def _pair(self, old: Item, new: Item, place: _Place) -> Difference | None:
        if isinstance(old, Token) and isinstance(new, Token) and old.text == new.text:
            self.change.kept.append(Kept(old.at, new.at, 1))
            return None
        # The operands of a chain of `&&` trade roles when it is regrouped.
        if isinstance(old, Node) and isinstance(new, Node) and _role(old) == _role(new):
            return self._match(old, new, place.in_proof)
        return Difference(old, new, (), _first(new))

    def _explained(
        self, found: Difference, rest: Sequence[Item], after: Sequence[Item], place: _Place
    ) -> Difference:
        """An insertion or a deletion first shows as one item that became another."""
        old = rest[0]
        new = next((item for item in after if _first(item) <= found.token <= _last(item)), None)
        if new is None or not (stands_alone(old, place.before) or stands_alone(new, place.after)):
            return found
        later = after[after.index(new) + 1 :]
        inserted = any(self._pair(old, item, place) is None for item in later)
        if inserted or not stands_alone(old, place.before):
            return Difference(None, new, (), _first(new))
        deleted = any(self._pair(item, new, place) is None for item in rest[1:])
        if deleted or not stands_alone(new, place.after):
            return Difference(old, None, (), _first(new))
        # The variable that a `while` needs comes before it, and is not the news.
        loop = next((item for item in later if _kind(item) in _LOOPS), None)
        if loop and _kind(old) in _LOOPS and _kind(new) not in _LOOPS and _kind(loop) != _kind(old):
            return Difference(old, loop, (), _first(loop))
        return found

    def _may_come(self, new: Item, place: _Place, gap: list[Node]) -> bool:
        if isinstance(new, Token):
            return False
        if self._new.holds(new, place.after, place.in_proof):
            return True
        # Cutting the first line of an `assert ... by` leaves the statements of its proof behind.
        proofs = (part for hint in gap for part in hint.all(Role.PROOF))
        return any(new.tokens == step.tokens for proof in proofs for step in proof.children)

    def _fill(self, gap: list[Node], news: Sequence[Item]) -> None:
        """Proof that comes again in order is kept, and all the rest is added or removed."""
        if not gap and not news:
            return
        beside, waiting = tuple(gap), gap
        for new in news:
            assert isinstance(new, Node)
            kept = next((n for n, old in enumerate(waiting) if self._keeps(old, new)), None)
            if kept is None:
                self.change.added.append(Addition(new, beside))
            else:
                self.change.removed += waiting[:kept]
                waiting = waiting[kept + 1 :]
        self.change.removed += waiting

    def _keeps(self, old: Node, new: Node) -> bool:
        """What surrounds an escape hatch decides what it assumes, so that is kept only whole."""
        if old.role != new.role or core(old).kind != core(new).kind:
            return False
        if old.tokens != new.tokens and has_hatch(old) and has_hatch(new):
            return _same_but_for_layout(old, new) and self._match(old, new, True) is None
        return self._match(old, new, in_proof=True) is None


def _same_but_for_layout(old: Node, new: Node) -> bool:
    layout = {";", "(", ")"}
    return [t for t in old.tokens if t not in layout] == [t for t in new.tokens if t not in layout]


def _role(node: Node) -> str:
    return Role.FIRST if node.role == Role.SECOND else node.role


def _kind(item: Item) -> str:
    return "" if isinstance(item, Token) else item.kind


def _first(item: Item) -> int:
    return item.at if isinstance(item, Token) else item.first


def _last(item: Item) -> int:
    return item.at if isinstance(item, Token) else item.last
