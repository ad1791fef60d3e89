"""A body that does no work meets the method's contract."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe, unless_excused
from dafcheck.audit.probes.unique_result import has_answers, uniqueness
from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.logic import is_array, is_two_state
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Role
from dafcheck.dafny.writing import contract_like, fresh_name, lemma_like, parameter, texts
from dafcheck.evaluation.answers import Answers
from dafcheck.evaluation.machine import THIS
from dafcheck.evaluation.samples import Case, Samples, bindings, combinations
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import Value, collection
from dafcheck.proving.attempt import METHOD_RESOURCES, Attempt, Inquiry, first_proved
from dafcheck.proving.hints import elements
from dafcheck.text import listed

MOST_CONSIDERED = 60
MOST_TRIED = 4


@dataclass(frozen=True)
class _Shortcut:
    """What a lazy body does with one result or array: a constant, an input, or an input's size."""

    output: Node
    constant: Value | None = None
    source: Node | None = None
    size: bool = False

    @property
    def term(self) -> str:
        if self.source is None:
            return self.constant.text if self.constant else ""
        name = self.source.name
        return (f"{name}.Length" if is_array(self.source) else f"|{name}|") if self.size else name

    def value(self, case: Case) -> Value:
        if self.source:
            given = case[self.source]
            return Value("", len(given.elements)) if self.size else given
        assert self.constant and self.output.type
        if self.output in case:
            return collection(self.output.type, [self.constant] * len(case[self.output].elements))
        return self.constant


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    if not has_answers(subject):
        return []
    answers = Answers.of(subject)
    attempts = _attempts(subject)
    # Where there is only one answer, the lazy one is the right one.
    excuses = {
        attempt: [*uniqueness(subject), *_is_the_only_answer(subject, body)]
        for attempt, body in attempts.items()
    }
    yield [*attempts, *chain(*excuses.values())]  # Asked together, they take one round.
    proof = yield from first_proved(attempts)
    if proof is None or (level := (yield from unless_excused(excuses[proof]))) is None:
        return []
    seems_unique = answers.are_known and not answers.choices
    if seems_unique and not excuses[proof]:
        level = Level.NOTE
    message = f"A body that {_described(attempts[proof])} meets its contract."
    finding = PROBE.finding(subject.conclusions[0], message, proof, level=level)
    finding = replace(finding, needs_a_claim=_fails_as_a_callee_may(subject, attempts[proof]))
    return [replace(finding, released=None) if seems_unique else finding]


PROBE = Probe(
    "lazy-body",
    "A body that does no work meets the contract",
    Weakening.WEAKENED_POSTCONDITION,
    _inquire,
    rank=120,
)


def laziest(subject: Subject) -> Inquiry[str | None]:
    """What a lazy body does that meets the contract, unless that is plainly the right body.

    A contract that forces a constant on a method with inputs is no excuse here. One that was
    written around a placeholder function is often of this kind.
    """
    attempts = _attempts(subject)
    if (proof := (yield from first_proved(attempts))) is None:
        return None
    body = attempts[proof]
    ignores_inputs = subject.declaration.inputs and all(shortcut.constant for shortcut in body)
    if not ignores_inputs and (yield from first_proved(_is_the_only_answer(subject, body))):
        return None
    return _described(body)


def _attempts(subject: Subject) -> dict[Attempt, list[_Shortcut]]:
    answers = Answers.of(subject)
    outputs = (*subject.declaration.outputs, *(answers.changed or ()))
    bodies = combinations(
        [list(_shortcuts(subject, output)) for output in outputs], MOST_CONSIDERED
    )
    likely = [body for body in bodies if not answers.are_known or _passes(subject, body)]
    return {_attempt(subject, body): body for body in likely[:MOST_TRIED]}


def _shortcuts(subject: Subject, output: Node) -> Iterator[_Shortcut]:
    assert output.type
    if output.role == Role.INPUTS:
        yield _Shortcut(output, source=output)
        fillers = _constants(subject, output.type.expanded.arguments[0])
        yield from (_Shortcut(output, filler) for filler in fillers[:1])
        return
    if not is_array(output):
        yield from (_Shortcut(output, constant) for constant in _constants(subject, output.type))
    for formal in subject.declaration.inputs:
        if formal.type == output.type and (output.ghost or not formal.ghost):
            yield _Shortcut(output, source=formal)
        elif formal.type and formal.type.head in ("array", "seq") and output.type.head == "int":
            yield _Shortcut(output, source=formal, size=True)


