"""M2: a method's contract allows two different answers for one input."""

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probes.spoilt_answer import spoilt_answer
from dafcheck.audit.probes.unique_result import has_answers
from dafcheck.dafny.logic import is_two_state, variables
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import fresh_name, text, texts
from dafcheck.evaluation.answers import Answers, Choice
from dafcheck.evaluation.domains import guards
from dafcheck.evaluation.samples import Case, described
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.witness import asserted, assigned, declared, demonstration
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved

_PROBE, _LABEL = "second-answer", "HasASecondAnswer"


def probe(subject: Subject) -> Inquiry[list[Finding]]:
    if not has_answers(subject):
        return []
    answers = Answers.of(subject)
    attempts = {_shown(subject, each, answers.changed or []): each for each in answers.choices}
    # The first is nearly always proved, and a round costs less than the others would.
    proof = yield from first_proved(list(attempts)[:1])
    proof = proof or (yield from first_proved(list(attempts)[1:]))
    if proof:
        return [_finding(subject, attempts[proof], proof)]
    if answers.are_known and not attempts:
        return []
    return (yield from spoilt_answer(subject))


def _shown(subject: Subject, choice: Choice, changed: list[Node]) -> Attempt:
    """Sets up the input, and then each answer in turn, and asserts the contract of both."""
    label = fresh_name(subject.declaration, "Before")
    conclusions = [_since(label, each) for each in subject.conclusions]
    two_state = any(map(is_two_state, subject.conclusions))
    statements = [
        *declared(choice.given),
        *asserted(texts(subject.premises)),
        *([f"label {label}: {{}}"] if two_state else []),
        *declared({each: value for each, value in choice.one.items() if each not in changed}),
        *assigned({each: choice.one[each] for each in changed}, changed),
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
    return {each: value for each, value in case.items() if value != base[each]}


def _finding(subject: Subject, choice: Choice, proof: Attempt) -> Finding:
    one, other = (_worded(each) for each in (choice.one, choice.other))
    opening = f"Given {described(choice.given)}, its" if choice.given else "Its"
    message = f"{opening} contract allows {one}, and also allows {other}."
    differing = _differences(choice.other, choice.one)
    targets = {each.target for each in differing}
    place = next((c for c in subject.conclusions if variables(c) & targets), subject.conclusions[0])
    open_by_design = choice.is_tie and not _breaks_ties(subject, targets)
    level = Level.NOTE if open_by_design else Level.WARNING
    return Finding.at(
        place, _PROBE, level, Weakening.WEAKENED_POSTCONDITION, message, proof.evidence
    )


def _worded(answer: Case) -> str:
    after = " afterwards" if any(each.role == Role.INPUTS for each in answer) else ""
    return described(answer) + after


def _breaks_ties(subject: Subject, positions: set[str | None]) -> bool:
    """Whether it speaks of what lies before or after the position, as "the first" would."""
    quantifiers = (n for each in subject.conclusions for n in each.walk() if n.kind == Kind.FORALL)
    return any(variables(guard) & positions for each in quantifiers for guard in guards(each))
