"""Candidate values of a type, simplest first. Only Dafny's proof makes one a witness."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain, islice, zip_longest

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.scope import INT, Scope, instantiated
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.concrete import Concrete, Map, Multiset, Record
from dafcheck.evaluation.interpreter import Evaluator, type_arguments
from dafcheck.evaluation.operators import MOST_DIGITS
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.types import one_step_under

MOST_VALUES = 80
"""The limit for one type: enough to give each field of a record each constant."""
MOST_CONSTANTS = 5
LONGEST = 12
"""A sequence is given the length of a constant up to this."""
DEEPEST = 4
"""How deeply datatypes are nested within each other. This is what ends a recursive one."""
LONGEST_TEXT = 2000
"""The most characters in a value. Wide records, nested or built on each other, grow fast."""

_SHAPES = ((), (0,), (1,), (0, 1), (1, 0), (0, 0), (1, 2), (1, 1), (0, 1, 2), (2, 1, 0))
"""Small collections, by the rank of their elements: empty, rising, falling and repeating."""
_BRACKETS = {"seq": "[{}]", "set": "{{{}}}", "iset": "iset{{{}}}", "multiset": "multiset{{{}}}"}


@dataclass(frozen=True)
class Value:
    """A concrete value, with a Dafny expression for it."""

    text: str = field(compare=False)
    """It resolves beside the subject, wherever its type is known from the context."""
    concrete: Concrete
    needs: tuple[str, ...] = field(default=(), compare=False)
    """The declarations that the text names."""
    elements: tuple["Value", ...] = field(default=(), compare=False)
    """Those of a sequence or a set. An array is written as the sequence of its cells."""


class Values:
    """The candidate values of each type, for one subject.

    A type parameter is taken as `int`. Classes and abstract types have no values.
    """

    def __init__(self, subject: Subject, evaluator: Evaluator) -> None:
        self._subject = subject
        self._evaluator = evaluator
        self._known: dict[tuple[Type, int], list[Value]] = {}
        self.scope = Scope(subject.program, subject.declaration)

    def of(self, type: Type) -> list[Value]:
        type = instantiated(type)
        if type.head == "array":
            type = replace(type.expanded, head="seq")
        return self._of(type, DEEPEST)

    def _of(self, type: Type, depth: int) -> list[Value]:
        if (type, depth) not in self._known:
            candidates = islice(self._candidates(type, depth), 2 * MOST_VALUES)
            unique = dict.fromkeys(value for value in candidates if len(value.text) <= LONGEST_TEXT)
            self._known[type, depth] = list(unique)[:MOST_VALUES]
        return self._known[type, depth]

    def _candidates(self, type: Type, depth: int) -> Iterable[Value]:
        declared = self._subject.program[type.declaration] if type.declaration else None
        if under := one_step_under(self._subject.program, type):
            return (
                value
                for value in self._of(under, depth)
                if self._evaluator.admits(type, value.concrete)
            )
        if declared and type.head == "datatype":
            return self._records(declared, type, depth - 1) if depth else ()
        if type.head in ("map", "imap"):
            return _maps(type.head, *(self._of(argument, depth) for argument in type.arguments))
        if type.head in _BRACKETS:
            lengths = [n for n in self._numbers if 3 < n <= LONGEST] if type.head == "seq" else []
            chosen = _selections(self._of(type.arguments[0], depth), lengths)
            return (collection(type, elements) for elements in chosen)
        if declared and type.head == "arrow":
            # A synonym for a function type has no `base`, and its `arguments` are its own.
            meant = declared.node.type
            return (
                self._of(instantiated(meant, type_arguments(declared, type)), depth)
                if meant
                else ()
            )
        if type.head == "arrow":
            return _functions(type, *(self._of(type.arguments[at], depth) for at in (0, -1)))
        if type.head == "tuple":
            return map(_tuple, rows([self._of(argument, depth) for argument in type.arguments]))
        return self._scalars(type)

    def _scalars(self, type: Type) -> list[Value]:
        match type.head:
            case "bool":
                return [Value("false", False), Value("true", True)]
            case "int":
                return [Value(str(n), n) for n in self._numbers]
            case "real":
                whole = [Value(f"{n}.0", Fraction(n)) for n in self._numbers]
                return [*whole, Value("0.5", Fraction(1, 2))]
            case "bitvector":
                limit = 2 ** int(type.text.removeprefix("bv"))
                return [Value(str(n), n) for n in (*self._numbers, limit - 1) if 0 <= n < limit]
            case "char":
                written = (
                    literal.text for literal in self._literals if literal.kind == Kind.CHAR_LITERAL
                )
                plain = [text for text in written if len(text) == len("'a'")]
                return [Value(text, text[1]) for text in ("'a'", "'b'", *plain, "'c'")]
        return []

    def _records(self, datatype: Declaration, type: Type, depth: int) -> Iterator[Value]:
        arguments = type_arguments(datatype, type)

        def built(constructor: Node) -> Iterator[Value]:
            name, formals = (
                self.scope.constructor(datatype, constructor),
                constructor.all(Role.FIELDS),
            )
            types = [instantiated(field.type or INT, arguments) for field in formals]
            for row in rows([self._of(field_type, depth) for field_type in types]) if name else ():
                yield _record(datatype, constructor, name or "", row)

        simplest_first = sorted(
            datatype.node.all(Role.CONSTRUCTORS), key=lambda c: len(c.all(Role.FIELDS))
        )
        return interleaved(map(built, simplest_first))

    @cached_property
    def _literals(self) -> list[Node]:
        """The literals of the contract, and then those of its definitions."""
        subject = self._subject
        # A constant or a type is nearer than the function that is listed before it.
        definitions = sorted(
            subject.definitions, key=lambda definition: definition.kind in FUNCTIONS
        )
        trees = (
            *subject.premises,
            *subject.conclusions,
            *(definition.node for definition in definitions),
        )
        return [node for tree in trees for node in tree.walk() if node.kind.endswith(Kind.LITERAL)]

    @cached_property
    def _numbers(self) -> list[int]:
        written = (literal.text.replace("_", "") for literal in self._literals)
        whole = (text.removesuffix(".0") for text in written)
        large = dict.fromkeys(int(text) for text in whole if _is_numeral(text) and int(text) > 2)
        near = (n + step for n in islice(large, MOST_CONSTANTS) for step in (0, 1, -1))
        return list(dict.fromkeys([0, 1, 2, -1, *near, 3, -2]))


def interleaved[T](lists: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each, then the second of each, and so on."""
    return (item for rank in zip_longest(*lists) for item in rank if item is not None)


