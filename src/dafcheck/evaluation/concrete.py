"""Dafny's values as Python holds them, and the two ways in which an expression can have none.

An integer or a bit vector is an `int`, a real a `Fraction`, a character a `str`, a sequence a
`tuple`, a set a `frozenset` and a function a callable. The rest have classes here.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

MOST_PARTS = 20_000
"""The largest `size` of a value. Sharing lets a few steps build one that takes hours to hash."""

type Concrete = Any
"""Dafny has checked the types of all that is evaluated, so Python need not."""


class NoValue(Exception):
    """Evaluation stopped, for the reason in the message. Any other exception is our own bug."""


class IllFormed(NoValue):
    """Dafny would reject the expression for these values, as it would an index out of range."""


class Unsupported(NoValue):
    """The interpreter cannot tell: it lacks a feature, or has reached one of its limits."""


def require(condition: object, complaint: str) -> None:
    """Check one of Dafny's conditions for an expression to be well formed."""
    if not condition:
        raise IllFormed(complaint)


@dataclass(frozen=True)
class Record:
    """A value of a datatype. A tuple is one whose constructor has no name."""

    constructor: str
    names: tuple[str, ...]
    fields: tuple[Concrete, ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """The hash is kept, since a recursive call is looked up by each tail of a list in turn."""
        return hash((self.constructor, self.fields))

    @cached_property
    def size(self) -> int:
        return size(self.fields)

    @classmethod
    def tuple_of(cls, fields: Iterable[Concrete]) -> "Record":
        held = tuple(fields)
        return cls("", tuple(map(str, range(len(held)))), held)

    def __getitem__(self, name: str) -> Concrete:
        require(name in self.names, "the value has no such field")
        return self.fields[self.names.index(name)]

    def updated(self, changes: Mapping[str, Concrete]) -> "Record":
        require(changes.keys() <= set(self.names), "the value has no such field")
        fields = map(changes.get, self.names, self.fields)
        return Record(self.constructor, self.names, tuple(fields))


@dataclass(frozen=True)
class Map:
    items: frozenset[tuple[Concrete, Concrete]]

    @classmethod
    def of(cls, items: Iterable[tuple[Concrete, Concrete]]) -> "Map":
        return cls(frozenset(dict(items).items()))

    @cached_property
    def table(self) -> dict[Concrete, Concrete]:
        return dict(self.items)


@dataclass(frozen=True)
class Multiset:
    items: frozenset[tuple[Concrete, int]]

    @classmethod
    def of(cls, elements: Iterable[Concrete] | Mapping[Concrete, int]) -> "Multiset":
        return cls(frozenset((+Counter(elements)).items()))

    @cached_property
    def counts(self) -> Counter[Concrete]:
        return Counter(dict(self.items))


@dataclass(frozen=True)
class Array:
    """An array's cells, now and when the method was called. Its name is its identity."""

    name: str
    cells: tuple[Concrete, ...] = field(compare=False)
    old_cells: tuple[Concrete, ...] = field(compare=False)
    """With several dimensions, both are tuples of rows."""
    is_new: bool | None = field(default=None, compare=False)
    """Whether the method allocated it, where that is known."""


COMPOUND = frozenset({tuple, frozenset, Record, Map, Multiset, Array})


def size(value: Concrete) -> int:
    """The number of parts in a value, written out in full. Counting stops past `MOST_PARTS`."""
    kind = type(value)
    if kind not in COMPOUND:
        return 1
    if kind is Record:
        return int(value.size)
    total = 1
    for part in value.items if kind is Multiset else _parts(value):
        total += size(part[0]) * part[1] if kind is Multiset else size(part)
        if total > MOST_PARTS:
            break
    return total


def members(collection: Concrete) -> tuple[Concrete, ...]:
    """What is `in` a collection, as often as it counts towards its cardinality."""
    if isinstance(collection, Map):
        return tuple(collection.table)
    if isinstance(collection, Multiset):
        return tuple(collection.counts.elements())
    return collection.cells if isinstance(collection, Array) else tuple(collection)


def contents(value: Concrete) -> Iterator[Concrete]:
    """The value, and all that is inside it."""
    waiting = [value]
    while waiting:
        yield (part := waiting.pop())
        if type(part) in COMPOUND:
            waiting += _parts(part)[::-1]


def _parts(value: Concrete) -> tuple[Concrete, ...]:
    if isinstance(value, Map):
        return (*value.table, *value.table.values())
    return value.fields if isinstance(value, Record) else members(value)
