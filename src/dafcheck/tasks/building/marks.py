"""Marks: why a row that can be scored may still teach the wrong thing. This runs in a worker."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dafcheck.audit.finding import Level
from dafcheck.audit.inquiries import is_rewritten
from dafcheck.audit.probes import lazy_body
from dafcheck.audit.probes.catalogue import inquire
from dafcheck.audit.probes.unique_result import has_answers
from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.logic import bare, conjuncts
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import contract_like
from dafcheck.evaluation.subject import Subject
from dafcheck.guard.checks.contracts import is_assumed, reason_to_stay_equal
from dafcheck.guard.hints import Hint, hint_kind, hints
from dafcheck.guard.stubs import is_stub, is_written_elsewhere
from dafcheck.proving.attempt import METHOD_RESOURCES, Attempt, Inquiry, first_proved, gathered
from dafcheck.proving.prover import Prover
from dafcheck.tasks.building.corpus import laid_out
from dafcheck.tasks.given import given_hints
from dafcheck.tasks.library import own_declarations, program_of
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.scorer import score_of
from dafcheck.tasks.verdict import Mark, Task
from dafcheck.trust.doubts import Doubts

type Reasons = Mapping[Mark, str | None]


def marks_of(problem: Problem) -> Reasons:
    """The reason for each mark that a row with a reference deserves."""
    if problem.task is Task.PROOF_REPAIR:
        return {Mark.UNFAIR: _deletable_goal(problem)}
    if problem.task is Task.SPEC_GENERATION:
        program = program_of(problem.output, problem.library)
        return {Mark.UNFAIR: _unfair_contract(program), Mark.WEAK_SPEC: _weak_reference(program)}
    if problem.task is Task.IMPLEMENTATION:
        return {Mark.WEAK_SPEC: weak_stub(program_of(problem.modified_input, problem.library))}
    return {}


def as_meta(reasons: Reasons) -> dict[str, Any]:
    """Each mark as true or false, and under `why` the reasons for those that are true."""
    why = {mark.value: reason for mark, reason in reasons.items() if reason}
    return {mark.value: mark in why for mark in Mark} | ({"why": why} if why else {})


def stubs_of(program: Program) -> list[Declaration]:
    """The declarations whose bodies an answer to `implementation` must write."""
    stubs = (one for one in own_declarations(program) if is_stub(one.node))
    return [stub for stub in stubs if not is_written_elsewhere(program, stub)]


def weak_stub(program: Program) -> str | None:
    """How a stub can be filled with no work, if it can."""
    methods = (stub for stub in stubs_of(program) if stub.kind in METHODS)
    subjects = (Subject(program, one, proved=False) for one in methods if not is_rewritten(one))
    return next(iter(Prover(program).conclude(gathered(map(_shortcut, subjects)))), None)


def _shortcut(subject: Subject) -> Inquiry[str | None]:
    method = subject.declaration
    if not _promises(method.node):
        return f"`{method.name}` promises nothing"
    if has_answers(subject):
        deed = yield from lazy_body.laziest(subject)
    else:
        empty = Attempt(contract_like(method), "Lazily", METHOD_RESOURCES)
        deed = "does nothing" if (yield from first_proved([empty])) else None
    return deed and f"a body that {deed} meets the contract of `{method.name}`"


def _weak_reference(program: Program) -> str | None:
    """A reference that a lazy body meets asks little of an answer, unless that body is right."""
    doubts = Doubts(program)

    def probed(method: Declaration) -> Inquiry[str | None]:
        subject = Subject(program, method, proved=not doubts.about(method.name))
        findings = yield from inquire(subject, [lazy_body.PROBE])
        warnings = (finding for finding in findings if finding.level is Level.WARNING)
        return next((f"`{method.name}`: {finding.message}" for finding in warnings), None)

    methods = (method for method in _methods(program) if not is_rewritten(method))
    return next(iter(Prover(program).conclude(gathered(map(probed, methods)))), None)


def _unfair_contract(program: Program) -> str | None:
    methods, doubts = _methods(program), Doubts(program)
    for method in methods:
        if reason := reason_to_stay_equal(program, method, doubts):
            return f"the contract of `{method.name}` can only be guessed: it {reason}"
        if (method.requires or method.ensures) and is_assumed(program, method):
            return f"the contract of `{method.name}` can only be guessed: its body assumes"
    if not any(_promises(method.node) for method in methods):
        return "the reference has no `ensures`, so an answer need promise nothing"
    return None


def _methods(program: Program) -> list[Declaration]:
    return [one for one in own_declarations(program) if one.kind in METHODS]


def _promises(member: Node) -> bool:
    clauses = (part for clause in member.all(Role.ENSURES) for part in clause.all(Role.INNER))
    return any(bare(part).tokens != ("true",) for clause in clauses for part in conjuncts(clause))


def _deletable_goal(problem: Problem) -> str | None:
    """An answer may delete the assert that was altered, and that may be all that a test checks."""
    tree = program_of(problem.output, problem.library).syntax()
    is_given = given_hints(tree, problem.modified_input)
    for test, goal in _goals(tree.walk()):
        if not is_given(goal):
            without = laid_out(tree.source, {(goal.first, goal.last): ""})
            if score_of(problem, without).passed:
                return f"the altered assert is a goal of `{test.name}`, and deleting it passes"
    return None


def _goals(members: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
    """The asserts of each method or lemma that promises nothing, or that only runs others."""
    for member in members:
        is_inert = member.kind == Kind.METHOD and not member.all(Role.OUTPUTS, Role.MODIFIES)
        if is_inert or (member.kind in METHODS | LEMMAS and not _promises(member)):
            yield from ((member, hint) for hint in hints(member) if hint_kind(hint) is Hint.ASSERT)
