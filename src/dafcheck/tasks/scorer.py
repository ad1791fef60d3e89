"""One answer's score: the guard's review, under the terms of a task."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache, partial

from dafcheck.dafny.declaration import LEMMAS
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.errors import Fault
from dafcheck.guard.limits import FOR_ANSWERS
from dafcheck.guard.policy import Policy
from dafcheck.guard.resolved import Original, ResolvedEdit, Terms
from dafcheck.guard.review import ONCE_VERIFIED, VERIFICATION, WITHOUT_SOLVER, Check, review
from dafcheck.guard.stubs import is_unwritten
from dafcheck.guard.text.proof_text import AXIOM
from dafcheck.guard.violation import Rule, Violation
from dafcheck.storage.cache import NO_CACHE, Cache
from dafcheck.tasks.budget import within_budget
from dafcheck.tasks.given import given_hints
from dafcheck.tasks.library import LIBRARY_FILE, project_of, trust_in
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.verdict import Outcome, Score, Task
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Runner

DEADLINE = 180.0
"""Seconds for one answer, however it splits its proof into batches."""
MOST_REASONS = 5
REMEMBERED_ROWS = 32
"""By each worker. The answers of a training group come together."""

_OUTCOMES = {
    Rule.TOO_LARGE: Outcome.INVALID,
    Rule.INVALID: Outcome.INVALID,
    Rule.UNVERIFIED: Outcome.UNVERIFIED,
    Rule.TIMEOUT: Outcome.TIMEOUT,
    Rule.WEAKER_SPEC: Outcome.WEAKER_SPEC,
}


def start_scoring(
    runner: Runner,
    problem: Problem,
    code: str | None,
    *,
    first: bool = False,
    stored: Cache = NO_CACHE,
) -> Future[Score]:
    """The score of a program, or of None for a reply that has none.

    The future never fails: a fault is an outcome too. `first` is as for `Runner.submit`.
    Through `stored`, a worker finds what another has proved.
    """
    verdict: Future[Score] = Future()
    if code is None:
        verdict.set_result(Score(Outcome.NO_CODE, "the reply holds no program"))
    elif oversize := FOR_ANSWERS.oversize(code):
        verdict.set_result(Score(Outcome.INVALID, oversize))
    else:
        job = runner.submit(_timed_score_of, problem, code, stored, deadline=DEADLINE, first=first)
        job.add_done_callback(lambda _: verdict.set_result(_outcome_of(job)))
    return verdict


def _outcome_of(job: Future[Score]) -> Score:
    """An answer that stalls or crashes Dafny scores 0, or that would beat failing."""
    try:
        return job.result()
    except Overdue:
        reason = f"it took more than {DEADLINE:.0f} seconds"
        return Score(Outcome.TIMEOUT, reason, clocked=True, seconds=DEADLINE)
    except Crash as crash:
        return Score(Outcome.INVALID, str(crash), clocked=True)
    except BaseException as fault:  # A cancellation too.
        return Score(Outcome.FAULT, str(fault) or type(fault).__name__)


def _timed_score_of(problem: Problem, code: str, stored: Cache) -> Score:
    began = time.monotonic()
    return replace(score_of(problem, code, stored), seconds=time.monotonic() - began)


def score_of(problem: Problem, code: str, stored: Cache = NO_CACHE) -> Score:
    """A job. The answer opens no file, and is never written to one."""
    original = _original(problem)
    terms = Terms(
        problem.rules,
        FOR_ANSWERS,
        RESOURCE_LIMIT,
        stop_at_failure=True,
        trusted=trust_in(problem.library),
        no_stubs_left=problem.task is Task.IMPLEMENTATION,
        changes_first=problem.task.needs_reference,
        is_task=True,
        stored=stored,
    )
    cheap: list[Check] = [*WITHOUT_SOLVER, partial(_unproved_lemmas, problem)]
    proofs: list[Check] = [partial(within_budget, problem, check) for check in VERIFICATION]
    checks = (cheap, proofs, ONCE_VERIFIED)
    project = project_of(problem, code)
    found = review(original, project, terms, checks)
    adds_proof = problem.policy is Policy.PROOFS and found and found[0].rule is Rule.NEW_DECLARATION
    if adds_proof and (ghosted := _with_ghost_helpers(original, project)):
        found = review(original, ghosted, terms, checks)
    if not found:
        return Score(Outcome.PASSED)
    reason = "\n".join(map(str, found[:MOST_REASONS]))
    clocked = any(violation.clocked for violation in found)
    return Score(_OUTCOMES.get(found[0].rule, Outcome.UNFAITHFUL), reason, clocked)


@lru_cache(REMEMBERED_ROWS)
def _original(problem: Problem) -> Original:
    """What an answer is an edit to."""
    if not problem.task.needs_reference:
        program = _parsed(problem, "modified_input")
        return Original(program.project, program.syntax(), frozenset())
    program = _parsed(problem, "output")
    tree = program.syntax()
    return Original(program.project, tree, frozenset(), given_hints(tree, problem.modified_input))


def _parsed(problem: Problem, field: str) -> Program:
    program = Program(project_of(problem, getattr(problem, field)))
    for error in program.errors[:1]:
        part = "library" if error.location.file == LIBRARY_FILE else field
        raise Fault(f"the row's `{part}` does not parse: {error.render(part)}")
    if program.includes:
        raise Fault(f"the row's `{field}` includes another file, and a row must stand alone")
    return program


def _unproved_lemmas(problem: Problem, edit: ResolvedEdit) -> Iterator[Violation]:
    """In `lemma-proof`, a lemma may stay unwritten only as an axiom, or if the reference's does."""
    if problem.task is not Task.LEMMA_PROOF:
        return
    lemmas = [one for one in edit.declarations if one.kind in LEMMAS and is_unwritten(one.node)]
    if lemmas and problem.output:
        members = _parsed(problem, "output").syntax().walk()
        proved = {node.name for node in members if node.kind in LEMMAS and not is_unwritten(node)}
        lemmas = [lemma for lemma in lemmas if lemma.node.name in proved]
    else:
        lemmas = [lemma for lemma in lemmas if lemma.body or not _is_axiom(lemma.node)]
    for lemma in lemmas:
        yield Violation(Rule.UNIMPLEMENTED, f"`{lemma.name}` still has no proof", lemma.location)


def _is_axiom(member: Node) -> bool:
    return any(attribute.name in AXIOM for attribute in member.all(Role.ATTRIBUTES))


def _with_ghost_helpers(original: Original, project: Project) -> Project | None:
    """The answer with `ghost` before each new function that lacks it, if there is one.

    Models seldom write that word. Only proof text can call a new function, so nothing runs it.
    """
    program = Program(project)
    if not program.resolve():
        return None
    old = {node.name for node in original.tree.walk() if node.role == Role.MEMBERS}
    source, edits = program.source(), []
    for node in program.syntax().walk():
        if node.kind in (Kind.FUNCTION, Kind.PREDICATE) and node.name not in old and not node.ghost:
            own = (part for part in node.parts() if isinstance(part, int))
            keyword = next(at for at in own if source.tokens[at] in ("function", "predicate"))
            edits.append(Edit(source.offsets[keyword], source.offsets[keyword], "ghost "))
    is_plain = edits and not source.preprocessed
    return project.with_text(project.root, source.edited(edits)) if is_plain else None
