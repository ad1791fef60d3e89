"""The four ways to break a hint."""

from collections.abc import Callable, Iterator

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.tasks.building.layout import Cut

_STRICTNESS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_TRUTH = {"true": "false", "false": "true"}


def deletions(hint: Node) -> Iterator[Cut]:
    yield hint.first, hint.last, ""


def flipped_comparisons(hint: Node) -> Iterator[Cut]:
    for node in _claim(hint):
        for part in node.parts():
            # The operator is asked for too, since `>>` is two tokens.
            if isinstance(part, int) and node.source.tokens[part] in node.operator.split():
                flipped = _STRICTNESS.get(node.source.tokens[part])
                yield from [(part, part, flipped)] if flipped else []


def dropped_conjuncts(hint: Node) -> Iterator[Cut]:
    """Each cut takes in a token of the side that stays, which so keeps its place in the line."""
    for node in _claim(hint):
        if node.operator == "&&" and len(node.children) == 2:
            left, right = node.children
            if left.operator != "&&":
                yield left.first, right.first, right.tokens[0]
            yield left.last, right.last, left.tokens[-1]


def changed_literals(hint: Node) -> Iterator[Cut]:
    for node in _claim(hint):
        if node.kind != Kind.LITERAL:
            continue
        if node.text in _TRUTH:
            yield node.first, node.last, _TRUTH[node.text]
        elif node.text.isdecimal():
            near = (int(node.text) + 1, int(node.text) - 1)
            yield from ((node.first, node.last, str(number)) for number in near if number >= 0)


BREAKS: dict[str, Callable[[Node], Iterator[Cut]]] = {
    "deleted": deletions,
    "strictness-flipped": flipped_comparisons,
    "conjunct-dropped": dropped_conjuncts,
    "literal-changed": changed_literals,
}
"""By the name that a row's `meta` gives."""


def _claim(node: Node) -> Iterator[Node]:
    """What a hint says, without its attributes and the proof after `by`."""
    yield node
    for child in node.children:
        if child.kind != Kind.ATTRIBUTE and child.role != Role.PROOF:
            yield from _claim(child)
