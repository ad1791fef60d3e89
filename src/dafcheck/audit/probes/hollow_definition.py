"""H: a definition that the contract reaches is always true, or always false."""

from dataclasses import replace

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import bare, conjuncts, consequents, is_constrained
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import Draft, call, lemma_like
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved, together
from dafcheck.proving.hints import elements, instances

_PROBE = "hollow-definition"


def probe(subject: Subject) -> Inquiry[list[Finding]]:
    predicates = [each for each in subject.functions if _is_predicate(each)]
    asked = [_constant(subject, each, truth) for truth in (True, False) for each in predicates]
    proofs = yield from together(asked)
    true = {p: proof for p, proof in zip(predicates, proofs, strict=False) if proof}
    false = {
        p: proof for p, proof in zip(predicates, proofs[len(predicates) :], strict=True) if proof
    }
    # Both at once means that its own precondition is impossible, which is another probe's finding.
    true, false = (
        {p: each[p] for p in each if not (p in true and p in false)} for each in (true, false)
    )
    empty = yield from together(_is_empty(subject, each, set(true)) for each in true)
    hollow = {each: true[each] for each, is_empty in zip(true, empty, strict=True) if is_empty}
    return [
        *(_always_true(subject, each, hollow) for each in _innermost(hollow)),
        *(_always_false(subject, each, false[each]) for each in _innermost(false)),
    ]


def _is_predicate(function: Declaration) -> bool:
    """With no parameter and no receiver, a predicate is a constant or a theorem by design."""
    node = function.node
    varies = bool(node.all(Role.INPUTS)) or not function.static
    return varies and node.type is not None and node.type.head == "bool"


def _constant(subject: Subject, predicate: Declaration, truth: bool) -> Inquiry[Attempt | None]:
    draft = replace(lemma_like(predicate), ensures=(("" if truth else "!") + call(predicate),))
    if any(use.name == predicate.name for use in predicate.uses):
        draft = replace(draft, induction=True)
    return first_proved([Attempt(_hinted(subject, draft, truth), f"IsAlways{truth}")])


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


def _is_empty(subject: Subject, predicate: Declaration, true: set[Declaration]) -> Inquiry[bool]:
    """What is always true because of what the functions in it do is a theorem, and no fault."""
    assert predicate.body
    callees = {callee for node in predicate.body.walk() if (callee := subject.declared(node))}
    informative = {each for each in callees if each.body or each.kind == Kind.CONSTANT}
    if informative <= true:
        inner = informative - {predicate}
        return all((yield from together(_is_empty(subject, p, true - {predicate}) for p in inner)))
    if any(each.ensures for each in informative):
        return False
    draft = _hinted(subject, replace(lemma_like(predicate), ensures=(call(predicate),)), True)
    body = ("hide *;", f"reveal {predicate.node.name};", *(draft.body or ()))
    return (yield from first_proved([Attempt(replace(draft, body=body), "IsEmpty")])) is not None


def _innermost(found: dict[Declaration, Attempt]) -> list[Declaration]:
    """A predicate that merely passes on another's fault is not reported again."""
    names = {each.name for each in found}
    inner = [p for p in found if not any(use.name in names - {p.name} for use in p.uses)]
    return inner or list(found)


def _always_true(
    subject: Subject, predicate: Declaration, hollow: dict[Declaration, Attempt]
) -> Finding:
    claimed = [part for each in subject.conclusions for part in consequents(each)]
    by_type = any(is_constrained(node.type) for each in hollow for node in each.node.walk())
    by_premise = any(each.requires for each in hollow)
    says_nothing = claimed and all(_tests_a_result(subject, each, hollow) for each in claimed)
    level = Level.DEFECT if says_nothing and not by_type and not by_premise else Level.WARNING
    effect = "the conclusion says nothing" if says_nothing else "it rules nothing out"
    message = f"`{predicate.node.name}` is true of every argument, so {effect}."
    assert predicate.body
    evidence = hollow[predicate].evidence
    return Finding.at(predicate.body, _PROBE, level, Weakening.TAUTOLOGY, message, evidence)


def _tests_a_result(subject: Subject, node: Node, hollow: dict[Declaration, Attempt]) -> bool:
    """Applied to bare parameters, such a predicate may be the very law that the lemma states."""
    results = {formal.target for formal in subject.declaration.node.all(Role.OUTPUTS, Role.RESULT)}
    changes = bool(subject.declaration.modifies)
    inner = (part for argument in node.all(Role.ARGUMENTS) for part in argument.walk())
    return subject.callee(node) in hollow and (
        changes or any(subject.callee(part) or part.target in results for part in inner)
    )


def _always_false(subject: Subject, predicate: Declaration, proof: Attempt) -> Finding:
    refutes = any(each.tokens == ("false",) for each in subject.conclusions)
    required = any(subject.callee(bare(each)) is predicate for each in subject.premises)
    level = Level.DEFECT if required and not refutes else Level.WARNING
    # To show that a bad state is impossible is to show its predicate always false.
    denied = any(
        each.operator == "Not" and subject.callee(bare(each[Role.INNER])) is predicate
        for whole in subject.conclusions
        for each in consequents(whole)
    )
    level = Level.NOTE if refutes or denied else level
    message = f"`{predicate.node.name}` is false of every argument."
    assert predicate.body
    return Finding.at(
        predicate.body, _PROBE, level, Weakening.NARROWED_SCOPE, message, proof.evidence
    )
