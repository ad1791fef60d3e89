"""The finitely many values at which the interpreter tries a bound variable."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations, islice, permutations
from math import isqrt

from dafcheck.dafny.logic import COMPARISONS, bare, conjuncts
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.concrete import Concrete, Unsupported, contents, members

SMALL_NUMBERS = range(-1, 6)
MOST_LISTED = 1024
"""Subsets or slices of a collection that are all tried."""

type Known = Callable[[Node], Concrete | None]
"""Gives the value of an expression, or None where it has none yet."""


@dataclass(frozen=True)
class Domain:
    values: Iterable[Concrete]
    """The caller picks out those that have the variable's type and meet its guards."""
    is_complete: bool
    """Whether the guards allow no other value. If they do, these are only a sample."""


def guards(binder: Node) -> list[Node]:
    """The conjuncts that confine the variables of a quantifier or a comprehension."""
    ranges = list(binder.all(Role.RANGE))
    term = bare(binder[Role.TERM]) if binder.get(Role.TERM) else binder
    if binder.kind == Kind.FORALL and term.operator == "==>":
        ranges.append(term[Role.FIRST])
    elif binder.kind == Kind.EXISTS:
        ranges.append(term)
    return [bare(part) for condition in ranges for part in conjuncts(condition)]


def confines(binder: Node) -> list[Node]:
    """All that must be true of a binder's variables for their values to matter.

    Beside its `guards`, these are later antecedents and the guards of a like quantifier inside it.
    """
    if binder.kind == Kind.LET:
        return [bare(part) for part in conjuncts(binder[Role.LET_VALUES])]
    found = guards(binder)
    if binder.kind == Kind.EXISTS:
        inner = [guard for guard in found if guard.kind == Kind.EXISTS]
        return found + [guard for quantifier in inner for guard in confines(quantifier)]
    if binder.kind == Kind.FORALL:
        term = bare(binder[Role.TERM])
        while term.operator == "==>":
            found += map(bare, conjuncts(term[Role.FIRST]))
            term = bare(term[Role.SECOND])
        found += confines(term) if term.kind == Kind.FORALL else []
    return list(dict.fromkeys(found))


def domain(
    variable: Node,
    binder: Node,
    confining: list[Node],
    known: Known,
    in_scope: Iterable[Concrete],
    widest: int,
) -> Domain:
    """All that the guards allow or, where they set no limit, the values that are in play."""
    if (listed := _listed(variable, binder, confining, known)) is not None:
        return Domain(dict.fromkeys(listed), is_complete=True)
    head = variable.type.head if variable.type else ""
    lower = list(_bounds(variable, confining, known, is_upper=False))
    upper = list(_bounds(variable, confining, known, is_upper=True))
    if lower and upper and {type(bound) for bound in lower + upper} in ({int}, {str}):
        first, last = max(lower), min(upper)
        codes = range(ord(first), ord(last) + 1) if head == "char" else range(first, last + 1)
        if codes.stop - codes.start > widest + 1:
            raise Unsupported("a bound variable has too many values")
        return Domain(map(chr, codes) if head == "char" else codes, is_complete=True)
    tested = dict(_memberships(variable, binder.walk(), known))
    if _is_settled_outside(binder, tested):
        held = (member for collection in tested.values() for member in members(collection))
        return Domain(dict.fromkeys(held), is_complete=True)
    present = (part for value in (*tested.values(), *in_scope) for part in contents(value))
    near = (bound + step for bound in lower + upper if type(bound) is int for step in (0, 1, -1))
    # Python takes `1`, `True` and the real `1.0` for one key, so the class is part of the key.
    distinct = {(type(value), value): value for value in (*SMALL_NUMBERS, *present, *near)}
    return Domain([*distinct.values(), *_small_collections(head)], is_complete=False)


