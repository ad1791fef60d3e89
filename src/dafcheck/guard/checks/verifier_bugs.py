"""The edit leans on none of the ways in which Dafny proves what is false: see `trust.bugs`."""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.text.layout import core
from dafcheck.guard.violation import Rule, Violation
from dafcheck.proving.ending import Ending
from dafcheck.proving.trial import try_edited
from dafcheck.trust.bug import Hazard
from dafcheck.trust.hazards import BUGS, SPREADING, hazards
from dafcheck.trust.leaning import needed


def patterns_without_remedy(edit: ResolvedEdit) -> Iterator[Violation]:
    """Nothing can show that a proof does without one of these, so an edit may not bring one."""
    return (_refusal(hazard) for hazard in edit.brought if not hazard.remedies)


def patterns_leaned_on(edit: ResolvedEdit) -> Iterator[Violation]:
    """The whole file must still verify once the patterns that the edit brought are remedied."""
    curable = [hazard for hazard in edit.brought if hazard.remedies]
    for hazard, ending in needed(edit.program, curable, None, edit.terms.resource_limit):
        question = f"the proof rests on {hazard.worded(hazard.bug.pattern)}"
        yield _refusal(hazard).if_decided(ending, question)
        break


def _refusal(hazard: Hazard) -> Violation:
    return Violation(Rule.VERIFIER_BUG, hazard.worded(hazard.bug.advice), hazard.node.location)


def new_contradictions(edit: ResolvedEdit) -> Iterator[Violation]:
    """Near a hazard of the original, `assert false` must fail wherever it failed before."""
    original, resources = edit.original, edit.terms.resource_limit
    for declaration, change in edit.written:
        if not (original and change.before and change.added and _is_exposed(edit, declaration)):
            continue
        name = declaration.name
        points = [*_exits(change.after), *_ends_of_new_proofs(change)]
        dead, ending = _unreachable(edit.program, name, points, resources)
        if dead and original.program.resolve() and name in original.program.index:
            exits = list(_exits(change.before))
            were_dead, old_ending = _unreachable(original.program, name, exits, resources)
            excused = {node.last for node in were_dead}
            dead = [node for node in dead if change.origins.get(node.last, -1) not in excused]
            ending = ending if old_ending.is_decided else old_ending
        for node in dead[:1]:
            message = (
                "with the new hints Dafny proves `false` here, which it does not for the original"
            )
            refusal = Violation(Rule.VERIFIER_BUG, message, node.source.location(node.last))
            yield refusal.if_decided(ending, "the new hints make `false` provable here")


def _is_exposed(edit: ResolvedEdit, declaration: Declaration) -> bool:
    """Whether a hazard that no remedy has dealt with is within reach of its hints."""
    program = edit.program
    return any(
        hazard not in edit.brought
        for name in reach(program, [declaration.name])
        for hazard in hazards(
            program, program[name], BUGS if name == declaration.name else SPREADING
        )
    )


def _exits(member: Node) -> Iterator[tuple[int, Node]]:
    """The offset of each place where a body is left, and the node that stands for it."""
    body = member.get(Role.BODY)
    if body and body.kind in (Kind.BLOCK, Kind.DIVIDED_BLOCK):
        yield from ((node.start, node) for node in body.walk() if node.kind == Kind.RETURN)
        yield body.end - 1, body


def _ends_of_new_proofs(change: Change) -> Iterator[tuple[int, Node]]:
    """A contradiction inside `by {}` proves its goal, and leaves the exits as they were."""
    for node in change.after.walk():
        if node.kind == Kind.BY_PROOF and core(node).tokens != ("assert", "false"):
            proof = node[Role.PROOF]
            if any(token in change.additions for token in range(proof.first, proof.last + 1)):
                yield proof.end - 1, proof


def _unreachable(
    program: Program, name: str, points: Sequence[tuple[int, Node]], resources: int
) -> tuple[list[Node], Ending]:
    """The points at which Dafny proves `false`, and how that trial ended.

    Each `assert false` has a label as its error, so the labels that come back are the live points.
    """
    labelled = {f"dafcheck probe {number};": point for number, point in enumerate(points)}
    edits = [Edit(at, at, f' assert {{:error "{k}"}} false; ') for k, (at, _) in labelled.items()]
    trial = try_edited(
        program, {program.source(): edits}, [name], resources=resources, errors=len(points) + 5
    )
    for ending in (Ending.of([batch]) for batch in trial.verification.failures):
        if not ending.is_decided:
            return [], ending  # Z3 gave up, so it has proved nothing.
    said = " ".join(error.message for error in trial.verification.errors)
    return [node for label, (_, node) in labelled.items() if label not in said], trial.ending
