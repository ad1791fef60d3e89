"""Which expressions Dafny can draw a falsehood from, if it assumes that they are well formed."""

from collections.abc import Iterable

from dafcheck.dafny.declaration import FUNCTIONS
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type, walk
from dafcheck.dafny.vocabulary import Kind, Role

_UNCONSTRAINED = frozenset(
    {"int", "bool", "real", "char", "bitvector", "ORDINAL", "parameter", "datatype", "tuple"}
    | {"seq", "set", "iset", "multiset", "map", "imap"}
)


def is_partial(program: Program, expressions: Iterable[Node]) -> bool:
    """Whether they choose a value, or call something that is not defined on all arguments."""
    return any(_can_mislead(program, node) for node in walk(expressions))


def _can_mislead(program: Program, node: Node) -> bool:
    if node.kind == Kind.CALL and node.target in program.index:
        callee = program[node.target]
        given = [argument.type for argument in node.all(Role.ARGUMENTS)]
        is_total = callee.static and all(_admits_all(formal.type) for formal in callee.inputs)
        is_total &= callee.kind not in FUNCTIONS or len(given) == len(callee.inputs)
        return bool(callee.requires) or not is_total
    is_choice = node.operator == ":|" or (node.kind == Kind.CONDITIONAL and ":|" in node.tokens)
    return is_choice or node.kind in (
        Kind.CALL,
        Kind.SEQ_CONSTRUCTION,
        Kind.MAP_COMPREHENSION,
        Kind.LET_OR_FAIL,
    )


def _admits_all(type: Type | None) -> bool:
    if type is None or type.is_subset or type.head not in _UNCONSTRAINED:
        return False
    return all(map(_admits_all, [*type.arguments, *filter(None, [type.base])]))
