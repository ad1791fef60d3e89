"""M2 where no input can be written down, as for an object: call it, and spoil what it leaves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probes.unique_result import uniqueness
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind
from dafcheck.dafny.writing import call, caller_like, result_name
from dafcheck.evaluation.samples import Samples
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import METHOD_RESOURCES, Attempt, Inquiry, first_proved, together

MOST_TRIED = 8

_CHANGES = {
    "int": {"{0} + 1": "with 1 added", "{0} - 1": "with 1 taken off"},
    "real": {"{0} + 1.0": "with 1.0 added", "{0} - 1.0": "with 1.0 taken off"},
    "bool": {"!{0}": "negated"},
    "seq": {
        "if |{0}| == 0 then {0} else {0}[..|{0}| - 1]": "without its last element",
        "if |{0}| == 0 then {0} else {0} + [{0}[0]]": "with its first element repeated at the end",
        "if |{0}| == 0 then {0} else {0}[1..] + [{0}[0]]": "with its first element moved last",
    },
}


@dataclass(frozen=True)
class _Change:
    place: str
    """A result, or a field of the receiver."""
    spoilt: str
    message: str
    level: Level


def spoilt_answer(subject: Subject) -> Inquiry[list[Finding]]:
    if not subject.proved or subject.may_diverge:
        return []
    changes = islice(_changes(subject), MOST_TRIED)
    attempts = {_after_a_call(subject, f"{e.place} := {e.spoilt};"): e for e in changes}
    real = (_if_real(subject, *each) for each in attempts.items())
    unique, *proofs = yield from together([uniqueness(subject), *real])
    proof = next(filter(None, proofs), None)
    if proof is None or unique:
        return []
    change = attempts[proof]
    weakening, first = Weakening.WEAKENED_POSTCONDITION, subject.conclusions[0]
    return [
        Finding.at(first, "second-answer", change.level, weakening, change.message, proof.evidence)
    ]


def _if_real(subject: Subject, attempt: Attempt, change: _Change) -> Inquiry[Attempt | None]:
    """To rotate a sequence that never has two elements is allowed, and changes nothing."""
    if not (yield from first_proved([attempt])):
        return None
    idle = _after_a_call(subject, f"assert {change.place} == {change.spoilt};")
    return None if (yield from first_proved([idle])) else attempt


def _changes(subject: Subject) -> Iterator[_Change]:
    """A field that the conclusion does not name may be no concern of the requirement."""
    named = {node.target for each in subject.conclusions for node in each.walk()}
    for result in subject.declaration.outputs:
        place = result_name(subject.declaration, result)
        yield from _of(result, place, f"returns as `{result.name}`", Level.WARNING)
    for field in sorted(_fields(subject), key=lambda each: each.target not in named):
        level = Level.WARNING if field.target in named else Level.NOTE
        changes = _of(field, f"this.{field.name}", f"leaves in `{field.name}`", level)
        yield from changes if field.target in named else islice(changes, 1)


def _of(variable: Node, place: str, deed: str, level: Level) -> Iterator[_Change]:
    for change, said in _CHANGES.get(variable.type.head if variable.type else "", {}).items():
        message = f"Whatever it {deed}, its contract also allows that {said}."
        yield _Change(place, change.format(place), message, level)


def _fields(subject: Subject) -> list[Node]:
    declaration = subject.declaration
    if not declaration.owner or declaration.static or not declaration.modifies:
        return []
    members = Samples.of(subject).values.scope.members(declaration.owner)
    return [each.node for each in members if each.kind == Kind.FIELD]


def _after_a_call(subject: Subject, statement: str) -> Attempt:
    declaration = subject.declaration
    results = ", ".join(result_name(declaration, each) for each in declaration.outputs)
    called = (f"{results} := " if results else "") + f"{call(declaration)};"
    draft = replace(caller_like(declaration), body=(called, statement))
    needs = (each.target for each in _fields(subject) if each.target)
    return Attempt(draft, "HasASecondAnswer", METHOD_RESOURCES, tuple(needs))
