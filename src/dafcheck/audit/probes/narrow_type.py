"""A parameter's type leaves out values that the functions in the contract accept."""

from collections.abc import Iterator
from itertools import islice

from dafcheck.audit.finding import Finding, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.logic import bare
from dafcheck.dafny.syntax import Node, Type, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import conjunction, parameter, texts
from dafcheck.evaluation.samples import Case, Samples, bindings, described
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.witness import asserted, declared, demonstration
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved, gathered

MOST_CASES = 20
MOST_WITNESSES = 2


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    declaration = subject.declaration
    if not declaration.is_plain_lemma:
        return []
    return (yield from gathered(_examine(subject, formal) for formal in declaration.inputs))


PROBE = Probe(
    "narrow-type",
    "A parameter's type leaves out a case",
    Weakening.NARROWED_SCOPE,
    _inquire,
    rank=100,
)


def _examine(subject: Subject, formal: Node) -> Inquiry[Finding | None]:
    takers = dict(_takers(subject, formal))
    wider = next((base for base in _bases(formal.type) if base in takers), None)
    if wider is None or formal.type is None:
        return None
    outside = list(_outside(subject, formal, wider))
    cases = [pair for pair in outside if not pair[1]]
    # Everyone writes `nat` for a count. It matters only where the conclusion depends on it.
    if not cases and _has_own_constraint(formal.type, wider):
        cases = outside
    attempts = {_shown(subject, formal, wider, *pair): pair for pair in cases[:MOST_WITNESSES]}
    proof = yield from first_proved(attempts)
    if proof is None:
        return None
    case, truth = attempts[proof]
    others = {other: value for other, value in case.items() if other is not formal}
    left_out = described({formal: case[formal]})
    message = f"`{parameter(formal)}` leaves out {left_out}, which `{takers[wider]}` accepts"
    if not truth:
        message += " and for which the conclusion is false"
        message += f" when {described(others)}" if others else ""
    return PROBE.finding(formal, f"{message}.", proof)


def _bases(type: Type | None) -> Iterator[Type]:
    """The types under it that have more values."""
    narrowed = False
    while type and type.base:
        narrowed |= type.is_subset
        type = type.base
        if narrowed:
            yield type


def _has_own_constraint(type: Type, wider: Type) -> bool:
    if type == wider or type.base is None:
        return False
    return bool(type.is_subset and type.declaration) or _has_own_constraint(type.base, wider)


def _constraints(subject: Subject, term: str, type: Type | None) -> Iterator[str]:
    """What it takes to be of the type, from the bottom up."""
    if type is None or type.base is None:
        return
    yield from _constraints(subject, term, type.base)
    if type.text == "nat":
        yield f"{term} >= 0"
    elif type.is_subset and type.declaration:
        node, scope = subject.program[type.declaration].node, Samples.of(subject).values.scope
        yield f"(var {node[Role.VARIABLE].name} := {term}; {scope.spelled(node[Role.CONSTRAINT])})"


def _takers(subject: Subject, formal: Node) -> Iterator[tuple[Type, str]]:
    """The type as which each function or constructor in the conclusion takes this parameter."""
    for node in walk(subject.conclusions):
        declared = subject.declared(node) if node.kind == Kind.CALL else None
        if declared is None or ":=" in node.tokens or (node.type and node.type.head == "bool"):
            continue
        name = node[Role.HEAD].name
        holder = next(
            (variant for variant in declared.node.all(Role.CONSTRUCTORS) if variant.name == name),
            declared.node,
        )
        for given, taken in zip(
            node.all(Role.ARGUMENTS), holder.all(Role.INPUTS, Role.FIELDS), strict=False
        ):
            if bare(given).target == formal.target and taken.type:
                yield taken.type, name


def _outside(subject: Subject, formal: Node, wider: Type) -> Iterator[tuple[Case, bool]]:
    """Cases that only the type keeps out, each with the truth of the conclusion."""
    samples = Samples.of(subject)
    evaluator = samples.evaluator
    beyond = (
        value
        for value in samples.values.of(wider)
        if not evaluator.admits(formal.type, value.concrete)
    )
    for value in islice(beyond, 4):
        for case in ({**covered, formal: value} for covered in samples.covered[:MOST_CASES]):
            truths = [
                evaluator.value(conclusion, bindings(case)) for conclusion in subject.conclusions
            ]
            if None not in truths and evaluator.hold(subject.premises, bindings(case)):
                yield case, all(truths)


def _shown(subject: Subject, formal: Node, wider: Type, case: Case, truth: bool) -> Attempt:
    others = {other: value for other, value in case.items() if other is not formal}
    whole = conjunction(subject.conclusions)
    within = " && ".join(_constraints(subject, formal.name, formal.type))
    wide = Samples.of(subject).values.scope.type(wider)
    facts = [f"!({within})", *texts(subject.premises)]
    statements = [
        *declared(others),
        f"var {formal.name}: {wide} := {case[formal].text};",
        *asserted([*facts, whole if truth else f"!({whole})"]),
    ]
    return demonstration(subject, "LeavesOutByType", statements, [case])
