"""A hint takes part in type inference, and so can change what the text around it means.

`x == 0 as bv8` makes the `+` on a `var x := 0` wrap, and `P(x)` can narrow a `var x :| true`.
"""

from collections import defaultdict, deque
from collections.abc import Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import ranging_variables
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.reliance import assumption_tokens
from dafcheck.guard.resolved import Original, ResolvedEdit, binders
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import has_subset

_ARBITRARY = (Kind.HAVOC, Kind.CALL, Kind.ALLOCATE_ARRAY, Kind.ALLOCATE_CLASS)
"""What may yield any value of the type that is inferred. A call does where it is generic."""


def retyped_variables(edit: ResolvedEdit) -> Iterator[Violation]:
    for declaration, change in edit.written:
        if edit.original and change.before:
            yield from _retyped(declaration, change, edit.original)


def retyped_before_assumptions(edit: ResolvedEdit) -> Iterator[Violation]:
    """An assumption that was kept means what it did only if the variables before it do.

    That holds of those in proofs and in rewritten bodies too, which may otherwise take any type.
    """
    for declaration, change in edit.written:
        if not (edit.original and (before := change.before)):
            continue
        if not (last := max(assumption_tokens(edit, declaration), default=0)):
            continue
        namesakes: dict[str, deque[Node]] = defaultdict(deque)
        for token, old in edit.original.variables.items():
            if before.first <= token <= before.last:
                namesakes[old.name].append(old)
        for node in binders(declaration.node).values():
            if node.first > last or node.source is not declaration.node.source:
                continue
            if node.first in change.origins:
                was = edit.original.variables.get(change.origins[node.first])
            else:
                is_repeated = change.rewritten and namesakes[node.name]
                was = namesakes[node.name].popleft() if is_repeated else None
            yield from _if_retyped(was, node, exactly=True)


def _if_retyped(old: Node | None, new: Node, *, exactly: bool) -> Iterator[Violation]:
    if old and old.type and new.type and _spelled(old.type, exactly) != _spelled(new.type, exactly):
        types = f"from `{old.type.text}` to `{new.type.text}`"
        message = f"the edit changes the inferred type of `{new.name}` {types}"
        yield Violation(Rule.NAME_CAPTURE, message, new.location)


def _retyped(declaration: Declaration, change: Change, original: Original) -> Iterator[Violation]:
    ranging = set(_ranging(declaration.node, change))
    for node in binders(declaration.node).values():
        if node.first != node.last or change.is_proof(node.first) or not node.type:
            continue
        exactly = node.target in ranging
        if exactly or _wraps_or_narrows(node.type):
            old = original.variables.get(change.origins.get(node.first, -1))
            yield from _if_retyped(old, node, exactly=exactly)


def _ranging(member: Node, change: Change) -> Iterator[str | None]:
    """The variables that range over their type, where a hint is near enough to decide it."""
    touched = [added.node.first for added in change.added]
    for part in member.children:
        if part.kind == Kind.CLAUSE and not any(part.first < at < part.last for at in touched):
            continue
        for node in part.walk():
            given = node.all(Role.VALUES)
            if not given or any(value.kind in _ARBITRARY for value in given):
                yield from (
                    variable.target
                    for variable in node.all(Role.LOCALS, Role.TARGETS)
                    if _may(node, variable)
                )
            yield from (variable.target for variable in ranging_variables(node))


def _may(statement: Node, variable: Node) -> bool:
    """A call's result is seldom arbitrary, and is worth a look only if its type is narrow."""
    calls = [value for value in statement.all(Role.VALUES) if value.kind != Kind.HAVOC]
    return not calls or (variable.type is not None and has_subset(variable.type))


def _wraps_or_narrows(type: Type) -> bool:
    type = type.expanded
    odd = type.head in ("bitvector", "newtype", "ORDINAL")
    return odd or any(map(_wraps_or_narrows, type.arguments))


def _spelled(type: Type, exactly: bool) -> object:
    """A subset type only adds checks to a variable, unless that ranges over it."""
    while type.base and not (exactly and type.is_subset):
        type = type.base
    return type.text.partition("<")[0], [_spelled(argument, exactly) for argument in type.arguments]