def _constants(subject: Subject, type: Type) -> list[Value]:
    """The simplest of a type. Of a generic collection, only the empty one can be written."""
    if type.head in ("parameter", "arrow", "array"):
        return []
    values = Samples.of(subject).values.of(type)
    if type.head in ("bool", "int"):
        return [value for value in values if value.concrete in (0, 1, -1)]
    return values[:1]


def _passes(subject: Subject, body: list[_Shortcut]) -> bool:
    samples = Samples.of(subject)
    return all(
        samples.evaluator.hold(
            subject.conclusions,
            bindings(case, {shortcut.output: shortcut.value(case) for shortcut in body}),
        )
        for case in samples.covered[::3]
    )


def _attempt(subject: Subject, body: list[_Shortcut]) -> Attempt:
    declaration = subject.declaration
    i = fresh_name(declaration, "i")
    statements = elements(subject.program, declaration) if _has_exists(subject) else []
    for shortcut in body:
        name = shortcut.output.name
        if shortcut.output.role == Role.OUTPUTS:
            statements.append(f"{name} := {shortcut.term};")
        elif shortcut.constant:
            statements.append(
                f"forall {i} | 0 <= {i} < {name}.Length {{ {name}[{i}] := {shortcut.term}; }}"
            )
    draft = replace(contract_like(declaration), body=tuple(statements))
    return Attempt(draft, "Lazily", METHOD_RESOURCES)


def _is_the_only_answer(subject: Subject, body: list[_Shortcut]) -> list[Attempt]:
    """The attempt to prove that the contract forces these results. It does not call the method."""
    declaration = subject.declaration
    is_about_two_states = declaration.modifies or any(map(is_two_state, subject.conclusions))
    if is_about_two_states or Answers.of(subject).choices:
        return []
    draft = lemma_like(declaration)
    agreements = (
        "{0}{2} == {1}{2}".format(
            shortcut.output.name, shortcut.term, "[..]" if is_array(shortcut.output) else ""
        )
        for shortcut in body
    )
    draft = replace(
        draft,
        parameters=(*draft.parameters, *map(parameter, declaration.outputs)),
        requires=(*draft.requires, *texts(declaration.ensures)),
        ensures=tuple(agreements),
    )
    return [Attempt(draft, "HasOneAnswer", METHOD_RESOURCES)]


def _fails_as_a_callee_may(subject: Subject, body: list[_Shortcut]) -> bool:
    """Whether the lazy body gives a failure, and the real one calls a method that may give one.

    Such a contract usually speaks only of success, and could not promise it.
    """
    program, declaration = subject.program, subject.declaration

    def test_for_failure(type: Type | None) -> Node | None:
        name = f"{type and type.expanded.declaration}.IsFailure"
        return program[name].body if name in program.index else None

    evaluator = Samples.of(subject).evaluator
    fails = any(
        evaluator.value(test, {THIS: shortcut.constant.concrete}) is True
        for shortcut in body
        if shortcut.constant and (test := test_for_failure(shortcut.output.type))
    )
    callees = (program[use.name] for use in declaration.uses if use.name != declaration.name)
    results = (result for callee in callees if callee.kind in METHODS for result in callee.outputs)
    return fails and any(test_for_failure(result.type) for result in results)


def _has_exists(subject: Subject) -> bool:
    """Then Z3 needs a term to try. Only the hints for sequences and arrays are not ghost code."""
    formals = subject.declaration.inputs
    plain = all(
        formal.type and formal.type.head not in ("set", "map", "datatype") for formal in formals
    )
    return plain and any("exists" in conclusion.tokens for conclusion in subject.conclusions)


def _described(body: list[_Shortcut]) -> str:
    returned = [
        f"`{shortcut.output.name} = {shortcut.term}`"
        for shortcut in body
        if shortcut.output.role == Role.OUTPUTS
    ]
    deeds = [
        f"fills `{shortcut.output.name}` with `{shortcut.term}`"
        for shortcut in body
        if shortcut.output.role == Role.INPUTS and shortcut.constant
    ]
    deeds += [f"returns {listed(returned)}"] if returned else []
    return f"only {listed(deeds)}" if deeds else "does nothing"
