"""What a reviewer is told of an edit that `code` accepts."""

from collections.abc import Iterator, Mapping, Sequence

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.closure import ContractUses, contracts_use_it
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.stubs import is_deferred, is_stub, is_unwritten
from dafcheck.guard.text.layout import peeled
from dafcheck.trust.assumptions import Hatch, assumptions, escape_hatches


def implemented(edit: ResolvedEdit) -> Iterator[str]:
    """The stubs that gained a body, and the named declarations whose body changed."""
    for declaration, change in edit.code:
        if change.before is None:
            is_done = bool(declaration.refines) and declaration.body is not None
        else:
            is_done = is_unwritten(change.before) or edit.is_named(declaration)
        yield from [declaration.name] if is_done else []


def assumed(edit: ResolvedEdit) -> Iterator[str]:
    """The file's stubs, and its other declarations that take something on trust themselves."""
    for declaration in edit.declarations:
        if is_deferred(edit.program, declaration) or declaration.name in edit.test_code:
            continue
        if is_stub(declaration.node) or assumptions(edit.program, declaration):
            yield declaration.name


def redefined(edit: ResolvedEdit) -> dict[str, list[str]]:
    """The named functions that have a new body, each with those whose contracts use it."""
    if not edit.terms.implement:
        return {}
    changes = {**edit.changed_elsewhere, **{d.name: change for d, change in edit.changed}}
    rewritten = (edit.program[name] for name in changes if Role.BODY in changes[name].rewritten)
    named = [one for one in rewritten if one.kind in FUNCTIONS and edit.is_named(one)]
    if not named:
        return {}
    uses = ContractUses(edit)
    return {function.name: owners for function in named if (owners := uses.of(function))}


def notes(edit: ResolvedEdit, redefinitions: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """What is sound, and may still not be what the user wanted."""
    for name, owners in redefinitions.items():
        said = "they now speak" if owners[1:] else "that now speaks"
        yield f"`{name}` was redefined, and {contracts_use_it(owners)}, so {said} of the new body"
    for declaration, change in edit.code:
        if change.before and (specification := _specification_called(edit, declaration)):
            yield f"`{declaration.name}` only calls `{specification}`, which is its specification"
        if declaration.may_diverge:
            yield f"`{declaration.name}` has `decreases *`, so nothing proves that it finishes"
        if change.before is None or is_unwritten(change.before) or edit.is_named(declaration):
            continue
        if declaration.kind in FUNCTIONS and declaration.node.ghost:
            yield f"the ghost `{declaration.name}` has a new definition, which meets its `ensures`"
        if any(one.hatch is Hatch.EXPECT for old in change.removed for one in escape_hatches(old)):
            yield f"`{declaration.name}` lost an `expect`, so only its contract is checked now"


def _specification_called(edit: ResolvedEdit, declaration: Declaration) -> str | None:
    """The function of its own `ensures` whose value its body hands on, if it does no more."""
    mentioned = {node.target for node in walk(declaration.ensures)} - {declaration.name}
    values = _values(declaration)
    for value in values[-1:] if all(value.kind == Kind.NAME for value in values[:-1]) else ():
        entry = edit.program.index.get(value.target or "")
        if entry and entry.kind in FUNCTIONS and entry.name in mentioned:
            return entry.name
    return None


def _values(declaration: Declaration) -> list[Node]:
    """What a body computes, with plain names first. A body that branches or loops has none."""
    body = declaration.body
    if body is None or declaration.kind in FUNCTIONS:
        return [peeled(body)[1]] if body else []
    steps = [step for step in body.children if not step.ghost]
    if any(step.kind not in (Kind.ASSIGN, Kind.VAR, Kind.RETURN) for step in steps):
        return []
    values = [peeled(value)[1] for step in steps for value in step.all(Role.VALUES)]
    return sorted(values, key=lambda value: value.kind != Kind.NAME)
