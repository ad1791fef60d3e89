"""Dafny checks a default while it assumes that the parameter already has a value of its type.

For an empty type that assumption is `false`, so any default passes, and a call may leave it out.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import CALLABLES
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.interpreter import Evaluator
from dafcheck.evaluation.machine import Certainty
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, unconditional_proofs
from dafcheck.trust.emptiness import reaches_empty_type

_NEVER_EMPTY = frozenset(
    {"int", "bool", "real", "char", "bitvector", "seq", "set", "iset", "multiset", "map", "imap"}
)
_DATA = frozenset(
    {Kind.LITERAL, Kind.CHAR_LITERAL, Kind.STRING_LITERAL, Kind.NEGATION, Kind.PARENTHESES}
    | {Kind.NAME, Kind.DOT_NAME, Kind.CALL, Kind.DATATYPE_VALUE}
    | {Kind.SEQ_DISPLAY, Kind.SET_DISPLAY, Kind.MAP_DISPLAY}
)


def _find(site: Site) -> Iterator[Hazard]:
    """An edit's own defaults are held to more, since it could give a generic one an empty type."""
    for formal in site.of_kind(Kind.FORMAL):
        if (default := formal.get(Role.DEFAULT)) and (type := formal.type):
            if _may_be_empty(site.program, type):
                is_doubtful = not _is_a_member(site.program, type, default)
            else:
                is_open = site.declaration in site.changed and type.head not in _NEVER_EMPTY
                is_doubtful = is_open and not _is_data(site.program, default)
            if is_doubtful:
                yield Hazard(BUG, formal, (), formal.name)


def _may_be_empty(program: Program, type: Type) -> bool:
    parts = [type]
    for part in parts:  # It grows as we go.
        parts += part.arguments
    return reaches_empty_type(program, [part.declaration for part in parts if part.declaration])


def _is_a_member(program: Program, type: Type, default: Node) -> bool:
    """Whether the default is plain data that meets the type's constraints."""
    evaluator = Evaluator(program)
    value = evaluator.evaluate(default, {})
    if value.certainty is not Certainty.EXACT or not _is_data(program, default):
        return False
    member = evaluator.membership(type, value.value)
    return member.certainty is Certainty.EXACT and member.value is True


def _is_data(program: Program, default: Node) -> bool:
    """Whether it is made of literals, names and constructors, and calls nothing."""
    parts = list(default.walk())
    named = (program.index.get(part.target or "") for part in parts)
    calls = any(entry and entry.kind in CALLABLES for entry in named)
    return not calls and all(part.kind in _DATA for part in parts)


BUG = Bug(
    issue=None,
    find=_find,
    pattern="the default of `{subject}`, which Dafny does not check if its type has no values",
    advice="the type of `{subject}` may have no values, and then Dafny does not check its default; "
    "pass the argument instead",
    brought_by=BroughtBy.NEW_TEXT,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        type Never = n: int | false witness *
        lemma Absurd(never: Never := 0) ensures false {}
        lemma Goal() ensures false { Absurd(); }""",
)
