"""The premises contradict each other, so the contract covers nothing."""

from collections.abc import Iterable
from dataclasses import replace

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.logic import bare, include_false, quoted
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import Draft, lemma_like, texts
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, all_proved, first_proved
from dafcheck.proving.hints import elements, instances
from dafcheck.text import listed

MOST_QUOTED = 4

_LABEL = "CoversNothing"


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    # A proof by contradiction is meant to have premises that cannot hold.
    if not subject.premises or include_false(subject.conclusions):
        return []
    proof = yield from first_proved(Attempt(draft, _LABEL) for draft in _drafts(subject))
    if proof is None:
        return []
    guilty = yield from _needed(subject, proof.draft)
    said = listed(map(quoted, guilty)) if len(guilty) <= MOST_QUOTED else "its premises"
    fault = f"{said} is never true" if len(guilty) == 1 else f"{said} cannot hold together"
    message = f"It covers no case at all: {fault}."
    return [PROBE.finding(guilty[-1], message, proof, level=Level.DEFECT)]


PROBE = Probe(
    "impossible-premise",
    "The premises contradict each other",
    Weakening.NARROWED_SCOPE,
    _inquire,
    rank=10,
    decisive=True,
)


def _drafts(subject: Subject) -> list[Draft]:
    """The plain one, and then, since Z3 does not try quantifiers unprompted, some with hints."""
    declaration = subject.declaration
    plain = replace(lemma_like(declaration), ensures=("false",))
    bodies: list[tuple[str, ...]] = [()]
    trees = (*subject.premises, *(definition.node for definition in subject.definitions))
    if any(node.kind == Kind.FORALL for node in walk(trees)):
        stated = (premise for premise in map(bare, subject.premises) if premise.kind == Kind.FORALL)
        hints = [hint for quantifier in stated for hint in instances(quantifier, declaration)]
        bodies.append((*elements(subject.program, declaration), *hints))
    borrowable = subject.proved and declaration.is_plain_lemma
    if borrowable and declaration.body and not _reveals_labels(subject):
        bodies.append(texts(declaration.body.children))
    return [replace(plain, body=body) for body in dict.fromkeys(bodies)]


def _reveals_labels(subject: Subject) -> bool:
    clauses = subject.declaration.node.all(Role.REQUIRES)
    return any(clause.tokens[2:3] == (":",) for clause in clauses)


def _needed(subject: Subject, draft: Draft) -> Inquiry[list[Node]]:
    """The premises without any one of which the proof fails, if those are enough; or else all."""
    premises = subject.premises

    def assuming(kept: Iterable[Node]) -> Attempt:
        return Attempt(replace(draft, requires=texts(kept)), _LABEL)

    without = {
        premise: assuming(other for other in premises if other is not premise)
        for premise in (premises if len(premises) > 1 else ())
    }
    proved = yield from all_proved(without.values())
    needed = [premise for premise in without if without[premise] not in proved]
    if not 0 < len(needed) < len(premises):
        return premises
    # A premise that contradicts each of two others is the only one needed, and yet can be true.
    return needed if (yield from first_proved([assuming(needed)])) else premises
