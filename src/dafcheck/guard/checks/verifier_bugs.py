"""The edit leans on none of the ways in which Dafny proves what is false: see `trust.bugs`."""

from collections.abc import Iterable, Iterator, Sequence

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.resolved import Original, ResolvedEdit
from dafcheck.guard.text.layout import core
from dafcheck.guard.violation import Rule, Violation
from dafcheck.proving.ending import Ending
from dafcheck.proving.exits import on_leaving
from dafcheck.proving.trial import try_edited
from dafcheck.trust.bug import Hazard
from dafcheck.trust.emptiness import is_ungrounded
from dafcheck.trust.hazards import BUGS, SPREADING, TRIED_WHEN_REACHED, hazards
from dafcheck.trust.leaning import needed

_NET_RESOURCES = 300_000
"""For each declaration that no known hazard is near. Z3 may spend all of it on an honest one."""


def patterns_without_remedy(edit: ResolvedEdit) -> Iterator[Violation]:
    """Nothing can show that a proof does without one of these, so an edit may not bring one.

    Nor may its new text lead to one that only a remedy could have cleared.
    """
    yield from (_refusal(hazard) for hazard in edit.brought if not hazard.remedies)
    used = (u.name for d, change in edit.changed for u in d.uses if u.token in change.additions)
    for holder, present in _to_be_tried(edit.program, used).items():
        yield from (_refusal_through(edit, holder, h) for h in present if not h.remedies)


def empty_datatypes(edit: ResolvedEdit) -> Iterator[Violation]:
    """A new datatype must have a value, as a new subset type must have a witness."""
    for declaration, change in edit.changed:
        if change.before is None and is_ungrounded(declaration):
            message = (
                f"no value of the new datatype `{declaration.node.name}` can be built, and an "
                "empty type misleads Dafny; give it a constructor that needs no other such value"
            )
            yield Violation(Rule.NEW_DECLARATION, message, declaration.location)


def patterns_leaned_on(edit: ResolvedEdit) -> Iterator[Violation]:
    """The whole file must still verify once the patterns that the edit brought are remedied.

    So must each declaration that a changed one rests on, once its own patterns are.
    """
    program, resources = edit.program, edit.terms.resource_limit
    curable = [h for h in edit.brought if h.remedies and h.bug not in TRIED_WHEN_REACHED]
    for hazard, ending in needed(program, curable, None, resources):
        yield _if_decided(_refusal(hazard), hazard, ending)
        return
    reached = _to_be_tried(program, (declaration.name for declaration, _ in edit.changed))
    holders = {h: holder for holder, present in reached.items() for h in present if h.remedies}
    if holders:
        names = list(dict.fromkeys(holder.name for holder in holders.values()))
        is_local = all(holder.location.file == edit.file for holder in holders.values())
        flags = [] if is_local else ["--verify-included-files"]
        for hazard, ending in needed(program, [*holders, *curable], names, resources, flags):
            holder = holders.get(hazard)
            refusal = _refusal_through(edit, holder, hazard) if holder else _refusal(hazard)
            yield _if_decided(refusal, hazard, ending)
            return


def _to_be_tried(program: Program, names: Iterable[str]) -> dict[Declaration, list[Hazard]]:
    """The hazards within reach of these declarations that a remedy must clear, by holder."""
    reached = (program[name] for name in reach(program, names))
    found = {d: hazards(program, d, TRIED_WHEN_REACHED) for d in reached if not d.library}
    return {holder: present for holder, present in found.items() if present}


def _if_decided(refusal: Violation, hazard: Hazard, ending: Ending) -> Violation:
    return refusal.if_decided(ending, f"the proof rests on {hazard.worded(hazard.bug.pattern)}")


def _refusal_through(edit: ResolvedEdit, holder: Declaration, hazard: Hazard) -> Violation:
    """A hazard in text that the edit did not change is reported at the change that rests on it."""
    if hazard in edit.brought:
        return _refusal(hazard)
    user = next(d for d, _ in edit.changed if holder.name in reach(edit.program, [d.name]))
    message = f"`{user.name}` rests on `{holder.name}`: {hazard.worded(hazard.bug.advice)}"
    return Violation(Rule.VERIFIER_BUG, message, user.location)


def _refusal(hazard: Hazard) -> Violation:
    return Violation(Rule.VERIFIER_BUG, hazard.worded(hazard.bug.advice), hazard.node.location)


def new_contradictions(edit: ResolvedEdit) -> Iterator[Violation]:
    """New proof text may not make `false` provable where the original's does not.

    The scorer asks only near a known hazard, since the question costs much of what a score does.
    """
    if not edit.original:
        return
    amended = [pair for pair in edit.written if pair[1].before and pair[1].added]
    exposed = [pair for pair in amended if _is_exposed(edit, pair[0])]
    yield from _dead_points(edit, edit.original, exposed)
    if not edit.terms.stop_at_failure:
        yield from _dead_bodies(edit, edit.original, [p for p in amended if p not in exposed])


