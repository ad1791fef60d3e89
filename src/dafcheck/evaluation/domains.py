"""The finitely many values at which the evaluator tries a bound variable."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

from dafcheck.dafny.logic import COMPARISONS, bare, conjuncts
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.concrete import Concrete, Record, Undefined, contents, members

WIDEST = 300
SMALL = range(-1, 6)

_CLASSES: dict[str, type] = {
    "char": str,
    "real": Fraction,
    "seq": tuple,
    "set": frozenset,
    "datatype": Record,
    "tuple": Record,
}

type Known = Callable[[Node], Concrete | None]
"""The value of an expression, or None where it has none yet."""


def guards(binder: Node) -> list[Node]:
    """The conjuncts that confine the variables of a quantifier or a comprehension."""
    ranges = [each for part in (binder, *binder.all(Role.BOUND)) for each in part.all(Role.RANGE)]
    term = bare(binder[Role.TERM]) if binder.get(Role.TERM) else binder
    if binder.kind == Kind.FORALL and term.operator == "==>":
        ranges.append(term[Role.FIRST])
    elif binder.kind == Kind.EXISTS:
        ranges.append(term)
    return [bare(part) for each in ranges for part in conjuncts(each)]


def domain(
    variable: Node, binder: Node, confines: list[Node], known: Known, around: Iterable[Concrete]
) -> Iterable[Concrete]:
    """All that its guards allow; where they allow infinitely many, the values that are in play."""
    for collection in _collections(variable, confines, known, "in"):
        return dict.fromkeys(members(collection))
    head = variable.type.head if variable.type else ""
    if head == "bool":
        return (False, True)
    bounds = list(_bounds(variable, confines, known))
    if len(bounds) > 1 and all(type(each) is int for each in bounds):
        if max(bounds) - min(bounds) > WIDEST:
            raise Undefined
        return range(min(bounds), max(bounds) + 1)
    wanted = _CLASSES.get(head, int)
    tested = _collections(variable, binder.walk(), known, "in", "!in")
    present = (each for value in (*tested, *around) for each in contents(value))
    small = SMALL if wanted is int else ()
    return dict.fromkeys([*small, *(each for each in present if type(each) is wanted)])


def _collections(
    variable: Node, nodes: Iterable[Node], known: Known, *operators: str
) -> Iterator[Concrete]:
    for node in nodes:
        tests = node.operator in operators and node[Role.FIRST].target == variable.target
        if tests and (collection := known(node[Role.SECOND])) is not None:
            yield collection


def _bounds(variable: Node, confines: list[Node], known: Known) -> Iterator[Concrete]:
    if variable.type and variable.type.text == "nat":
        yield 0
    for guard in confines:
        operands = guard.all(Role.OPERANDS, Role.FIRST, Role.SECOND)
        ordered = guard.operator and set(guard.operator.split()) <= COMPARISONS - {"!="}
        if ordered and any(each.target == variable.target for each in operands):
            yield from (value for value in map(known, operands) if value is not None)
