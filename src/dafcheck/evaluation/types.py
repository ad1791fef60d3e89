"""Looking under synonyms, subset types and newtypes."""

from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Type


def one_step_under(program: Program, type: Type) -> Type | None:
    """What a synonym, subset type or newtype is declared over. None for any other type."""
    if not type.base and type.head == "newtype" and type.declaration:
        return program[type.declaration].node.type
    return type.base


def underlying(program: Program, type: Type | None) -> Type | None:
    """The type under all its synonyms, subset types and newtypes."""
    type = type and type.expanded
    if type and type.head == "newtype" and type.declaration:
        return underlying(program, program[type.declaration].node.type)
    return type
