"""Dafny assumes that a pattern's variables and a call's results have values before it checks so.

Where their type is empty that is `false`: `var (e: Empty, _) := (0, 0);` proves anything.
"""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.assumptions import may_be_empty, reach
from dafcheck.dafny.declaration import LEMMAS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.guard.changes import Change
from dafcheck.guard.violation import Rule, Violation


def assumed_values(
    program: Program, changed: Sequence[tuple[Declaration, Change]]
) -> Iterator[Violation]:
    """A type parameter counts where the changed declarations have an empty type to put for it."""
    bound = [
        (node, type)
        for declaration, change in changed
        for node, type in _bound_early(program, declaration.node)
        if node.source.name == change.after.source.name and node.first in change.additions
    ]
    has_empty = bool(bound) and _reaches_empty(program, [each for each, _ in changed])
    for node, type in bound:
        parts = list(_parts(type))
        named = reach(program, [part.declaration for part in parts if part.declaration])
        is_generic = any(part.head == "parameter" for part in parts)
        if any(may_be_empty(program[name]) for name in named) or (is_generic and has_empty):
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


def _bound_early(program: Program, tree: Node) -> Iterator[tuple[Node, Type]]:
    """A `case` is safe unless it names a type: its variables then take those of what it matches."""
    for node in tree.walk():
        bound: Sequence[Node] = ()
        if node.kind == "VarDeclPattern":
            bound = [each for each in node["LHS"].walk() if each.kind == "LocalVariable"]
        elif node.kind == "IdPattern" and node.tokens[1:2] == (":",):
            bound = [node]
        elif any(_is_lemma_call(program, each) for each in node.all("Rhss")):
            callee = program[node["Rhss"].target or ""]
            bound = [*node.all("Locals", "Lhss"), *callee.node.all("Outs")]
        yield from ((node, each.type) for each in bound if each.type)


def _is_lemma_call(program: Program, node: Node) -> bool:
    callee = program.index.get(node.target or "")
    return callee is not None and callee.kind in LEMMAS


def _parts(type: Type) -> Iterator[Type]:
    yield type
    for argument in type.arguments:
        yield from _parts(argument)
