"""A method's contract allows two different answers for one input."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe, unless_excused
from dafcheck.audit.probes.unique_result import has_answers, uniqueness
from dafcheck.dafny.logic import is_two_state, variables
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import call, caller_like, fresh_name, result_name, text, texts
from dafcheck.evaluation.answers import Answers, Choice
from dafcheck.evaluation.domains import guards
from dafcheck.evaluation.samples import Case, Samples, described
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.witness import asserted, assigned, declared, demonstration
from dafcheck.proving.attempt import METHOD_RESOURCES, Attempt, Inquiry, first_proved, gathered

_LABEL = "HasASecondAnswer"
MOST_CHANGES = 8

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


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    if not has_answers(subject):
        return []
    answers = Answers.of(subject)
    attempts = {
        _shown(subject, choice, answers.changed or []): choice for choice in answers.choices
    }
    # The first is nearly always proved, and a round costs less than the others would.
    proof = yield from first_proved(list(attempts)[:1])
    proof = proof or (yield from first_proved(list(attempts)[1:]))
    if proof:
        return [_finding(subject, attempts[proof], proof)]
    if attempts or not answers.are_known:
        return (yield from _spoilt_answer(subject))
    # The samples can miss a second answer, so only a proof that there is none ends the search.
    if (yield from first_proved(uniqueness(subject))):
        return []
    return [replace(finding, released=None) for finding in (yield from _spoilt_answer(subject))]


PROBE = Probe(
    "second-answer",
    "The contract allows two answers",
    Weakening.WEAKENED_POSTCONDITION,
    _inquire,
    rank=130,
)


def _shown(subject: Subject, choice: Choice, changed: list[Node]) -> Attempt:
    """Sets up the input, and then each answer in turn, and asserts the contract of both."""
    label = fresh_name(subject.declaration, "Before")
    conclusions = [_since(label, conclusion) for conclusion in subject.conclusions]
    two_state = any(map(is_two_state, subject.conclusions))
    statements = [
        *declared(choice.given),
        *asserted(texts(subject.premises)),
        *([f"label {label}: {{}}"] if two_state else []),
        *declared({output: value for output, value in choice.one.items() if output not in changed}),
        *assigned({array: choice.one[array] for array in changed}, changed),
        *asserted(conclusions),
        *assigned(_differences(choice.other, choice.one), changed),
        *asserted(conclusions),
    ]
    return demonstration(
        subject, _LABEL, filter(None, statements), [choice.given, choice.one, choice.other]
    )


def _since(label: str, conclusion: Node) -> str:
    """With `old` and its kin looking back to a label."""
    source, span = conclusion.source, range(conclusion.first, conclusion.last + 1)
    words = ("old", "fresh", "unchanged")
    marked = {(at, at): f"{source.tokens[at]}@{label}" for at in span if source.tokens[at] in words}
    return source.spell(conclusion.first, conclusion.last, marked) if marked else text(conclusion)


def _differences(case: Case, base: Case) -> Case:
    return {formal: value for formal, value in case.items() if value != base[formal]}


def _finding(subject: Subject, choice: Choice, proof: Attempt) -> Finding:
    one, other = (_worded(answer) for answer in (choice.one, choice.other))
    opening = f"Given {described(choice.given)}, its" if choice.given else "Its"
    message = f"{opening} contract allows {one}, and also allows {other}."
    differing = _differences(choice.other, choice.one)
    targets = {output.target for output in differing}
    place = next(
        (conclusion for conclusion in subject.conclusions if variables(conclusion) & targets),
        subject.conclusions[0],
    )
    open_by_design = choice.is_tie and not _breaks_ties(subject, targets)
    level = Level.NOTE if open_by_design or _is_any_order(subject, choice) else Level.WARNING
    return PROBE.finding(place, message, proof, level=level)


def _is_any_order(subject: Subject, choice: Choice) -> bool:
    """Whether the answers differ only in order, and the body takes members in no fixed order."""
    tokens = body.tokens if (body := subject.declaration.body) else ()
    picks = (tokens[at + 2 : at + 5] for at, token in enumerate(tokens) if token == ":|")
    picks_any = any(pick[::2] == ("in", ";") for pick in picks)
    return picks_any and all(
        value.elements and Counter(value.elements) == Counter(choice.one[output].elements)
        for output, value in _differences(choice.other, choice.one).items()
    )


def _worded(answer: Case) -> str:
    after = " afterwards" if any(output.role == Role.INPUTS for output in answer) else ""
    return described(answer) + after


def _breaks_ties(subject: Subject, positions: set[str | None]) -> bool:
    """Whether it speaks of what lies before or after the position, as "the first" would."""
    quantifiers = (node for node in walk(subject.conclusions) if node.kind == Kind.FORALL)
    return any(
        variables(guard) & positions for quantifier in quantifiers for guard in guards(quantifier)
    )


def _spoilt_answer(subject: Subject) -> Inquiry[list[Finding]]:
    """Where the samples show nothing, as for an object: call the method and change its answer."""
    if not subject.proved or subject.declaration.may_diverge:
        return []
    changes = islice(_changes(subject), MOST_CHANGES)
    found = yield from gathered(_if_allowed(subject, change) for change in changes)
    return found[:1]


def _if_allowed(subject: Subject, change: _Change) -> Inquiry[Finding | None]:
    proof = _after_a_call(subject, f"{change.place} := {change.spoilt};")
    if not (yield from first_proved([proof])):
        return None
    # To rotate a sequence that never has two elements is allowed, and changes nothing.
    idle = _after_a_call(subject, f"assert {change.place} == {change.spoilt};")
    level = yield from unless_excused([idle, *uniqueness(subject)])
    if level is None:
        return None
    level = change.level if level is Level.WARNING else level
    return PROBE.finding(subject.conclusions[0], change.message, proof, level=level)


def _changes(subject: Subject) -> Iterator[_Change]:
    """A field that the conclusion does not name may be no concern of the requirement."""
    named = {node.target for node in walk(subject.conclusions)}
    for result in subject.declaration.outputs:
        place = result_name(subject.declaration, result)
        yield from _changes_to(result, place, f"returns as `{result.name}`", Level.WARNING)
    for field in sorted(_fields(subject), key=lambda field: field.target not in named):
        level = Level.WARNING if field.target in named else Level.NOTE
        changes = _changes_to(field, f"this.{field.name}", f"leaves in `{field.name}`", level)
        yield from changes if field.target in named else islice(changes, 1)


def _changes_to(variable: Node, place: str, deed: str, level: Level) -> Iterator[_Change]:
    for change, said in _CHANGES.get(variable.type.head if variable.type else "", {}).items():
        message = f"Whatever it {deed}, its contract also allows that {said}."
        yield _Change(place, change.format(place), message, level)


def _fields(subject: Subject) -> list[Node]:
    declaration = subject.declaration
    if not declaration.owner or declaration.static or not declaration.modifies:
        return []
    members = Samples.of(subject).values.scope.members(declaration.owner)
    return [member.node for member in members if member.kind == Kind.FIELD]


def _after_a_call(subject: Subject, statement: str) -> Attempt:
    declaration = subject.declaration
    results = ", ".join(result_name(declaration, result) for result in declaration.outputs)
    called = (f"{results} := " if results else "") + f"{call(declaration)};"
    draft = replace(caller_like(declaration), body=(called, statement))
    return Attempt(draft, _LABEL, METHOD_RESOURCES)
