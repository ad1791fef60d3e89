"""Dafny's operators and literals, on concrete values.

A `type` here is one with no synonym, subset type or newtype around it.
"""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from dafcheck.dafny.syntax import Type
from dafcheck.evaluation.concrete import (
    MOST_PARTS,
    Array,
    Concrete,
    Map,
    Multiset,
    Record,
    Unsupported,
    members,
    require,
)

MOST_DIGITS = 1024
"""The longest numeral, and the widest bit vector."""
LARGEST_NUMBER = 10**MOST_DIGITS
"""A result beyond it comes from a runaway recursion, and soon fills the memory."""

type _Table = dict[str, Callable[[Concrete, Concrete], Concrete]]

_ON_NUMBERS: _Table = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    ">>": operator.rshift,
    "<<": operator.lshift,
    # Dafny's division is Euclidean: the remainder is never negative.
    "%": lambda a, b: a % abs(b),
    "/": lambda a, b: a / b if isinstance(a, Fraction) else (a - a % abs(b)) // b,
}
_ON_SETS = _ON_NUMBERS | {"+": operator.or_, "*": operator.and_, "!!": lambda a, b: not a & b}
_ON_MULTISETS = _ON_SETS | {"+": operator.add}
_ON_SEQUENCES: _Table = {
    "+": operator.add,
    "<=": lambda a, b: a == b[: len(a)],
    "<": lambda a, b: a != b and a == b[: len(a)],
}
_ESCAPE = re.compile(r"\\U\{([0-9a-fA-F_]+)\}|\\u([0-9a-fA-F]{4})|\\(.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}


def binary(symbol: str, left: Concrete, right: Concrete, type: Type | None = None) -> Concrete:
    """The value of an operator that needs both its operands. `type` is that of the result."""
    if symbol in ("==", "<==>", "!="):
        return (left == right) != (symbol == "!=")
    if symbol in ("in", "!in"):
        return (left in members(right)) == (symbol == "in")
    match left:
        case int() if isinstance(right, int):
            return _arithmetic(symbol, left, right, type)
        case _ if isinstance(left, Record) or isinstance(right, Record):
            raise Unsupported("the ranks of datatype values are compared")
        case Multiset():
            result = _ON_MULTISETS[symbol](left.counts, right.counts)
            return result if isinstance(result, bool) else Multiset.of(result)
        case Map() if symbol == "+":
            return Map.of([*left.items, *right.items])
        case Map():
            return Map.of((key, value) for key, value in left.items if key not in right)
        case tuple():
            return _ON_SEQUENCES[symbol](left, right)
        case frozenset():
            return _ON_SETS[symbol](left, right)
        case str():
            result = _ON_NUMBERS[symbol](ord(left), ord(right))
            return result if isinstance(result, bool) else _character(result)
    return _arithmetic(symbol, left, right, type)


def _arithmetic(symbol: str, left: Concrete, right: Concrete, type: Type | None) -> Concrete:
    require(symbol not in ("/", "%") or right != 0, "the divisor is zero")
    require(symbol not in ("<<", ">>") or 0 <= right <= width(type), "the shift is out of range")
    result = _ON_NUMBERS[symbol](left, right)
    return result if isinstance(result, bool) else fitted(result, type)


def width(bitvector: Type | None) -> int:
    if bitvector is None or (bits := int(bitvector.text.removeprefix("bv"))) > MOST_DIGITS:
        raise Unsupported("a bit vector is too wide")
    return bits


def fitted(number: Concrete, type: Type | None) -> Concrete:
    """The result of arithmetic in its type: a bit vector wraps round."""
    if type and type.head == "bitvector":
        return number % 2 ** width(type)
    if max(abs(number.numerator), number.denominator) >= LARGEST_NUMBER:
        raise Unsupported("a number is too large")
    return number


@lru_cache(maxsize=4096)
def literal(text: str) -> Concrete:
    if text in ("true", "false", "null"):
        return {"true": True, "false": False}.get(text)
    if text[0] == "@":
        return tuple(text[2:-1].replace('""', '"'))
    if text[0] in "'\"":
        characters = _ESCAPE.sub(_unescaped, text[1:-1])
        return characters if text[0] == "'" else tuple(characters)
    digits = text.replace("_", "")
    if len(digits) > MOST_DIGITS or not re.fullmatch(r"0x\w+|[\d.]+", digits):
        raise Unsupported("a numeral is too long, or has an exponent")
    return Fraction(digits) if "." in digits else int(digits, 16 if "x" in digits else 10)


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code.replace("_", ""), 16)) if code else _ESCAPED.get(escape[3], escape[3])


def _character(code: int) -> str:
    if 0xD800 <= code < 0xE000:
        raise Unsupported("whether a surrogate is a character depends on Dafny's options")
    require(0 <= code < 0x110000, "no character has this code")
    return chr(code)


def converted(value: Concrete, type: Type) -> Concrete:
    """The value of `value as type`. The caller checks that the result is in the type's range."""
    if type.head not in ("int", "real", "char", "bitvector", "ORDINAL"):
        return value
    number = ord(value) if isinstance(value, str) else value
    if type.head == "real":
        return Fraction(number)
    require(number.denominator == 1, "the real number is not whole")
    return _character(int(number)) if type.head == "char" else int(number)


def element(collection: Concrete, index: Concrete) -> Concrete:
    if isinstance(collection, Multiset):
        return collection.counts[index]
    if isinstance(collection, Map):
        require(index in collection.table, "the map has no such key")
        return collection.table[index]
    require(0 <= index < len(collection), "the index is out of range")
    return collection[index]


def updated(collection: Concrete, index: Concrete, value: Concrete) -> Concrete:
    if isinstance(collection, Map):
        return Map.of([*collection.items, (index, value)])
    if isinstance(collection, Multiset):
        require(value >= 0, "the multiplicity is negative")
        return Multiset.of({**collection.counts, index: value})
    require(0 <= index < len(collection), "the index is out of range")
    return (*collection[:index], value, *collection[index + 1 :])


def tabulated(length: int, element_at: Callable[[int], Concrete]) -> Concrete:
    require(length >= 0, "the length is negative")
    if length > MOST_PARTS:
        raise Unsupported("a value is too large")
    return tuple(map(element_at, range(length)))


def attribute(value: Concrete, name: str) -> Concrete:
    """A field, a test of the constructor, or a member of a built-in type."""
    match value, name:
        case Record(), _:
            is_test = name.endswith("?") and name not in value.names
            return value.constructor == name[:-1] if is_test else value[name]
        case Map(), "Keys":
            return frozenset(value.table)
        case Map(), "Values":
            return frozenset(value.table.values())
        case Map(), "Items":
            return frozenset(map(Record.tuple_of, value.items))
        case Array(), _:
            cells = value.cells
            for _ in range(int(name.removeprefix("Length") or 0)):
                cells = cells[0] if cells else ()
            return len(cells)
        case Fraction(), "Floor":
            return value // 1
    raise Unsupported(f"`{name}` is not evaluated")
