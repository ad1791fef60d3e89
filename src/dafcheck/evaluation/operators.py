"""Dafny's operators and literals, on concrete values."""

import ast
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from dafcheck.dafny.syntax import Type
from dafcheck.evaluation.concrete import Concrete, Map, Multiset, Record, Undefined, members

LARGEST = 2**128
"""A number beyond it comes from a runaway recursion, and soon fills the memory."""
LONGEST = 1000

_PLAIN: dict[str, Callable[[Concrete, Concrete], Concrete]] = {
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
    "<<": lambda a, b: a << min(b, LONGEST),
    "%": lambda a, b: a % abs(b),
    "/": lambda a, b: a / b if isinstance(a, Fraction) else (a - a % abs(b)) // b,
}
_ON_SETS = _PLAIN | {"+": operator.or_, "*": operator.and_, "!!": lambda a, b: not a & b}
_ON_MULTISETS = _ON_SETS | {"+": operator.add}
_ON_SEQUENCES: dict[str, Callable[[Concrete, Concrete], Concrete]] = {
    "+": operator.add,
    "<=": lambda a, b: a == b[: len(a)],
    "<": lambda a, b: a != b and a == b[: len(a)],
}


def binary(symbol: str, left: Concrete, right: Concrete) -> Concrete:
    if symbol in ("==", "<==>", "!="):
        return (left == right) != (symbol == "!=")
    if symbol in ("in", "!in"):
        return (left in members(right)) == (symbol == "in")
    if isinstance(left, Multiset):
        result = _ON_MULTISETS[symbol](left.counts, right.counts)
        return result if isinstance(result, bool) else Multiset.of(result)
    if isinstance(left, Map):
        if symbol == "+":
            return Map.of([*left.items, *right.items])
        return Map.of(item for item in left.items if item[0] not in right)
    if isinstance(left, tuple):
        return _ON_SEQUENCES[symbol](left, right)
    return (_ON_SETS if isinstance(left, frozenset) else _PLAIN)[symbol](left, right)


def fitted(value: Concrete, type: Type | None) -> Concrete:
    """The result of an operator: a bit vector wraps round."""
    if type and type.head == "bitvector":
        return value % 2 ** int(type.expanded.text.removeprefix("bv"))
    if isinstance(value, int | Fraction):
        require(abs(value.numerator) < LARGEST and value.denominator < LARGEST)
    require(not isinstance(value, tuple) or len(value) < LONGEST)
    return value


@lru_cache(maxsize=4096)
def literal(text: str) -> Concrete:
    if text in ("true", "false", "null"):
        return {"true": True, "false": False}.get(text)
    if text[0] in "'\"":
        return ast.literal_eval(text) if text[0] == "'" else tuple(ast.literal_eval(text))
    digits = text.replace("_", "")
    return Fraction(digits) if "." in digits else int(digits, 16 if "x" in digits else 10)


def converted(value: Concrete, head: str) -> Concrete:
    number = ord(value) if isinstance(value, str) else value
    if head == "char":
        return chr(number)
    return Fraction(number) if head == "real" else int(number)


def element(collection: Concrete, index: Concrete) -> Concrete:
    if isinstance(collection, Map):
        return collection.table[index]
    if isinstance(collection, Multiset):
        return collection.counts[index]
    require(index >= 0)
    return collection[index]


def updated(collection: Concrete, index: Concrete, value: Concrete) -> Concrete:
    if isinstance(collection, Map):
        return Map.of([*collection.items, (index, value)])
    require(0 <= index < len(collection))
    return (*collection[:index], value, *collection[index + 1 :])


def tabulated(length: int, element_at: Callable[[int], Concrete]) -> Concrete:
    require(0 <= length < LONGEST)
    return tuple(map(element_at, range(length)))


def attribute(value: Concrete, name: str) -> Concrete:
    """A field, a test of the constructor, or a member of a built-in type."""
    if isinstance(value, Record):
        return value.constructor == name[:-1] if name.endswith("?") else value[name]
    match name:
        case "Keys":
            return frozenset(value.table)
        case "Values":
            return frozenset(value.table.values())
        case "Items":
            return frozenset(map(Record.tuple_of, value.items))
        case "Length":
            return len(value.cells)
        case "Floor":
            return value // 1
    raise Undefined


def require(condition: object) -> None:
    if not condition:
        raise Undefined
