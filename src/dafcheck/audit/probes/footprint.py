"""Which fields of a term a conclusion reads, through its lets and the functions that it calls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.subject import Subject

DEEPEST_CALL = 4


@dataclass(frozen=True)
class Footprint:
    fields: frozenset[str]
    only_compared: bool
    """Whether each is only said to equal the same field of something else."""


type _Read = tuple[str, bool] | None
"""A field, and whether it is only compared. None where the whole value is used."""


def footprint(subject: Subject, term: Node) -> Footprint | None:
    """None if it may read them all."""
    reads = [
        read
        for each in subject.conclusions
        for read in _reads(subject, each, lambda node: node.tokens == term.tokens, DEEPEST_CALL)
    ]
    partial = [each for each in reads if each]
    if len(partial) < len(reads):
        return None
    return Footprint(frozenset(name for name, _ in partial), all(same for _, same in partial))


def _reads(
    subject: Subject, tree: Node, is_it: Callable[[Node], bool], depth: int
) -> Iterator[_Read]:
    parents = {child: node for node in tree.walk() for child in node.children}
    for node in filter(is_it, tree.walk()):
        user = parents.get(node)
        declared = subject.declared(user) if user else None
        if (
            user
            and user.kind == Kind.DOT_NAME
            and declared
            and declared.node.all(Role.CONSTRUCTORS)
        ):
            yield user.name, _is_compared(user, parents.get(user))
        elif user and depth and (handed := _handed_on(subject, node, user)):
            variable, scope = handed
            yield from _reads(subject, scope, _mentions(variable), depth - 1)
        else:
            yield None


def _mentions(variable: Node) -> Callable[[Node], bool]:
    return lambda node: node.target == variable.target


def _is_compared(read: Node, user: Node | None) -> bool:
    return bool(user and user.operator == "==" and {e.name for e in user.children} == {read.name})


def _handed_on(subject: Subject, node: Node, user: Node) -> tuple[Node, Node] | None:
    """The variable that the value is bound to, and where that is used."""
    if (
        user.kind == Kind.LET
        and node.role == Role.LET_VALUES
        and len(user.all(Role.LET_PATTERNS)) == 1
    ):
        variable = user[Role.LET_PATTERNS].get(Role.VARIABLE)
        return (variable, user[Role.BODY]) if variable else None
    callee = subject.callee(user)
    if callee and callee.body and node.role == Role.ARGUMENTS and ":=" not in user.tokens:
        return callee.inputs[user.all(Role.ARGUMENTS).index(node)], callee.body
    return None
