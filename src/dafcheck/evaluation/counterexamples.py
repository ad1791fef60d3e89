"""Values which show that one contract does not imply another over the same signature."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import conjuncts, is_two_state, one_line
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.writing import fresh_name
from dafcheck.evaluation.answers import Answers, changed_arrays
from dafcheck.evaluation.interpreter import Bindings, Certainty
from dafcheck.evaluation.samples import Case, Samples, bindings, combinations, described
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import Value
from dafcheck.evaluation.witness import asserted, assigned, declared, demonstration
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved
from dafcheck.proving.implication import Clauses, Comparison
from dafcheck.proving.prover import Prover

MOST_INPUTS = 30
MOST_OUTCOMES = 60
"""For one input."""
MOST_CANDIDATES = 3
STEPS = 250_000


@dataclass(frozen=True)
class Counterexample:
    """Values that meet one contract and fail a clause of the other. It is a plain value."""

    clause: str
    """The conjunct that is false, on one line."""
    in_precondition: bool
    """If so, the clause is the given contract's, and it refuses an input that the other takes.
    If not, it is the wanted contract's, and it forbids an outcome that the given one allows."""
    inputs: tuple[tuple[str, str], ...]
    outputs: tuple[tuple[str, str], ...]
    """Names and Dafny literals. The outputs include the final cells of each modified array."""
    worded: str
    """A phrase that completes "the contract", which calls the wanted one "the old one"."""
    evidence: str = ""
    """Dafny that verified. Where it is empty, the interpreter found each value exactly."""


@dataclass(frozen=True)
class _Candidate:
    inputs: Case
    outcome: Case | None
    """None if a precondition fails."""
    met: tuple[Node, ...]
    """The postconditions that hold, or for a failing precondition, the earlier ones."""
    failed: Node
    is_exact: bool


def counterexample(
    program: Program, declaration: Declaration, given: Clauses, wanted: Clauses
) -> Counterexample | None:
    """Values for which `given` asks more or promises less than `wanted`, if small ones are found.

    The arguments are those of `implies`. None says nothing about the two contracts.
    """
    if not (comparison := Comparison.of(program, declaration, given, wanted)):
        return None
    return Prover(comparison.program).conclude(sought(comparison))


def sought(comparison: Comparison) -> Inquiry[Counterexample | None]:
    """The same search as an inquiry, so that those for many contracts can share a round."""
    search = _Search(comparison)
    candidates = list(islice(search.candidates(), MOST_CANDIDATES))
    attempts = {search.attempt(candidate): candidate for candidate in candidates}
    if proof := (yield from first_proved(attempts)):
        return _described(attempts[proof], proof.evidence)
    return next((_described(candidate) for candidate in candidates if candidate.is_exact), None)


