"""A definition that the contract reaches ignores one of its arguments."""

from dataclasses import replace

from dafcheck.audit.finding import Finding, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import call, fresh_name, lemma_like, parameter
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, all_proved


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    attempts = {
        _attempt(function, formal): formal
        for function in subject.functions
        for formal in function.inputs
        if _is_suspect(function, formal)
    }
    return [_finding(proof, attempts[proof]) for proof in (yield from all_proved(attempts))]


PROBE = Probe(
    "ignored-argument",
    "A definition ignores an argument",
    Weakening.MISSING_CASE,
    _inquire,
    rank=40,
)


def _is_suspect(function: Declaration, formal: Node) -> bool:
    """Whether its body only passes it on to itself. A signature that is imposed is excused."""
    if function.refines or function.overrides or (formal.ghost and not function.node.ghost):
        return False
    position = function.inputs.index(formal)
    passed_on = {
        node.all(Role.ARGUMENTS)[position]
        for node in function.node.walk()
        if node.kind == Kind.CALL and node.target == function.name
        if len(node.all(Role.ARGUMENTS)) > position
    }
    mentions = (node for node in function.node.walk() if node.target == formal.target)
    return all(node is formal or node in passed_on for node in mentions)


def _attempt(function: Declaration, formal: Node) -> Attempt:
    other = fresh_name(function, f"{formal.name}'")
    arguments = [other if passed is formal else passed.name for passed in function.inputs]
    draft = lemma_like(function)
    return Attempt(
        replace(
            draft,
            induction=True,
            parameters=(*draft.parameters, parameter(formal, other)),
            ensures=(f"{call(function)} == {call(function, arguments)}",),
        ),
        f"Ignores_{formal.name}",
    )


def _finding(proof: Attempt, formal: Node) -> Finding:
    name = proof.beside.node.name
    message = f"`{name}` ignores its argument `{formal.name}`: any value gives the same result."
    return PROBE.finding(formal, message, proof)
