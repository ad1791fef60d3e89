"""A contract that changed asks no more than the old one, and promises no less."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind
from dafcheck.dafny.writing import conjunction, contract_like, text
from dafcheck.evaluation.counterexamples import counterexample
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.violation import Rule, Violation
from dafcheck.proving.determinacy import two_calls_agree
from dafcheck.proving.ending import Ending
from dafcheck.proving.implication import (
    FURTHER_RESOURCES,
    Clauses,
    counts_objects,
    definitions,
    ending_beside,
    implies,
)
from dafcheck.proving.trial import try_edited
from dafcheck.trust.assumptions import Hatch, assumptions, is_standard
from dafcheck.trust.doubts import Doubts
from dafcheck.trust.leaning import Leanings

_PROMISES_LESS = "promises less: the new postcondition does not imply the old one"
_ASKS_MORE = "asks more of its callers: the old precondition does not imply the new one"
_ASSUMING = frozenset({Hatch.ASSUME, Hatch.EXPECT, Hatch.BODYLESS_LOOP, Hatch.BODYLESS_FORALL})
"""The ways in which a body can verify for inputs on which it does not meet its contract."""


def weaker_contracts(edit: ResolvedEdit) -> Iterator[Violation]:
    """Each changed contract may take the place of the old one.

    In a task, a refusal shows a counter-example, or says that it has none. And a postcondition over
    an assumed body may not constrain the inputs, as that would imply nearly any reference.
    """
    for declaration, change in edit.written:
        if change.before and change.changes_contract:
            for fault, ending in _faults(edit, declaration, change.before):
                subject = f"the contract of `{declaration.name}`"
                refusal = Violation(Rule.WEAKER_SPEC, f"{subject} {fault}", declaration.location)
                yield refusal.if_decided(ending, f"{subject} may take the place of the old one")


def _faults(
    edit: ResolvedEdit, declaration: Declaration, before: Node
) -> Iterator[tuple[str, Ending]]:
    """What is wrong with the new contract, if anything, and the ending that this rests on."""
    ask = partial(implies, edit.program, declaration, resources=edit.terms.resource_limit)
    # The new clauses are compared without what a verifier bug would add to them.
    remedies = {part for hazard in edit.brought for part in hazard.remedies[-1]}
    change = edit.change_of(declaration)
    assert change
    old, new = Clauses.of(before), Clauses.of(change.after, remedies)
    if (ending := ask(new, old)) is not Ending.PROVED:
        asks_no_more = ask(Clauses(new.requires, ()), Clauses(old.requires, ()))
        if asks_no_more is Ending.PROVED and _fixes_the_result(edit, declaration, old):
            return
        if not edit.terms.is_task:
            yield (_PROMISES_LESS if asks_no_more is Ending.PROVED else _ASKS_MORE), ending
        elif shown := counterexample(edit.program, declaration, new, old):
            yield shown.worded, Ending.UNPROVED
        elif asks_no_more is Ending.PROVED:
            yield "could not be proved to promise all that the old one does", ending
        else:
            yield "could not be proved to ask no more of its callers than the old one", ending
    elif reason := _reason_to_stay_equal(edit, declaration):
        if (ending := ask(old, new)) is not Ending.PROVED:
            yield f"{reason}, so it must equal the old one", ending
    elif edit.doubts.about(declaration.name):
        yield from _gains_by_assumption(edit, declaration, old, new)


def _gains_by_assumption(
    edit: ResolvedEdit, declaration: Declaration, old: Clauses, new: Clauses
) -> Iterator[tuple[str, Ending]]:
    """A body that rests on an assumption can meet a contract that no code could."""
    ask = partial(implies, edit.program, declaration, resources=edit.terms.resource_limit)
    impossible = Clauses(old.requires, ("false",))
    if ask(new, impossible, thorough=False) is Ending.PROVED:
        if (ending := ask(old, impossible)) is not Ending.PROVED:
            yield "can never be met, and verifies only by an assumption", ending
    elif edit.terms.is_task and _may_prove_anything(edit, declaration):
        if ask(old, new) is Ending.PROVED:
            return
        ending = _can_always_be_met(edit, declaration)
        if ending is not Ending.PROVED:
            fault = "verifies by an assumption, and it could not be proved that each input has"
            yield f"{fault} a result that meets it", ending


def _fixes_the_result(edit: ResolvedEdit, method: Declaration, old: Clauses) -> bool:
    """Whether the new postcondition allows one outcome, of a body that met the old contract.

    The body ends with that outcome, so the old postcondition holds of it. That needs the same
    code, a proof of termination, and no assumption under either proof.
    """
    if method.kind != Kind.METHOD or edit.original is None or edit.code or edit.brought:
        return False
    draft = two_calls_agree(edit.program, method)
    if draft is None or edit.changed_elsewhere or Doubts(edit.program).about(method.name):
        return False
    draft = replace(draft, requires=old.requires)
    if ending_beside(edit.program, draft, FURTHER_RESOURCES) is not Ending.PROVED:
        return False
    earlier = edit.original.program
    if not earlier.resolve() or method.name not in earlier.index:
        return False
    if Doubts(earlier).about(method.name) or counts_objects(earlier[method.name].ensures):
        return False
    # An old proof may lean on a verifier bug, and nothing else here has looked at it.
    proofs = [earlier[name] for name in reach(earlier, [method.name])]
    leanings = Leanings(earlier, [proof.name for proof in proofs])
    names = [proof.name for proof in proofs if not is_standard(proof)]
    verification = earlier.verify(names, resource_limit=edit.terms.resource_limit)
    return verification.verified and not any(
        any(leanings.on_hazards(proof, proofs)) for proof in proofs
    )


def is_assumed(program: Program, declaration: Declaration) -> bool:
    """Whether its own body can verify for inputs on which it does not meet its contract."""
    return any(found.hatch in _ASSUMING for found in assumptions(program, declaration))


def _may_prove_anything(edit: ResolvedEdit, declaration: Declaration) -> bool:
    """Whether its body assumes, or calls something from which `false` follows."""
    if is_assumed(edit.program, declaration):
        return True
    if not (declaration.body and edit.doubts.may_be_false(declaration.name)):
        return False
    edits = {declaration.body.source: [declaration.body.preceded(" ensures false ")]}
    trial = try_edited(edit.program, edits, [declaration.name], resources=FURTHER_RESOURCES)
    return trial.ending is Ending.PROVED


def _can_always_be_met(edit: ResolvedEdit, declaration: Declaration) -> Ending:
    """How the search ends for a body that meets the new contract and assumes nothing itself.

    Without one, the postcondition may constrain the inputs, as `ensures s == []` does.
    """
    program, body = edit.program, declaration.body
    assert body
    assumed = [node for node in body.walk() if node.kind in (Kind.ASSUME, Kind.EXPECT)]
    own = (found for found in assumptions(program, declaration) if found.hatch in _ASSUMING)
    callees = {use.name for use in declaration.uses} - {declaration.name}
    is_all_its_own = assumed and not any(map(edit.doubts.about, callees))
    if is_all_its_own and all(
        any(node.holds(found.source, found.token) for node in assumed) for found in own
    ):
        edits = {body.source: [node.replaced("assert true;") for node in assumed]}
        trial = try_edited(program, edits, [declaration.name], resources=edit.terms.resource_limit)
        if trial.ending is Ending.PROVED:
            return Ending.PROVED
    defined = definitions(declaration.outputs, declaration.ensures)
    steps = [f"{result.name} := {text(value)};" for result, value in defined.items()]
    if others := [result.name for result in declaration.outputs if result not in defined]:
        steps.append(f"{', '.join(others)} :| {conjunction(declaration.ensures) or 'true'};")
    draft = replace(contract_like(declaration), body=(*steps, "assert true;"))
    draft = replace(draft, ghost=declaration.kind in METHODS)
    ending = ending_beside(program, draft, FURTHER_RESOURCES)
    return Ending.UNPROVED if ending is Ending.UNRESOLVED else ending


def _reason_to_stay_equal(edit: ResolvedEdit, declaration: Declaration) -> str | None:
    is_included = edit.file in edit.terms.included
    return reason_to_stay_equal(edit.program, declaration, edit.doubts, is_included=is_included)


def reason_to_stay_equal(
    program: Program, declaration: Declaration, doubts: Doubts, *, is_included: bool = False
) -> str | None:
    """Why a stronger contract would hand others more of an assumption, if it would."""
    name, file = declaration.name, program.project.root
    hatches = {assumption.hatch for assumption in assumptions(program, declaration)}
    if not declaration.body or Hatch.UNCHECKED in hatches:
        return "is proved by nothing"
    others = (program[e.name] for e in program.index.values() if e.file == file)
    calls = (use.name == name != other.name for other in others for use in other.uses)
    if doubts.may_be_false(name) and (is_included or any(calls)):
        return "rests on an assumption and has callers"
    return None