def wider(head: str, sample: list[Concrete], count: int) -> Iterator[Concrete]:
    """Up to `count` more values for a search, made from those of a sample that are in play."""
    made: Iterable[Concrete] = ()
    if head in ("int", "newtype"):
        present = (-number for number in sample if type(number) is int)
        made = chain(present, (sign * size for size in range(count) for sign in (1, -1)))
    elif head == "real":
        reals = [number for number in sample if type(number) is Fraction]
        pairs = ((a - b, (a + b) / 2) for a, b in permutations(reals, 2))
        made = chain((-number for number in reals), map(Fraction, SMALL_NUMBERS), *pairs)
    elif head == "seq":
        wholes = [whole for whole in sample if type(whole) is tuple]
        made = chain(*map(_slices, wholes), *map(_selections, wholes))
    elif head == "set":
        wholes = [_ordered(whole) for whole in sample if type(whole) in (tuple, frozenset)]
        wholes += [tuple(range(len(whole))) for whole in wholes]
        made = map(frozenset, chain(*map(_selections, wholes)))
    seen = {(type(value), value) for value in sample}
    for value in islice(made, MOST_LISTED):
        if count and (type(value), value) not in seen:
            seen.add((type(value), value))
            count -= 1
            yield value


def _ordered(collection: Concrete) -> tuple[Concrete, ...]:
    return tuple(sorted(set(collection), key=repr))


def _slices(whole: tuple[Concrete, ...]) -> Iterator[Concrete]:
    yield ()
    yield from (whole[start:stop] for start, stop in combinations(range(len(whole) + 1), 2))


def _selections(whole: tuple[Concrete, ...]) -> Iterator[Concrete]:
    return chain.from_iterable(combinations(whole, size) for size in range(len(whole) + 1))


def _small_collections(head: str) -> list[Concrete]:
    """Sets or sequences of small numbers, among which a witness is often found."""
    if head not in ("set", "seq"):
        return []
    numbers = range(SMALL_NUMBERS.stop)
    rising = (chosen for length in range(4) for chosen in combinations(numbers, length))
    return list(map(frozenset, rising) if head == "set" else rising)


def _listed(
    variable: Node, binder: Node, confining: list[Node], known: Known
) -> Iterable[Concrete] | None:
    """The variable's values, where a collection or an equation gives them."""
    for before, part in zip(binder.children, binder.children[1:], strict=False):
        if before is variable and part.role == Role.DOMAIN and (source := known(part)) is not None:
            return members(source)
    for test, collection in _memberships(variable, confining, known):
        if test.operator == "in":
            return members(collection)
    if variable.type and variable.type.head == "bool":
        return (False, True)
    for equation in (guard for guard in confining if guard.operator == "=="):
        sides = [bare(side) for side in equation.all(Role.FIRST, Role.SECOND)]
        for own, other in zip(sides, sides[::-1], strict=True):
            if _is(own, variable) and (value := known(other)) is not None:
                return (value,)
            if (quotient := _quotient(variable, own, other, known)) is not None:
                return (quotient,)
    parts = _parts_of_known(variable, confining, known)
    listed = list(islice(parts, MOST_LISTED + 1)) if parts else []
    return listed if 0 < len(listed) <= MOST_LISTED else None


def _parts_of_known(
    variable: Node, confining: list[Node], known: Known
) -> Iterator[Concrete] | None:
    """The subsets or slices of a known collection, where a guard makes the variable one of them."""
    head = variable.type.head if variable.type else ""
    for guard in confining if head in ("seq", "set") else ():
        for smaller, larger in _orders(guard):
            if _is_summand(variable, smaller) and (whole := known(larger)) is not None:
                is_set = head == "set"
                return map(frozenset, _selections(_ordered(whole))) if is_set else _slices(whole)
    return None


def _is_summand(variable: Node, node: Node) -> bool:
    node = bare(node)
    parts = node.children if node.operator == "+" else ()
    return _is(node, variable) or any(_is_summand(variable, part) for part in parts)


