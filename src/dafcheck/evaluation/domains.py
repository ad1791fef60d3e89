"""The finitely many values at which the interpreter tries a bound variable."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from dafcheck.dafny.logic import COMPARISONS, bare, conjuncts
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.concrete import Concrete, Unsupported, contents, members

WIDEST_RANGE = 300
SMALL_NUMBERS = range(-1, 6)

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


def domain(
    variable: Node, binder: Node, confines: list[Node], known: Known, in_scope: Iterable[Concrete]
) -> Domain:
    """All that the guards allow or, where they set no limit, the values that are in play."""
    following = binder.children[binder.children.index(variable) + 1 :]
    has_source = following and following[0].role == Role.DOMAIN
    if has_source and (source := known(following[0])) is not None:
        return Domain(dict.fromkeys(members(source)), is_complete=True)
    for collection in _collections(variable, confines, known, "in"):
        return Domain(dict.fromkeys(members(collection)), is_complete=True)
    if variable.type and variable.type.head == "bool":
        return Domain((False, True), is_complete=True)
    bounds = list(_bounds(variable, confines, known))
    if len(bounds) > 1 and all(type(bound) is int for _, bound in bounds):
        sides, numbers = zip(*bounds, strict=True)
        if max(numbers) - min(numbers) > WIDEST_RANGE:
            raise Unsupported("a bound variable has too many values")
        return Domain(range(min(numbers), max(numbers) + 1), {"lower", "upper"} <= set(sides))
    tested = _collections(variable, binder.walk(), known, "in", "!in")
    present = (part for value in (*tested, *in_scope) for part in contents(value))
    # Python takes `1`, `True` and the real `1.0` for one key, so the class is part of the key.
    distinct = {(type(value), value): value for value in (*SMALL_NUMBERS, *present)}
    return Domain(distinct.values(), is_complete=False)


def _collections(
    variable: Node, nodes: Iterable[Node], known: Known, *operators: str
) -> Iterator[Concrete]:
    for node in nodes:
        tests = node.operator in operators and node[Role.FIRST].target == variable.target
        if tests and (collection := known(node[Role.SECOND])) is not None:
            yield collection


def _bounds(variable: Node, confines: list[Node], known: Known) -> Iterator[tuple[str, Concrete]]:
    """The values that the variable is compared with, each as a `lower` or an `upper` bound."""
    if variable.type and variable.type.text == "nat":
        yield "lower", 0
    for guard in confines:
        operands = guard.all(Role.OPERANDS, Role.FIRST, Role.SECOND)
        targets, signs = [operand.target for operand in operands], set(guard.operator.split())
        if not signs or not signs <= COMPARISONS - {"!="} or variable.target not in targets:
            continue
        # Dafny lets a chain either rise or fall, but not both.
        falls, own = bool(signs & {">", ">="}), targets.index(variable.target)
        for at, value in enumerate(map(known, operands)):
            if value is not None:
                yield "lower" if (at < own) != falls else "upper", value
