"""The premises leave a parameter one value, or make two parameters equal."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from dafcheck.audit.finding import Finding, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.declaration import LEMMAS
from dafcheck.dafny.logic import bare, is_array, variables
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.writing import lemma_like
from dafcheck.evaluation.samples import Samples
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, first_proved

_SCALARS = ("int", "real", "bool", "char", "bitvector", "newtype")

type _Pin = tuple[Node, str, str]
"""A parameter, what it must equal, and that in words."""


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    # With no conclusion, the premise is what is checked: `method Check(ok: bool) requires ok`.
    if not subject.conclusions:
        return []
    draft = lemma_like(subject.declaration)
    attempts = {
        Attempt(replace(draft, ensures=(f"{formal.name} == {term}",)), "Pinned"): (formal, said)
        for formal, term, said in (*_to_a_value(subject), *_to_each_other(subject))
    }
    proof = yield from first_proved(attempts)
    if proof is None:
        return []
    formal, said = attempts[proof]
    message = f"It covers only the case in which {said}."
    return [PROBE.finding(_constraining(subject, formal)[-1], message, proof)]


PROBE = Probe(
    "pinned-parameter",
    "The premises leave a parameter one value",
    Weakening.NARROWED_SCOPE,
    _inquire,
    rank=60,
)


def _constraining(subject: Subject, formal: Node) -> list[Node]:
    return [premise for premise in subject.premises if formal.target in variables(premise)]


def _to_a_value(subject: Subject) -> Iterator[_Pin]:
    for formal in subject.declaration.inputs:
        premises = _constraining(subject, formal)
        if not premises or not formal.type or formal.type.head not in _SCALARS:
            continue
        # A lemma that says `requires n == 0` is openly about that one case, and one that says
        # `ensures n == 0` sets out to show that there is no other.
        said = [
            *premises,
            *(conclusion for conclusion in subject.conclusions if _is_plain(conclusion, subject)),
        ]
        if subject.declaration.kind in LEMMAS and any(_names(clause, formal) for clause in said):
            continue
        allowed = _allowed(subject, formal, premises)
        if len(allowed) == 1:
            yield formal, allowed[0], f"`{formal.name}` is `{allowed[0]}`"


def _is_plain(conclusion: Node, subject: Subject) -> bool:
    return len(variables(conclusion)) == 1 and not any(map(subject.callee, conclusion.walk()))


def _names(premise: Node, formal: Node) -> bool:
    node = bare(premise)
    sides = node.children if node.operator in ("==", "Not") else (node,)
    return any(bare(side).target == formal.target for side in sides)


def _allowed(subject: Subject, formal: Node, premises: list[Node]) -> list[str]:
    """By the premises that are about it alone, which needs no value for any other parameter."""
    samples = Samples.of(subject)
    if samples.covered:
        return list({case[formal].text for case in samples.covered})
    own = [premise for premise in premises if variables(premise) == {formal.target}]
    values = samples.values.of(formal.type) if formal.type and own else []
    return [
        value.text
        for value in values
        if samples.evaluator.hold(own, {formal.target: value.concrete})
    ]


def _to_each_other(subject: Subject) -> Iterator[_Pin]:
    """Not for a lemma, whose very point may be that two things are equal, or what follows."""
    if subject.declaration.kind in LEMMAS:
        return
    formals = [formal for formal in subject.declaration.inputs if _constraining(subject, formal)]
    for one, other in combinations(formals, 2):
        comparable = one.type == other.type and not is_array(one)
        if comparable and all(case[one] == case[other] for case in Samples.of(subject).covered):
            yield other, one.name, f"`{one.name}` equals `{other.name}`"
