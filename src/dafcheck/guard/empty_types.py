"""New text may not bind a value whose type may be empty: see `dafny.pitfalls`."""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.guard.changes import Change
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import may_be_empty, reach
from dafcheck.trust.pitfalls import bound_early, may_lack_values, parts


def assumed_values(
    program: Program, changed: Sequence[tuple[Declaration, Change]]
) -> Iterator[Violation]:
    """A type parameter counts where the changed declarations have an empty type to put for it."""
    bound = [
        (node, type)
        for declaration, change in changed
        for node, type in bound_early(program, declaration.node)
        if node.source.name == change.after.source.name and node.first in change.additions
    ]
    has_empty = bool(bound) and _reaches_empty(program, [each for each, _ in changed])
    for node, type in bound:
        is_generic = any(part.head == "parameter" for part in parts(type))
        if may_lack_values(program, type) or (is_generic and has_empty):
            message = (
                f"`{type.text}` may have no values, and Dafny assumes one for a pattern's variable "
                "or a lemma's result; get it with `:=` from a function, or with `:|`"
            )
            yield Violation(Rule.VERIFIER_BUG, message, node.location)


def _reaches_empty(program: Program, declarations: Sequence[Declaration]) -> bool:
    """A type argument is no `Use`, so whatever has a name that they spell counts too."""
    words = {word for each in declarations for word in each.node.tokens}
    spelled = [name for name in program.index if name.rpartition(".")[2].split("#")[0] in words]
    reached = reach(program, [*spelled, *(each.name for each in declarations)])
    return any(may_be_empty(program[name]) for name in reached)
