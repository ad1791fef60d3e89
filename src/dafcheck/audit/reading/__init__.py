"""A contract in literal English, made from its tree with no model."""

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program


def reading_of(program: Program, declaration: Declaration) -> str:
    clauses = [c for c in declaration.node.children if c.role in ("requires", "ensures")]
    return "\n".join(f"`{clause.text}`" for clause in clauses)
