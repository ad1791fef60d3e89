"""Which types may have no values. To assume a value of such a type can be to assume `false`."""

from collections.abc import Iterable
from itertools import pairwise

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.uses import named_reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.containment import members_of

_MAY_BE_EMPTY = (Kind.SUBSET_TYPE, Kind.NEWTYPE, Kind.DATATYPE)


def is_ungrounded(declaration: Declaration) -> bool:
    """Whether it is a datatype of which Dafny finds that no value can be built."""
    return declaration.node.operator == "Ungrounded"


def has_empty_type(program: Program) -> bool:
    """Whether any type of the program is itself declared so that it may have no values."""
    entries = (entry for entry in program.index.values() if entry.kind in _MAY_BE_EMPTY)
    return any(_may_be_empty(program[entry.name]) for entry in entries)


def reaches_empty_type(program: Program, names: Iterable[str]) -> bool:
    """Whether any of these declarations is, or rests on, a type that may have no values."""
    return any(_may_be_empty(program[name]) for name in named_reach(program, names))


def may_be_proved_empty(program: Program, names: Iterable[str]) -> bool:
    """As `reaches_empty_type`, and also through what the members of a type say of each value.

    A field holds a value of its own type, and a member with no body may promise the impossible.
    """
    found = list(named_reach(program, names))
    seen = set(found)
    for declaration in (program[name] for name in found):  # It grows as we go.
        if _may_be_empty(declaration):
            return True
        for member in (program[name] for name in members_of(program, declaration.name)):
            if member.static or member.body or member.library or member.kind == Kind.CONSTRUCTOR:
                continue
            if member.ensures:
                return True
            if not member.node.get(Role.DEFINITION):
                more = [name for name in named_reach(program, [member.name]) if name not in seen]
                found += more
                seen.update(more)
    return False


def _may_be_empty(declaration: Declaration) -> bool:
    node = declaration.node
    own = [node.source.tokens[part] for part in node.parts() if isinstance(part, int)]
    lacks_witness = declaration.kind not in CALLABLES and ("witness", "*") in pairwise(own)
    return lacks_witness or is_ungrounded(declaration)
