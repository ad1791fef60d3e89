"""Telling an entry that was added to a list, or taken from it, from one that was changed.

Where an argument, a parameter or a `case` is inserted, the first difference is between it and the
entry that it pushed along, though that one did not change.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role

_SEPARATORS = frozenset(",()[]{}|")
_BESIDE_LISTS = (Kind.CLAUSE, Kind.ATTRIBUTE)


@dataclass(frozen=True)
class Entry:
    """A `case` of a node, or what stands between two of its separators, such as `name := value`."""

    parent: Node
    first: int
    last: int

    @property
    def tokens(self) -> tuple[str, ...]:
        return tuple(self.parent.source.tokens[self.first : self.last + 1])

    @property
    def node(self) -> Node | None:
        """The child that is the whole entry, if one is."""
        span = (self.first, self.last)
        return next((one for one in self.parent.children if (one.first, one.last) == span), None)


def lost_or_gained(before: Node, after: Node, token: int) -> tuple[Entry | None, Entry | None]:
    """The entry that was removed or the one that was added, at this token of the edited text."""
    if before.kind == after.kind == Kind.LET:
        return _binding_lost_or_gained(before, after)
    old, new = _entries(before), _entries(after)
    if len(old) == len(new):
        return None, None
    here = next((number for number, entry in enumerate(new) if token <= entry.last), len(new))
    were, are = ([entry.tokens for entry in entries] for entries in (old, new))
    for action, start, _, new_start, _ in SequenceMatcher(None, were, are, False).get_opcodes():
        if new_start == here and action == "delete":
            return old[start], None
        if new_start == here and action == "insert":
            return None, new[here]
    return None, None


def _binding_lost_or_gained(before: Node, after: Node) -> tuple[Entry | None, Entry | None]:
    """A chain of lets is a list too, though each holds the next."""
    old, new = list(_bindings(before)), list(_bindings(after))
    if old[0].tokens == new[0].tokens:
        return None, None
    if old[0].tokens in (entry.tokens for entry in new):
        return None, new[0]
    return old[0] if new[0].tokens in (entry.tokens for entry in old) else None, None


def _bindings(node: Node) -> Iterator[Entry]:
    while node.kind == Kind.LET:
        rest = node.children[-1]
        yield Entry(node, node.first, rest.first - 1)
        node = rest


def _entries(node: Node) -> list[Entry]:
    def is_between(part: Node | int) -> bool:
        if isinstance(part, int):
            return node.source.tokens[part] in _SEPARATORS
        return part.kind in _BESIDE_LISTS or part.role == Role.BODY or _is_case(part)

    found = [Entry(node, case.first, case.last) for case in filter(_is_case, node.children)]
    for is_gap, group in groupby(node.parts(), is_between):
        parts = list(group)
        if not is_gap and any(isinstance(part, Node) for part in parts):
            spans = [(p, p) if isinstance(p, int) else (p.first, p.last) for p in parts]
            found.append(Entry(node, spans[0][0], spans[-1][1]))
    return sorted(found, key=lambda entry: entry.first)


def _is_case(node: Node) -> bool:
    return node.source.tokens[node.first] == "case"
