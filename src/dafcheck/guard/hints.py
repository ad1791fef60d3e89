"""Hints: what the guard lets an answer add, and so what a task may take away."""

from collections.abc import Iterator
from enum import StrEnum

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role


class Hint(StrEnum):
    """Each value is the keyword that starts it."""

    INVARIANT = "invariant"
    ASSERT = "assert"
    DECREASES = "decreases"


def hint_kind(node: Node) -> Hint | None:
    """`decreases *` is no hint: it gives up a proof of termination, and is part of a contract."""
    if node.kind == Kind.CLAUSE:
        if node.role == Role.DECREASES:
            return None if node.gives_up_termination else Hint.DECREASES
        return Hint.INVARIANT if node.role == Role.INVARIANT else None
    statement = node.children[0] if node.kind == Kind.BY_PROOF else node
    return Hint.ASSERT if statement.kind == Kind.ASSERT else None


def hints(tree: Node) -> Iterator[Node]:
    """The outermost hints, in source order. Each covers its keyword, its `by` block and its `;`."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if hint_kind(node):
            yield node
        else:
            waiting.extend(reversed(node.children))
