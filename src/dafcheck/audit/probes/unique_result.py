"""A method's contract allows one answer for each input. That answer may yet be the wrong one."""

from dataclasses import replace

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.dafny.logic import is_array
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind
from dafcheck.dafny.writing import call, contract_like, fresh_name, result_name
from dafcheck.evaluation.answers import Answers
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import METHOD_RESOURCES, Attempt, Inquiry, all_proved


def _inquire(subject: Subject) -> Inquiry[list[Finding]]:
    proofs = yield from all_proved(uniqueness(subject))
    message = "Its contract allows only one answer for each input."
    return [
        PROBE.finding(subject.declaration, message, proof, level=Level.NOTE) for proof in proofs
    ]


PROBE = Probe(
    "unique-result", "The contract allows only one answer", Weakening.NONE, _inquire, rank=140
)


def has_answers(subject: Subject) -> bool:
    """Whether it is a method that promises something, and returns or changes something."""
    declaration = subject.declaration
    acts = declaration.outputs or declaration.modifies
    return declaration.kind == Kind.METHOD and bool(acts and subject.conclusions)


def uniqueness(subject: Subject) -> list[Attempt]:
    """The attempt to prove that two calls agree, or nothing where that cannot be asked."""
    if not has_answers(subject) or not subject.proved or subject.declaration.may_diverge:
        return []
    answers = Answers.of(subject)
    if answers.changed is None or answers.choices:
        return []
    return [_attempt(subject, answers.changed)]


def _attempt(subject: Subject, changed: list[Node]) -> Attempt:
    declaration = subject.declaration
    results = declaration.outputs
    first = {output: result_name(declaration, output) for output in (*results, *changed)}
    twin = {output: fresh_name(declaration, f"{name}'") for output, name in first.items()}
    saved = {array: fresh_name(declaration, f"{array.name}Before") for array in changed}
    i = fresh_name(declaration, "i")

    def called(names: list[str]) -> str:
        return (f"var {', '.join(names)} := " if names else "") + f"{call(declaration)};"

    def cells(array: Node) -> str:
        return f"forall {i} | 0 <= {i} < {array.name}.Length"

    body = [
        *(f"var {saved[array]} := {array.name}[..];" for array in changed),
        called([first[result] for result in results]),
        *(f"var {twin[array]} := {array.name}[..];" for array in changed),
        *(f"{cells(a)} {{ {a.name}[{i}] := {saved[a]}[{i}]; }}" for a in changed),
        called([twin[result] for result in results]),
        *(
            hint
            for result in results
            for hint in _lookups(subject, result, first[result], twin[result])
        ),
        *(f"assert {array.name}[..] == {twin[array]};" for array in changed),
        *(_agreement(result, first[result], twin[result]) for result in results),
    ]
    draft = replace(contract_like(declaration), results=(), ensures=(), body=tuple(body))
    return Attempt(draft, "HasOneAnswer", METHOD_RESOURCES)


def _agreement(result: Node, first: str, twin: str) -> str:
    cells = "[..]" if is_array(result) else ""
    return f"assert {first}{cells} == {twin}{cells};"


def _lookups(subject: Subject, result: Node, first: str, twin: str) -> list[str]:
    """An integer may be a position, and to mention the element there sets off the quantifiers."""
    if not result.type or result.type.head != "int":
        return []
    formals = subject.declaration.inputs
    indexed = [
        formal.name for formal in formals if formal.type and formal.type.head in ("array", "seq")
    ]
    return [
        f"assert 0 <= {at} < |{name}[..]| ==> {name}[{at}] in {name}[..];"
        for name in indexed
        for at in (first, twin)
    ]