class _Search:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._subject = Subject(comparison.program, comparison.both, proved=False)
        self._samples = Samples.of(self._subject)
        self._changed = changed_arrays(self._subject)
        self._premises = _parts(comparison.wanted_requires)

    def candidates(self) -> Iterator[_Candidate]:
        """Refused inputs come first, then allowed outcomes, each from the simplest input on."""
        comparison = self._comparison
        asked = _parts(comparison.given_requires)
        for inputs in self._samples.inputs if asked else ():
            yield from self._tested(inputs, None, (), asked)
        promised, wanted = _parts(comparison.given_ensures), _parts(comparison.wanted_ensures)
        for inputs, outcome in chain(self._guesses(), self._choices()) if wanted else ():
            yield from self._tested(inputs, outcome, promised, wanted)

    def _guesses(self) -> Iterator[tuple[Case, Case]]:
        outputs = (*self._comparison.both.outputs, *(self._changed or ()))
        if self._changed is None or not all(map(self._samples.can_write, outputs)):
            return
        for inputs in self._samples.covered[:MOST_INPUTS]:
            columns = [self._values(output, inputs) for output in outputs]
            for row in combinations(columns, MOST_OUTCOMES):
                if self._samples.evaluator.steps > STEPS:
                    return
                yield inputs, dict(zip(outputs, row, strict=True))

    def _values(self, output: Node, inputs: Case) -> list[Value]:
        values = self._samples.values.of(output.type) if output.type else []
        if output not in inputs:
            return values
        size = len(inputs[output].elements)
        return [inputs[output], *(value for value in values if len(value.elements) == size)]

    def _choices(self) -> Iterator[tuple[Case, Case]]:
        """Outcomes that are found by climbing towards the given postcondition."""
        both, wanted = self._comparison.both, self._comparison.wanted_ensures
        kept = (part for part in both.node.children if set(part.children).isdisjoint(wanted))
        alone = replace(both, node=replace(both.node, children=tuple(kept)))
        for choice in Answers.of(Subject(self._comparison.program, alone, proved=False)).choices:
            yield from ((choice.given, choice.one), (choice.given, choice.other))

    def _tested(
        self, inputs: Case, outcome: Case | None, facts: Sequence[Node], goals: Sequence[Node]
    ) -> Iterator[_Candidate]:
        """A candidate if the premises and these facts hold, and then a goal is false."""
        before, after = bindings(inputs), bindings(inputs, outcome)
        clauses: list[tuple[Node, Bindings]] = [(premise, before) for premise in self._premises]
        clauses += [(clause, after) for clause in (*facts, *goals)]
        is_exact = True
        for clause, bound in clauses:
            found = self._samples.evaluator.evaluate(clause, bound)
            is_exact &= found.certainty is Certainty.EXACT
            if found.value is False and clause in goals:
                met = (*facts, *goals[: goals.index(clause)])
                yield _Candidate(inputs, outcome, met, clause, is_exact)
            if found.value is not True:
                return

    def attempt(self, candidate: _Candidate) -> Attempt:
        """Statements that set up the values, and assert what the interpreter found."""
        label, outcome = fresh_name(self._comparison.both, "Before"), candidate.outcome or {}
        changed = [formal for formal in outcome if formal in candidate.inputs]
        looks_back = any(map(is_two_state, (*candidate.met, candidate.failed)))
        statements = [
            *declared(candidate.inputs),
            *asserted(premise.text for premise in self._premises),
            *([f"label {label}: {{}}"] if looks_back else []),
            *declared({name: value for name, value in outcome.items() if name not in changed}),
            *assigned({array: outcome[array] for array in changed}, changed),
            *asserted(since(label, clause) for clause in candidate.met),
            f"assert !({since(label, candidate.failed)});",
        ]
        cases = [candidate.inputs, outcome]
        return demonstration(self._subject, "Differs", filter(None, statements), cases)


def _parts(clauses: Iterable[Node]) -> list[Node]:
    return [part for clause in clauses for part in conjuncts(clause)]


def since(label: str, clause: Node) -> str:
    """Its text, with `old` and its kin looking back to a label."""
    numbered = enumerate(clause.tokens, clause.first)
    words = ("old", "fresh", "unchanged")
    marked = {(at, at): f"{word}@{label}" for at, word in numbered if word in words}
    return clause.source.spell(clause.first, clause.last, marked)


def _described(candidate: _Candidate, evidence: str = "") -> Counterexample:
    clause, inputs, outcome = one_line(candidate.failed.text), candidate.inputs, candidate.outcome
    if outcome is None:
        taken = described(inputs) or "a call"
        worded = f"asks more of its callers: the old one accepts {taken}, which fails `{clause}`"
    else:
        given = f"given {described(inputs)}, " if inputs else ""
        after = " afterwards" if any(formal in inputs for formal in outcome) else ""
        worded = (
            f"promises less: {given}it allows {described(outcome) or 'a return'}{after}, "
            f"which the old one forbids by the clause `{clause}`"
        )
    before, results = (
        tuple((formal.name, value.text) for formal, value in case.items())
        for case in (inputs, outcome or {})
    )
    return Counterexample(clause, outcome is None, before, results, worded, evidence)