def needs_of(values: Iterable[Value]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for value in values for name in value.needs))


def rows(columns: Sequence[Sequence[Value]]) -> Iterator[list[Value]]:
    """Values of equal rank, whose collections share their keys; then one field varied at a time."""
    if not all(columns):
        return
    ranked = [[column[min(rank, len(column) - 1)] for column in columns] for rank in range(3)]
    yield from ranked
    for rank in range(max(map(len, columns), default=0)):
        for base in (ranked[1], ranked[0]) if rank < 3 else (ranked[1],):
            for at, column in enumerate(columns):
                if rank < len(column):
                    yield [*base[:at], column[rank], *base[at + 1 :]]


def _is_numeral(text: str) -> bool:
    return text.isdecimal() and len(text) <= MOST_DIGITS


def _selections(elements: Sequence[Value], lengths: list[int]) -> Iterator[list[Value]]:
    long = ((0,) * length for length in lengths)
    shapes = chain(_SHAPES, long, ((rank,) for rank in range(2, len(elements))))
    possible = (shape for shape in shapes if all(rank < len(elements) for rank in shape))
    return ([elements[rank] for rank in shape] for shape in possible)


def collection(type: Type, elements: Sequence[Value]) -> Value:
    """A sequence, a set or a multiset; or the cells of an array."""
    head = "seq" if type.head == "array" else type.head
    held = tuple(element.concrete for element in elements)
    text = _BRACKETS[head].format(", ".join(element.text for element in elements))
    if head == "seq" and type.expanded.arguments[0].head == "char":
        text = '"' + "".join(held).replace('"', '\\"') + '"'
    concrete = (
        held if head == "seq" else Multiset.of(held) if head == "multiset" else frozenset(held)
    )
    return Value(text, concrete, needs_of(elements), tuple(elements))


def _functions(type: Type, firsts: list[Value], results: list[Value]) -> Iterator[Value]:
    """The identity, a test for one value, and the constant functions, where they have the type."""
    *arguments, result = type.arguments
    if arguments == [result]:
        yield Value("x => x", lambda x: x)
    for first in firsts[1:2] if len(arguments) == 1 and result.head == "bool" else ():
        yield Value(f"x => x == {first.text}", partial(operator.eq, first.concrete), first.needs)
    for constant in results[:2]:
        text = f"({', '.join('_' for _ in arguments)}) => {constant.text}"
        yield Value(text, lambda *_, fixed=constant.concrete: fixed, constant.needs)


def _maps(keyword: str, keys: list[Value], values: list[Value]) -> Iterator[Value]:
    singles = ([(key, value)] for key, value in rows([keys, values]))
    double = list(zip(keys[:2], values[:2], strict=False))
    for items in chain([[]], islice(singles, 3), [double], singles):
        text = ", ".join(f"{key.text} := {value.text}" for key, value in items)
        table = Map.of((key.concrete, value.concrete) for key, value in items)
        yield Value(f"{keyword}[{text}]", table, needs_of(chain(*items)))


def _tuple(row: list[Value]) -> Value:
    text = f"({', '.join(part.text for part in row)})"
    return Value(text, Record.tuple_of(part.concrete for part in row), needs_of(row))


def _record(datatype: Declaration, constructor: Node, name: str, row: list[Value]) -> Value:
    formals = constructor.all(Role.FIELDS)
    by_name = any("nameonly" in formal.tokens[:2] for formal in formals)
    passed = (
        f"{formal.name} := {value.text}" if by_name else value.text
        for formal, value in zip(formals, row, strict=True)
    )
    names, fields = tuple(formal.name for formal in formals), tuple(part.concrete for part in row)
    text = f"{name}({', '.join(passed)})" if row else name
    return Value(text, Record(constructor.name, names, fields), (datatype.name, *needs_of(row)))
