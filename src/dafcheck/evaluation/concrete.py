"""Dafny's values as Python holds them.

A number is an `int` or a `Fraction`, a character a `str`, a sequence a `tuple` and a set a
`frozenset`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

type Concrete = Any
"""Dafny has checked the types of all that is evaluated, so Python need not."""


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
        """A recursive function is looked up by each tail of its argument in turn."""
        return hash((self.constructor, self.fields))

    @classmethod
    def tuple_of(cls, fields: Iterable[Concrete]) -> "Record":
        held = tuple(fields)
        return cls("", tuple(map(str, range(len(held)))), held)

    def __getitem__(self, name: str) -> Concrete:
        return self.fields[self.names.index(name)]

    def updated(self, changes: Mapping[str, Concrete]) -> "Record":
        fields = (changes.get(n, old) for n, old in zip(self.names, self.fields, strict=True))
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
    def of(cls, elements: Iterable[Concrete] | Counter[Concrete]) -> "Multiset":
        return cls(frozenset(Counter(elements).items()))

    @cached_property
    def counts(self) -> Counter[Concrete]:
        return Counter(dict(self.items))


@dataclass(frozen=True)
class Array:
    """Its cells now and when the method was called. Two are the same array if named the same."""

    name: str
    cells: tuple[Concrete, ...] = field(compare=False)
    old_cells: tuple[Concrete, ...] = field(compare=False)


class Undefined(Exception):
    """The expression is not well formed for these values, or is beyond the evaluator."""


def members(collection: Concrete) -> tuple[Concrete, ...]:
    """What is `in` it, as often as it counts towards its size."""
    if isinstance(collection, Map):
        return tuple(collection.table)
    if isinstance(collection, Multiset):
        return tuple(collection.counts.elements())
    return collection.cells if isinstance(collection, Array) else tuple(collection)


def contents(value: Concrete) -> Iterator[Concrete]:
    """The value, and all that is inside it."""
    yield value
    if isinstance(value, Record):
        inside = value.fields
    elif isinstance(value, Map):
        inside = (*value.table, *value.table.values())
    else:
        inside = members(value) if isinstance(value, tuple | frozenset | Multiset | Array) else ()
    for each in inside:
        yield from contents(each)
