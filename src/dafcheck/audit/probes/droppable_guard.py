"""The conclusion still holds without one of the premises, or just beyond its bound."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe, unless_excused
from dafcheck.audit.probes.tautology import is_a_proof_step
from dafcheck.dafny.declaration import LEMMAS, METHODS
from dafcheck.dafny.logic import bare, consequents, is_two_state, one_line, quoted
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import copy_of, lemma_like, text, texts
from dafcheck.evaluation.samples import Case, Samples, bindings, described
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.witness import denied, witness
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved, together
from dafcheck.trust.hazards import hazards

MOST_WITNESSES = 2
MOST_FOR_A_METHOD = 2
"""Each attempt verifies the whole body again, for what is only a note."""
_CONDITIONAL = frozenset({"==>", "<==", "forall", "if", "match"})
"""A predicate with none of these says something of every case, and is silent on none."""


@dataclass(frozen=True)
class _Loosening:
    premise: Node
    instead: tuple[str, ...]
    """Nothing, or a weaker premise."""
    cases: list[Case]
    """What it would let in."""


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    declaration = subject.declaration
    if (
        not subject.proved
        or declaration.kind not in (Kind.LEMMA, Kind.METHOD)
        or not subject.conclusions
    ):
        return []
    guards = [premise for premise in subject.premises if not _is_invariant(subject, premise)]
    loosenings = [loosening for guard in guards for loosening in _loosenings(subject, guard)]
    if declaration.kind in METHODS:
        loosenings = loosenings[-MOST_FOR_A_METHOD:]
    found = yield from together(_examine(subject, loosening) for loosening in loosenings)
    # Dropping a premise comes before moving its bound, and says more.
    pairs = zip(loosenings[::-1], found[::-1], strict=True)
    by_premise = {loosening.premise: finding for loosening, finding in pairs if finding}
    return list(by_premise.values())[::-1]


PROBE = Probe(
    "droppable-guard",
    "A premise leaves out a case for no reason",
    Weakening.NARROWED_SCOPE,
    _inquire,
    rank=70,
)


def _is_invariant(subject: Subject, premise: Node) -> bool:
    """What the program proves of its states is assumed out of habit, and narrows nothing."""
    node = bare(premise)
    predicate = subject.callee(node)
    if predicate is None or len(node.all(Role.ARGUMENTS)) > 1:
        return False
    provers = _provers(subject.program, None).get(predicate.name, ())
    return any(lemma != subject.declaration.name for lemma in provers)


@remembered
def _provers(program: Program, _key: None) -> Mapping[str | None, list[str]]:
    """For each function, the lemmas that conclude a call of it."""
    provers = defaultdict(list)
    for lemma in (program[name] for name, entry in program.index.items() if entry.kind in LEMMAS):
        for part in (part for clause in lemma.ensures for part in consequents(clause)):
            if part.kind == Kind.CALL:
                provers[part.target].append(lemma.name)
    return provers


def _loosenings(subject: Subject, premise: Node) -> Iterator[_Loosening]:
    samples = Samples.of(subject)
    cases = samples.excluded_by(premise)
    if cases and _survives(subject, cases):
        yield _Loosening(premise, (), cases)
    node = bare(premise)
    if node.kind == Kind.BINARY and node.operator in ("<", ">"):
        left, right = node.children

        def is_on_the_bound(case: Case) -> bool:
            one, other = (samples.evaluator.value(side, bindings(case)) for side in node.children)
            # To ask for a positive amount, or a collection with something in it, is no slip.
            return bool(one == other != 0)

        edge = list(filter(is_on_the_bound, cases))
        if edge and subject.declaration.kind in LEMMAS and _survives(subject, edge):
            yield _Loosening(premise, (f"{text(left)} {node.operator}= {text(right)}",), edge)


def _survives(subject: Subject, cases: list[Case]) -> bool:
    """Whether the conclusion is defined and true in each, as far as evaluation can tell."""
    if subject.declaration.outputs or subject.declaration.kind in METHODS:
        return True
    samples = Samples.of(subject)
    return all(
        samples.evaluator.value(conclusion, bindings(case)) is not False
        for case in cases[:40]
        for conclusion in subject.conclusions
    )


def _examine(subject: Subject, loosening: _Loosening) -> Inquiry[Finding | None]:
    premise = loosening.premise
    requires = tuple(
        clause
        for other in subject.premises
        for clause in (loosening.instead if other is premise else (text(other),))
    )
    induction = not hazards(subject.program, subject.declaration)
    draft = replace(copy_of(subject.declaration, induction=induction), requires=requires)
    proof = Attempt(draft, "HoldsMoreWidely")
    if not (yield from first_proved([proof])):
        return None
    witnesses = {
        witness(subject, "LeavesOut", case, (*requires, denied(premise))): case
        for case in loosening.cases[:MOST_WITNESSES]
    }
    excuses = _excuses(subject, (*requires, denied(premise)))
    yield [*witnesses, *excuses]  # Asked together, they take one round.
    shown = yield from first_proved(witnesses)
    if shown is None or (level := (yield from unless_excused(excuses))) is None:
        return None
    change = f"without {quoted(premise)}"
    if loosening.instead:
        change = f"with `{one_line(loosening.instead[0])}` in place of {quoted(premise)}"
    case = witnesses[shown]
    example = f", a premise that leaves out {described(case)}" if case else ""
    level = level if subject.declaration.kind in LEMMAS else Level.NOTE
    message = f"It still holds {change}{example}."
    finding = PROBE.finding(premise, message, proof, shown, level=level, repair=draft.contract)
    return replace(finding, needs_a_claim=is_a_proof_step(subject))


def _excuses(subject: Subject, requires: tuple[str, ...]) -> list[Attempt]:
    """A premise costs nothing if the conclusion, by its own words, is silent where it is false."""
    if subject.declaration.kind not in LEMMAS or any(map(is_two_state, subject.conclusions)):
        return []
    predicates = {
        node[Role.HEAD].text: None
        for node in walk(subject.conclusions)
        if (callee := subject.callee(node)) and callee.body and callee.static
        if node.type and node.type.head == "bool" and "<" not in node[Role.HEAD].tokens
        if not _CONDITIONAL.isdisjoint(callee.body.tokens)
    }
    body = ("hide *;", *(f"reveal {name};" for name in predicates))
    draft = lemma_like(subject.declaration)
    draft = replace(draft, requires=requires, ensures=texts(subject.conclusions), body=body)
    return [] if subject.declaration.outputs else [Attempt(draft, "IsSilent")]
