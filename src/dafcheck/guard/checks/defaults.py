"""A new default value cannot make up a value of an empty type.

Dafny checks a default while it assumes that the parameter already has a value of its type. For an
empty type that assumption is `false`, and so `lemma L(x: Empty := 0) ensures false {}` is callable.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import CALLABLES
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import reaches_empty_type

_NEVER_EMPTY = frozenset(
    {"int", "bool", "real", "char", "bitvector", "seq", "set", "iset", "multiset", "map", "imap"}
)
_DATA = frozenset(
    {Kind.LITERAL, Kind.CHAR_LITERAL, Kind.STRING_LITERAL, Kind.NEGATION, Kind.PARENTHESES}
    | {Kind.NAME, Kind.DOT_NAME, Kind.CALL, Kind.DATATYPE_VALUE}
    | {Kind.SEQ_DISPLAY, Kind.SET_DISPLAY, Kind.MAP_DISPLAY}
)


def unchecked_defaults(edit: ResolvedEdit) -> Iterator[Violation]:
    """Each new parameter with a default has a type that is known to have a value."""
    for declaration, change in edit.written:
        for formal in declaration.node.walk() if change.before is None else ():
            if formal.get(Role.DEFAULT) and not _has_a_value(edit.program, formal):
                message = (
                    f"the type of `{formal.name}` may have no values, and then Dafny does not "
                    "check its default; pass the argument instead"
                )
                yield Violation(Rule.VERIFIER_BUG, message, formal.location)


def _has_a_value(program: Program, formal: Node) -> bool:
    """Whether its type is built in, or its default is plain data, which shows that it has one."""
    types = [formal.type] if formal.type else []
    for type in types:  # It grows as we go.
        types += type.arguments
    if reaches_empty_type(program, [type.declaration for type in types if type.declaration]):
        return False
    parts = list(formal[Role.DEFAULT].walk())
    named = (program.index.get(part.target or "") for part in parts)
    calls = any(entry and entry.kind in CALLABLES for entry in named)
    is_data = not calls and all(part.kind in _DATA for part in parts)
    return is_data or (formal.type is not None and formal.type.head in _NEVER_EMPTY)