def _quotient(variable: Node, product: Node, total: Node, known: Known) -> int | None:
    """The only integer that can make `variable * factor` equal to the total."""
    if product.operator != "*" or not product.type or product.type.head != "int":
        return None
    factors = product.children
    for own, other in zip(factors, factors[::-1], strict=True):
        if _is(own, variable) and (factor := known(other)) and (whole := known(total)) is not None:
            return int(whole // factor)
    return None


def _is(node: Node, variable: Node) -> bool:
    node = bare(node)
    return node.kind == Kind.NAME and node.target == variable.target


def _memberships(
    variable: Node, nodes: Iterable[Node], known: Known
) -> Iterator[tuple[Node, Concrete]]:
    """Each test of whether the variable is in a collection, with that collection."""
    for node in nodes:
        is_test = node.operator in ("in", "!in") and _is(node[Role.FIRST], variable)
        if is_test and (collection := known(node[Role.SECOND])) is not None:
            yield node, collection


def _is_settled_outside(binder: Node, tests: Iterable[Node]) -> bool:
    """Whether a value that is in none of the tested collections cannot affect the binder."""
    truths = {test: test.operator == "!in" for test in tests}
    if any(_truth(part, truths) is False for part in binder.all(Role.RANGE)):
        return True
    is_quantifier = binder.kind in (Kind.FORALL, Kind.EXISTS)
    return is_quantifier and _truth(binder[Role.TERM], truths) is (binder.kind == Kind.FORALL)


def _truth(node: Node, truths: dict[Node, bool]) -> bool | None:
    """The truth of an expression, where that of some of its parts settles it."""
    node = bare(node)
    if node.operator == "Not":
        inner = _truth(node[Role.INNER], truths)
        return None if inner is None else not inner
    sides = node.all(Role.FIRST, Role.SECOND)
    if node.operator not in ("&&", "||", "==>", "<==>", "==") or len(sides) != 2:
        return truths.get(node)
    left, right = (_truth(side, truths) for side in sides)
    if node.operator == "==>" and left is not None:
        left = not left
    if node.operator in ("<==>", "=="):
        return None if None in (left, right) else left == right
    deciding = node.operator != "&&"
    if deciding in (left, right):
        return deciding
    return None if None in (left, right) else not deciding


def _bounds(
    variable: Node, confining: list[Node], known: Known, *, is_upper: bool
) -> Iterator[Concrete]:
    """The values that the variable lies below, or above, also by way of other variables."""
    if not variable.type or variable.type.head not in ("int", "char", "newtype", "bitvector"):
        return
    orders = [pair for guard in confining for pair in _orders(guard)]
    reached = [variable]
    for current in reached:
        if not is_upper and current.type and current.type.text == "nat":
            yield 0
        multiples = (_multiple(current, guard, known) for guard in confining)
        yield from (abs(multiple) * (1 if is_upper else -1) for multiple in multiples if multiple)
        for smaller, larger in orders:
            own, other = (smaller, larger) if is_upper else (larger, smaller)
            if _is(own, current) and (value := known(other)) is not None:
                yield value
            elif (shift := _shift(own, current, known)) and type(value := known(other)) is int:
                yield value - shift
            elif _is(own, current) and other.kind == Kind.NAME:
                reached += [] if any(_is(other, seen) for seen in reached) else [other]
            elif _is_square(smaller, current) and type(value := known(larger)) is int:
                yield isqrt(max(value, 0)) * (1 if is_upper else -1)


def _multiple(variable: Node, guard: Node, known: Known) -> int | None:
    """The integer that a guard says the variable divides. Unless it is 0, that bounds it."""
    sides = [bare(side) for side in guard.all(Role.FIRST, Role.SECOND) if guard.operator == "=="]
    for own, other in zip(sides, sides[::-1], strict=True):
        if own.operator == "%" and _is(own[Role.SECOND], variable) and other.tokens == ("0",):
            return known(own[Role.FIRST])
    return None


def _shift(node: Node, variable: Node, known: Known) -> int | None:
    """What is added to the variable, where the node is an integer sum or difference of it."""
    is_sum = node.operator in ("+", "-") and node.type is not None and node.type.head == "int"
    if is_sum and _is(node.children[0], variable) and (step := known(node.children[-1])):
        return int(step if node.operator == "+" else -step)
    return None


def _is_square(node: Node, variable: Node) -> bool:
    """A bit vector's square wraps round, and so bounds nothing."""
    is_product = node.operator == "*" and node.type is not None and node.type.head == "int"
    return is_product and all(_is(factor, variable) for factor in node.children)


def _orders(guard: Node) -> Iterator[tuple[Node, Node]]:
    """Each pair of operands of which a comparison says that the first is at most the second."""
    signs = set(guard.operator.split())
    if signs and signs <= COMPARISONS - {"!="}:
        operands = [bare(operand) for operand in guard.all(Role.OPERANDS, Role.FIRST, Role.SECOND)]
        # Dafny lets a chain either rise or fall, but not both.
        if not signs & {">", ">="}:
            yield from combinations(operands, 2)
        if not signs & {"<", "<="}:
            yield from combinations(operands[::-1], 2)
