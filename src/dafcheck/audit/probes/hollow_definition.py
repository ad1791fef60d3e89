"""A predicate that the contract reaches is always true, or always false."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import bare, conjuncts, consequents, include_false, is_constrained
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import Draft, call, lemma_like
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Endings, Inquiry, ask, ending_of, together
from dafcheck.proving.ending import Ending
from dafcheck.proving.hints import elements, instances

type _Verdicts = dict[Declaration, Ending]
"""For each predicate, how the attempt to show a fault in it ended."""


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    predicates = list(filter(_is_predicate, subject.functions))
    true = {predicate: _constant(subject, predicate, True) for predicate in predicates}
    false = {predicate: _constant(subject, predicate, False) for predicate in predicates}
    endings = yield from ask([*true.values(), *false.values()])
    is_true, is_false = _one_sided(true, false, endings), _one_sided(false, true, endings)
    always_true = [predicate for predicate in is_true if is_true[predicate] is Ending.PROVED]
    asked = (_emptiness(subject, predicate, set(always_true)) for predicate in always_true)
    is_hollow = is_true | dict(zip(always_true, (yield from together(asked)), strict=True))
    return [
        *_reported(is_hollow, lambda predicate: _always_true(subject, true[predicate], is_hollow)),
        *_reported(is_false, lambda predicate: _always_false(subject, false[predicate])),
    ]


PROBE = Probe(
    "hollow-definition",
    "A predicate is always true or always false",
    Weakening.TAUTOLOGY,
    _inquire,
    rank=30,
    decisive=True,
    assumes_premises=False,
)


def _one_sided(
    attempts: dict[Declaration, Attempt], opposites: dict[Declaration, Attempt], endings: Endings
) -> _Verdicts:
    """How each attempt ended, not counting a proof whose opposite may hold as well.

    Both hold where no argument meets the predicate's own precondition, which is another fault.
    """
    verdicts = {}
    for predicate, attempt in attempts.items():
        ending, opposite = endings[attempt], endings[opposites[predicate]]
        types = (formal.type for formal in predicate.inputs)
        if ending is Ending.PROVED and opposite is Ending.PROVED:
            ending = Ending.UNPROVED
        elif ending is Ending.PROVED and not opposite.is_decided:
            ending = opposite if predicate.requires or any(map(is_constrained, types)) else ending
        verdicts[predicate] = ending
    return verdicts


def _is_predicate(function: Declaration) -> bool:
    """With no parameter and no receiver, a predicate is a constant or a theorem by design."""
    node = function.node
    varies = bool(node.all(Role.INPUTS)) or not function.static
    return varies and node.type is not None and node.type.head == "bool"


def _constant(subject: Subject, predicate: Declaration, truth: bool) -> Attempt:
    draft = replace(lemma_like(predicate), ensures=(("" if truth else "!") + call(predicate),))
    if any(use.name == predicate.name for use in predicate.uses):
        draft = replace(draft, induction=True)
    return Attempt(_hinted(subject, draft, truth), f"IsAlways{truth}")


def _hinted(subject: Subject, draft: Draft, truth: bool) -> Draft:
    """To prove an `exists`, or to refute a `forall`, Z3 must be shown an instance."""
    predicate = draft.beside
    assert predicate.body
    kind = Kind.EXISTS if truth else Kind.FORALL
    parts = list(map(bare, conjuncts(predicate.body)))
    hints = [hint for part in parts[:1] if part.kind == kind for hint in instances(part, predicate)]
    if not truth and any(node.kind == kind for node in predicate.body.walk()):
        hints += elements(subject.program, predicate)
    opaque = "opaque" in predicate.node.source.tokens[predicate.node.first : predicate.name_token]
    return replace(draft, body=(*([f"reveal {predicate.node.name};"] if opaque else []), *hints))


def _emptiness(subject: Subject, predicate: Declaration, true: set[Declaration]) -> Inquiry[Ending]:
    """Whether it is true whatever the functions in it do. If not, it is a theorem and no fault."""
    assert predicate.body
    callees = {callee for node in predicate.body.walk() if (callee := subject.declared(node))}
    informative = {callee for callee in callees if callee.body or callee.kind == Kind.CONSTANT}
    if informative <= true:
        inner = informative - {predicate}
        asked = (_emptiness(subject, callee, true - {predicate}) for callee in inner)
        # `Ending` lists a proof first, and the undecided endings last.
        return max((yield from together(asked)), key=list(Ending).index, default=Ending.PROVED)
    if any(callee.ensures for callee in informative):
        return Ending.UNPROVED
    draft = _hinted(subject, replace(lemma_like(predicate), ensures=(call(predicate),)), True)
    body = ("hide *;", f"reveal {predicate.node.name};", *(draft.body or ()))
    return (yield from ending_of(Attempt(replace(draft, body=body), "IsEmpty")))


def _reported(verdicts: _Verdicts, finding: Callable[[Declaration], Finding]) -> Iterator[Finding]:
    """A predicate that merely passes on another's fault is not reported again.

    Where that other is undecided, the fault may not be its own, so it gets only a note.
    """
    faulty = [predicate for predicate, ending in verdicts.items() if ending is Ending.PROVED]
    undecided = [predicate for predicate, ending in verdicts.items() if not ending.is_decided]
    for predicate in [one for one in faulty if not _uses_any(one, faulty)] or faulty:
        found = finding(predicate)
        yield replace(found, level=Level.NOTE) if _uses_any(predicate, undecided) else found


def _uses_any(predicate: Declaration, others: list[Declaration]) -> bool:
    names = {other.name for other in others if other is not predicate}
    return any(use.name in names for use in predicate.uses)


def _always_true(subject: Subject, proof: Attempt, verdicts: _Verdicts) -> Finding:
    hollow = [predicate for predicate, ending in verdicts.items() if ending is Ending.PROVED]
    suspects = [suspect for suspect, ending in verdicts.items() if ending is not Ending.UNPROVED]
    claimed = [part for conclusion in subject.conclusions for part in consequents(conclusion)]
    by_type = any(is_constrained(node.type) for suspect in suspects for node in suspect.node.walk())
    by_premise = any(suspect.requires for suspect in suspects)
    says_nothing = claimed and all(_tests_a_result(subject, part, hollow) for part in claimed)
    level = Level.DEFECT if says_nothing and not by_type and not by_premise else Level.WARNING
    effect = "the conclusion says nothing" if says_nothing else "it rules nothing out"
    message = f"`{proof.beside.node.name}` is true of every argument, so {effect}."
    body = proof.beside.node[Role.BODY]
    fills_a_slot = body.tokens == ("true",) and (proof.beside.overrides or proof.beside.refines)
    finding = PROBE.finding(body, message, proof, level=level)
    return replace(finding, needs_a_claim=bool(fills_a_slot and not says_nothing))


def _tests_a_result(subject: Subject, node: Node, hollow: list[Declaration]) -> bool:
    """Applied to bare parameters, such a predicate may be the very law that the lemma states."""
    results = {formal.target for formal in subject.declaration.node.all(Role.OUTPUTS, Role.RESULT)}
    changes = bool(subject.declaration.modifies)
    inner = walk(node.all(Role.ARGUMENTS))
    return subject.callee(node) in hollow and (
        changes or any(subject.callee(part) or part.target in results for part in inner)
    )


def _always_false(subject: Subject, proof: Attempt) -> Finding:
    predicate = proof.beside
    refutes = include_false(subject.conclusions)
    required = any(subject.callee(bare(premise)) is predicate for premise in subject.premises)
    level = Level.DEFECT if required and not refutes else Level.WARNING
    # To show that a bad state is impossible is to show its predicate always false.
    denied = any(
        part.operator == "Not" and subject.callee(bare(part[Role.INNER])) is predicate
        for whole in subject.conclusions
        for part in consequents(whole)
    )
    level = Level.NOTE if refutes or denied else level
    message = f"`{predicate.node.name}` is false of every argument."
    finding = PROBE.finding(predicate.node[Role.BODY], message, proof, level=level)
    return replace(finding, weakening=Weakening.NARROWED_SCOPE)
