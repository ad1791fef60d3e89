"""Stubs: the declarations whose body is still to be written."""

from collections import Counter

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.text.layout import peeled
from dafcheck.trust.assumptions import is_external

_PLACEHOLDERS = (Kind.ASSIGN, Kind.RETURN)
"""What may stand beside `assume false` in a method with no `ensures`, to fill its results."""


def is_stub(member: Node) -> bool:
    """Whether it is a method, or a function with an `ensures`, with no body or `assume false`.

    The tree need not be resolved.
    """
    promises = bool(member.all(Role.ENSURES))
    if member.kind in FUNCTIONS:
        return promises and is_unwritten(member)
    if member.kind not in METHODS or not is_unwritten(member):
        return False
    others = (step for step in _first_steps(member) if not _is_assume_false(step))
    return promises or all(map(_is_placeholder, others))


def is_unwritten(member: Node) -> bool:
    """Whether a method, function or lemma has no body, or one that always assumes `false`."""
    gives_up = any(map(_is_assume_false, _first_steps(member)))
    return member.kind in CALLABLES and (gives_up or not member.get(Role.BODY))


def filled_stubs(before: Node, after: Node) -> list[str]:
    """The names of the stubs of one tree that the other has written. Neither need be resolved."""
    old, new = ([n for n in tree.walk() if n.role == Role.MEMBERS] for tree in (before, after))
    stubs = Counter(n.name for n in old if is_stub(n)) - Counter(n.name for n in new if is_stub(n))
    written = {member.name for member in new if not is_unwritten(member)}
    return [name for name in stubs if name and name in written]


def is_deferred(program: Program, declaration: Declaration) -> bool:
    """Whether its body is left to an override or a refinement."""
    in_trait = declaration.owner is not None and program[declaration.owner].kind == Kind.TRAIT
    return not declaration.body and (declaration.abstract or (in_trait and not declaration.static))


def is_written_elsewhere(program: Program, declaration: Declaration) -> bool:
    """Whether it has no body because that is external, or is left to an heir."""
    return is_deferred(program, declaration) or (not declaration.body and is_external(declaration))


def _first_steps(member: Node) -> list[Node]:
    """The outermost statements of a method's body, or those in front of a function's."""
    body = member.get(Role.BODY)
    if body is None:
        return []
    return peeled(body)[0] if member.kind in FUNCTIONS else list(body.children)


def _is_assume_false(statement: Node) -> bool:
    if statement.kind != Kind.ASSUME:
        return False
    return peeled(statement[Role.EXPRESSION])[1].tokens == ("false",)


def _is_placeholder(statement: Node) -> bool:
    calls = (value.kind == Kind.CALL for value in statement.all(Role.VALUES))
    return statement.kind in _PLACEHOLDERS and not any(calls)
