"""The layout of a statement. Indentation alone shows grouping, so a line holds one connective."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

LONGEST_JOINED = 90
"""Characters. Past this, parts that could share a line are easier to read apart."""


class Shape(Enum):
    PLAIN = auto()
    """One line with no connective, so it can stand beside another."""
    LINE = auto()
    """One line with one kind of connective."""
    LIST = auto()
    """A heading such as `all of these:`, and its bullets."""
    BLOCK = auto()


@dataclass(frozen=True)
class Outline:
    lines: tuple[str, ...]
    shape: Shape = Shape.BLOCK


def plain(line: str) -> Outline:
    return Outline((line,), Shape.PLAIN)


def stacked(parts: Iterable[Outline]) -> Outline:
    return Outline(tuple(line for part in parts for line in part.lines))


def headed(heading: str, body: Outline) -> Outline:
    """All that is indented is in the heading's scope, and nothing else is."""
    return Outline((f"{heading}:", *(f"  {line}" for line in body.lines)))


def led(lead: str, body: Outline) -> Outline:
    """For a lead such as `then`, which reads on into its body."""
    if body.shape is Shape.BLOCK:
        return headed(lead, body)
    return Outline((f"{lead} {body.lines[0]}", *body.lines[1:]))


def bulleted(heading: str, items: Iterable[Outline]) -> Outline:
    bullets = (
        f"{'  ' if at else '- '}{line}" for item in items for at, line in enumerate(item.lines)
    )
    return Outline(headed(heading, Outline(tuple(bullets))).lines, Shape.LIST)


def side_by_side(pattern: str, *parts: Outline) -> Outline | None:
    """The parts in the places of `{}`, if that is short and can be grouped in only one way."""
    line = pattern.format(*(part.lines[0] for part in parts))
    fits = len(line) <= LONGEST_JOINED and all(part.shape is Shape.PLAIN for part in parts)
    return Outline((line,), Shape.LINE) if fits else None


def all_of(parts: Sequence[Outline]) -> Outline:
    return _joined(parts, "{} and {}", "all of these")


def any_of(parts: Sequence[Outline]) -> Outline:
    return _joined(parts, "{} or {}", "at least one of these")


def conditional(premise: Outline, conclusion: Outline) -> Outline:
    short = side_by_side("if {}, then {}", premise, conclusion)
    return Outline(short.lines) if short else stacked([led("if", premise), led("then", conclusion)])


def _joined(parts: Sequence[Outline], pair: str, heading: str) -> Outline:
    if len(parts) == 1:
        return parts[0]
    return (side_by_side(pair, *parts) if len(parts) == 2 else None) or bulleted(heading, parts)
