"""Where a body takes something on trust, and which methods decide the values that it trusts.

An `assume` or an axiom can be true of what a method returns today, and false of what another body
with the same contract would return.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import CALLABLES, LEMMAS, METHODS, Declaration
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.stubs import is_stub, is_unwritten
from dafcheck.trust.assumptions import Hatch, acceptance_of, assumptions, is_external, is_standard

_HARMLESS = frozenset({Hatch.DIVERGENCE, Hatch.ONLY, Hatch.AXIOM})
"""With a body, none of these makes Dafny believe anything about a value."""


def assumption_tokens(edit: ResolvedEdit, declaration: Declaration) -> dict[int, str]:
    """Each token at which it takes something on trust, with the name of what it calls there.

    The name is empty for an escape hatch of its own. A stub has none, since it trusts everything.
    """
    program = edit.program
    if is_unwritten(declaration.node) or acceptance_of(program, declaration, edit.terms.trusted):
        return {}
    # With no `ensures`, an `expect` is a test of the code, and no promise rests on it.
    harmless = _HARMLESS if declaration.ensures else _HARMLESS | {Hatch.EXPECT}
    found = {
        one.token: "" for one in assumptions(program, declaration) if one.hatch not in harmless
    }
    for use in declaration.uses:
        is_call = use.name != declaration.name and program.index[use.name].kind in CALLABLES
        if is_call and edit.doubts.about(use.name):
            found[use.token] = use.name
    return found


def feeders(edit: ResolvedEdit) -> dict[str, str]:
    """Each method or function whose body decides what an old assumption is applied to.

    It comes with the declaration that applies the assumption.
    """
    program = edit.program
    callers = (
        program[entry.name]
        for entry in program.index.values()
        if entry.kind in CALLABLES - LEMMAS and entry.name not in edit.new_declarations
    )
    waiting = [(name, one.name) for one in callers for name in _called_before(edit, one)]
    found: dict[str, str] = {}
    for name, user in waiting:  # It grows as we go.
        if name not in found and _has_effect(edit, name):
            found[name] = user
            feeder = program[name]
            waiting += [(heir, user) for heir in (*feeder.overridden_by, *feeder.refined_by)]
            waiting += [(use.name, user) for use in feeder.uses]
    return found


def _called_before(edit: ResolvedEdit, caller: Declaration) -> Iterator[str]:
    """What its body calls up to the end of each outermost statement that has an assumption."""
    body = caller.body
    if body is None or is_standard(caller):
        return
    steps = body.children if caller.kind in METHODS else ()
    calls = [use for use in caller.uses if body.holds(use.source, use.token)]
    for token, trusted in assumption_tokens(edit, caller).items() if calls else ():
        if trusted and not (body.first <= token <= body.last and _is_particular(edit, trusted)):
            continue
        end = next((step.last for step in steps if step.first <= token <= step.last), body.last)
        yield from (
            u.name for u in calls if u.token <= end and u.name not in (trusted, caller.name)
        )


def _is_particular(edit: ResolvedEdit, name: str) -> bool:
    """Whether it rests on more than stubs, whose contracts will be proved for every input."""
    reached = reach(edit.program, [name], refinements=True)
    doubtful = (edit.program[one] for one in reached if edit.doubts.within(one))
    return any(not is_stub(one.node) or is_external(one) or _is_axiom(one) for one in doubtful)


def _is_axiom(stub: Declaration) -> bool:
    """Ghost text is never run, so nobody is due to implement it."""
    return stub.node.ghost and not stub.body


def _has_effect(edit: ResolvedEdit, name: str) -> bool:
    """Whether it had a body that yields or changes something. A stub has no behaviour to keep."""
    if edit.program.index[name].kind not in CALLABLES - LEMMAS or name in edit.new_declarations:
        return False
    callee = edit.program[name]
    change = edit.change_of(callee) or edit.changed_elsewhere.get(name)
    if is_standard(callee) or (change and change.before and is_unwritten(change.before)):
        return False
    return callee.kind != Kind.METHOD or bool(callee.outputs or callee.modifies)
