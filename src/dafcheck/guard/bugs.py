"""Extra runs, which can only refuse, against the ways in which Dafny 4.11.0 proves the false."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import Outcome, Verification
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.shape import core
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.hazards import Bug, Edit, Hazard, hazards

type Trial = Callable[[Program, Iterable[Edit], Sequence[str] | None, int], Verification]
"""Verifies these declarations of a copy of a program with these edits, up to so many errors."""

_ADVICE = {
    Bug.REWRITTEN_QUANTIFIER: "Dafny rewrites this quantifier unsoundly, and the proof fails "
    "without that rewrite; move the call or let out of the index",
    Bug.INDUCTION_OUTSIDE_TYPE: "automatic induction is unsound for a lemma whose `requires` "
    "passes on a parameter of a subset type, and the proof fails without it; write the "
    "recursive call out",
    Bug.SELF_CALL_UNDER_LET: "an `ensures` that calls its own function under a let assumes itself",
}
_MARK = "dafcheck probe "


def brought_in(declaration: Declaration, change: Change) -> list[Hazard]:
    """Those that the edit may have brought, and that the proof must therefore do without."""
    touched = [*change.removed, *(each.node for each in change.added)]
    restated = (
        change.before is None
        or change.changes_contract
        or any(node.name == "induction" for node in touched)
    )
    return [
        hazard
        for hazard in hazards(declaration)
        if hazard.bug is Bug.REWRITTEN_QUANTIFIER or (hazard.remedy and restated)
        if hazard.node.source.name == change.after.source.name
    ]


def leaned_on(program: Program, present: Sequence[Hazard], trial: Trial) -> Iterator[Violation]:
    for hazard in (each for each in present if not each.remedy):
        message = "Dafny rewrites a quantifier in a default argument of this call unsoundly"
        yield Violation(Rule.VERIFIER_BUG, f"{message}; write it out", hazard.node.location)
    remedies = {edit for hazard in present for edit in hazard.remedy}
    if remedies and not (tried := trial(program, remedies, None, 1)).verified:
        failing = (program[batch.declaration].node for batch in tried.failures)
        near = [h for node in failing for h in present if node.holds(node.source, h.node.first)]
        hazard = [*near, *present][0]
        message = f"{_ADVICE[hazard.bug]} (dafny-lang/dafny issue {hazard.bug})"
        yield Violation(Rule.VERIFIER_BUG, message, hazard.node.location)


def stronger_open_loops(
    program: Program, name: str, change: Change, trial: Trial
) -> Iterator[Violation]:
    """A loop with no body assumes its invariants, so the new must follow from the old."""
    for old, new in change.open_loops:
        were = "\n".join(clause.text for clause in old.all(Role.INVARIANT, Role.DECREASES))
        claims = (
            part.text for clause in new.all(Role.INVARIANT) for part in clause.all(Role.INNER)
        )
        edits = [(each.start, each.end, "") for each in new.all(Role.INVARIANT, Role.DECREASES)]
        checks = "".join(f" assert {claim};" for claim in claims)
        edits.append((new.end, new.end, f" {were} assert true;{checks}"))
        if not trial(program, edits, [name], 1).verified:
            message = "this loop has no body, so its invariants are assumed; they may say no more"
            yield Violation(Rule.ESCAPE_HATCH, f"{message} than the original's", new.location)


def new_contradictions(
    program: Program, name: str, change: Change, original: Callable[[], Program], trial: Trial
) -> Iterator[Violation]:
    """The exit probe: `assert false` must fail wherever it fails for the original."""
    exits = list(_exits(change.after))
    proofs = [(node.end - 1, node) for node in _new_proofs(change)]
    dead = _unreachable(program, name, [*exits, *proofs], trial)
    if dead and change.before and name in _names(original()):
        were_dead = _unreachable(original(), name, list(_exits(change.before)), trial)
        excused = {node.last for node in were_dead}
        dead = [node for node in dead if change.origins.get(node.last, -1) not in excused]
    for node in dead[:1]:
        message = "with the new hints Dafny proves `false` here, which it does not for the original"
        yield Violation(Rule.VERIFIER_BUG, message, node.source.location(node.last))


def _names(program: Program) -> Iterable[str]:
    return program.index if program.resolve() else ()


def _exits(member: Node) -> Iterator[tuple[int, Node]]:
    """Where to put each probe, and the node that stands for it."""
    body = member.get(Role.BODY)
    if body and body.kind.endswith(Kind.BLOCK):
        yield from ((node.start, node) for node in body.walk() if node.kind == Kind.RETURN)
        yield body.end - 1, body


def _new_proofs(change: Change) -> Iterator[Node]:
    """A contradiction inside `by {}` proves its goal, and leaves the exits as they were."""
    for node in change.after.walk():
        if node.kind == Kind.BY_PROOF and core(node).tokens != ("assert", "false"):
            proof = node[Role.PROOF]
            if any(token in change.additions for token in range(proof.first, proof.last + 1)):
                yield proof


def _unreachable(
    program: Program, name: str, probes: Sequence[tuple[int, Node]], trial: Trial
) -> list[Node]:
    edits = [
        (at, at, f' assert {{:error "{_MARK}{number};"}} false; ')
        for number, (at, _) in enumerate(probes)
    ]
    tried = trial(program, edits, [name], len(probes) + 5)
    if any(batch.outcome is not Outcome.FAILED for batch in tried.failures):
        return []  # Z3 gave up, so it has proved nothing.
    said = " ".join(error.message for error in tried.errors)
    return [node for number, (_, node) in enumerate(probes) if f"{_MARK}{number};" not in said]
