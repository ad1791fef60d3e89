"""A contract that changed asks no more than the old one, and promises no less."""

from collections.abc import Iterator
from functools import partial

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.syntax import Node
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.violation import Rule, Violation
from dafcheck.proving.ending import Ending
from dafcheck.proving.implication import Clauses, implies
from dafcheck.trust.assumptions import Hatch, assumptions

_WEAKNESSES = {
    Ending.PROVED: "promises less: the new postcondition does not imply the old one",
    Ending.UNPROVED: "asks more of its callers: the old precondition does not imply the new one",
}
"""By how the proof about the preconditions alone ended."""


def weaker_contracts(edit: ResolvedEdit) -> Iterator[Violation]:
    for declaration, change in edit.written:
        if change.before and change.changes_contract:
            for fault, ending in _faults(edit, declaration, change.before, change.after):
                subject = f"the contract of `{declaration.name}`"
                refusal = Violation(Rule.WEAKER_SPEC, f"{subject} {fault}", declaration.location)
                yield refusal.if_decided(ending, f"{subject} may take the place of the old one")


def _faults(
    edit: ResolvedEdit, declaration: Declaration, before: Node, after: Node
) -> Iterator[tuple[str, Ending]]:
    """What is wrong with the new contract, if anything, and the ending that this rests on."""
    ask = partial(implies, edit.program, declaration, resources=edit.terms.resource_limit)
    # The new clauses are compared without what a verifier bug would add to them.
    remedies = {part for hazard in edit.brought for part in hazard.remedies[-1]}
    old, new = Clauses.of(before), Clauses.of(after, remedies)
    impossible = Clauses(old.requires, ("false",))
    if (ending := ask(new, old)) is not Ending.PROVED:
        premises = ask(new, Clauses(old.requires, ())) if ending.is_decided else ending
        yield _WEAKNESSES.get(premises, "does not imply the old one"), ending
    elif reason := _reason_to_stay_equal(edit, declaration):
        if (ending := ask(old, new)) is not Ending.PROVED:
            yield f"{reason}, so it must equal the old one", ending
    elif edit.doubts.about(declaration.name) and ask(new, impossible) is Ending.PROVED:
        if (ending := ask(old, impossible)) is not Ending.PROVED:
            yield "can never be met, and verifies only by an assumption", ending


def _reason_to_stay_equal(edit: ResolvedEdit, declaration: Declaration) -> str | None:
    """Why a stronger contract would hand others more of an assumption, if it would."""
    program, name = edit.program, declaration.name
    hatches = {assumption.hatch for assumption in assumptions(program, declaration)}
    if not declaration.body or Hatch.UNCHECKED in hatches:
        return "is proved by nothing"
    others = (program[e.name] for e in program.index.values() if e.file == edit.file)
    calls = (use.name == name != other.name for other in others for use in other.uses)
    if edit.doubts.may_be_false(name) and (edit.file in edit.terms.included or any(calls)):
        return "rests on an assumption and has callers"
    return None