def _dead_bodies(
    edit: ResolvedEdit, original: Original, amended: Sequence[tuple[Declaration, Change]]
) -> Iterator[Violation]:
    """The net for bugs that nobody has reported: some exit of each body must stay reachable.

    Honest hints often show that one exit is dead, and all of them if a lemma ensures `false`.
    """
    suspects = [d for d, _ in amended if not d.may_diverge and not _is_refutation(d)]
    absurd = _without_live_exit(edit.program, [declaration.name for declaration in suspects])
    proved = [name for name, ending in absurd.items() if ending is Ending.PROVED]
    # A known bug has a refusal of its own, which says more.
    if proved and not any(patterns_leaned_on(edit)) and original.program.resolve():
        rewritten = [d for d, change in amended if change.is_code and d.name in proved]
        known = [name for name in proved if name in original.program.index]
        # A stub's exits were all dead, so a rewritten body is compared with none at all.
        before = _without_live_exit(original.program, known) | _on_entry(edit.program, rewritten)
        for name, ending in before.items():
            if ending is Ending.UNPROVED:
                message = (
                    f"with the new text Dafny proves `false` wherever `{name}` ends, which it does "
                    "not for the original; if its `requires` cannot be met, let it ensure `false`"
                )
                yield Violation(Rule.VERIFIER_BUG, message, edit.program[name].location)


def _is_refutation(member: Declaration) -> bool:
    """Whether its purpose is to show that its parameters or its `requires` are impossible."""
    has_premise = bool(member.requires or member.inputs)
    return has_premise and any(clause.tokens == ("false",) for clause in member.ensures)


def _without_live_exit(program: Program, names: Sequence[str]) -> dict[str, Ending]:
    """How each body fares with `assert false` at all its exits. One trial serves them all."""
    exits = {name: list(_exits(program[name].node)) for name in names}
    tried = [name for name in names if exits[name]]
    if not tried:
        return {}
    points = (node for name in tried for node in exits[name])
    edits = [edit for node in points for edit in on_leaving(node, "assert false;")]
    trial = try_edited(program, {program.source(): edits}, tried, resources=_NET_RESOURCES)
    checked = {batch.declaration for batch in trial.verification.batches}
    return {name: trial.ending_of(name) for name in tried if name in checked}


def _on_entry(program: Program, members: Sequence[Declaration]) -> dict[str, Ending]:
    """How each fares with `assert false` for its whole body."""
    if not members:
        return {}
    edits = [member.node[Role.BODY].replaced("{ assert false; }") for member in members]
    names = [member.name for member in members]
    trial = try_edited(program, {program.source(): edits}, names, resources=_NET_RESOURCES)
    return {name: trial.ending_of(name) for name in names}


def _dead_points(
    edit: ResolvedEdit, original: Original, exposed: Sequence[tuple[Declaration, Change]]
) -> Iterator[Violation]:
    """Near a hazard of the original, `assert false` must fail wherever it failed before."""
    resources = edit.terms.resource_limit
    for declaration, change in exposed:
        name = declaration.name
        points = [*_exits(change.after), *_ends_of_new_proofs(change)]
        dead, ending = _unreachable(edit.program, name, points, resources)
        if dead and original.program.resolve() and name in original.program.index:
            exits = list(_exits(change.before or change.after))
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
        hazard not in edit.brought and not (hazard.remedies and hazard.bug in TRIED_WHEN_REACHED)
        for name in reach(program, [declaration.name])
        for hazard in hazards(
            program,
            program[name],
            BUGS if name == declaration.name else SPREADING + TRIED_WHEN_REACHED,
        )
    )


def _exits(member: Node) -> Iterator[Node]:
    """Each `return`, and the body itself, which stands for its end."""
    body = member.get(Role.BODY)
    if body and body.kind in (Kind.BLOCK, Kind.DIVIDED_BLOCK):
        yield from (node for node in body.walk() if node.kind == Kind.RETURN)
        yield body


def _ends_of_new_proofs(change: Change) -> Iterator[Node]:
    """A contradiction inside `by {}` proves its goal, and leaves the exits as they were."""
    for node in change.after.walk():
        if node.kind == Kind.BY_PROOF and core(node).tokens != ("assert", "false"):
            proof = node[Role.PROOF]
            if any(token in change.additions for token in range(proof.first, proof.last + 1)):
                yield proof


def _unreachable(
    program: Program, name: str, points: Sequence[Node], resources: int
) -> tuple[list[Node], Ending]:
    """The points at which Dafny proves `false`, and how that trial ended.

    Each `assert false` has a label as its error, so the labels that come back are the live points.
    """
    labelled = {f"dafcheck probe {number};": point for number, point in enumerate(points)}
    edits = [
        edit
        for label, node in labelled.items()
        for edit in on_leaving(node, f'assert {{:error "{label}"}} false;')
    ]
    trial = try_edited(
        program, {program.source(): edits}, [name], resources=resources, errors=len(points) + 5
    )
    for ending in (Ending.of([batch]) for batch in trial.verification.failures):
        if not ending.is_decided:
            return [], ending  # Z3 gave up, so it has proved nothing.
    said = " ".join(error.message for error in trial.verification.errors)
    return [node for label, node in labelled.items() if label not in said], trial.ending
