"""A definition that the contract reaches ignores one of its arguments."""

from dataclasses import replace

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.logic import bare, variables
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.uses import reach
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
    proofs = yield from all_proved(attempts)
    return [_finding(subject, proof, attempts[proof]) for proof in proofs]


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


def _finding(subject: Subject, proof: Attempt, formal: Node) -> Finding:
    function = proof.beside
    name = function.node.name
    message = f"`{name}` ignores its argument `{formal.name}`: any value gives the same result."
    level = Level.NOTE if _is_only_required(subject, function) else Level.WARNING
    finding = PROBE.finding(formal, message, proof, level=level)
    return replace(finding, needs_a_claim=_is_spelled_out(subject, function, formal))


def _is_only_required(subject: Subject, function: Declaration) -> bool:
    """A method's precondition that leaves an argument free only admits more calls."""
    if subject.declaration.kind not in METHODS:
        return False
    called = (callee.name for node in walk(subject.conclusions) if (callee := subject.callee(node)))
    is_required = any(subject.callee(bare(premise)) is function for premise in subject.premises)
    return is_required and function.name not in reach(subject.program, called)


def _is_spelled_out(subject: Subject, function: Declaration, formal: Node) -> bool:
    """Whether each conclusion says what the function gives, in words that lack the argument."""

    def spells_out(conclusion: Node) -> bool:
        equation = bare(conclusion)
        if equation.kind != Kind.BINARY or equation.operator not in ("==", "<==>"):
            return False
        result, value = map(bare, equation.children)
        while result.kind == Kind.DOT_NAME and result.children:
            result = bare(result.children[0])
        arguments = [bare(argument).target for argument in result.all(Role.ARGUMENTS)]
        return (
            subject.callee(result) is function
            and arguments == [parameter.target for parameter in subject.declaration.inputs]
            and len(arguments) == len(function.inputs)
            and arguments[function.inputs.index(formal)] not in variables(value)
        )

    return bool(subject.conclusions) and all(map(spells_out, subject.conclusions))
