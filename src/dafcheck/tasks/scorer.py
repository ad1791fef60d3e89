"""One answer's score: the guard's review, under the terms of a task."""

from concurrent.futures import Future
from functools import lru_cache

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.errors import Fault
from dafcheck.guard.limits import FOR_ANSWERS
from dafcheck.guard.policy import Freedom, Policy, Region, Rules
from dafcheck.guard.resolved import Original, Terms
from dafcheck.guard.review import review
from dafcheck.guard.violation import Rule
from dafcheck.tasks.given import given_hints
from dafcheck.tasks.verdict import Outcome, Score, Task
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Runner

DEADLINE = 180.0
"""Seconds for one answer, however it splits its proof into batches."""
MOST_REASONS = 5
REMEMBERED_ROWS = 32
"""By each worker. The answers of a training group come together."""

_STRONGER_METHODS = Rules({Region.METHOD_CONTRACT: Freedom.STRONGER})
_OUTCOMES = {
    Rule.TOO_LARGE: Outcome.INVALID,
    Rule.INVALID: Outcome.INVALID,
    Rule.UNVERIFIED: Outcome.UNVERIFIED,
    Rule.TIMEOUT: Outcome.TIMEOUT,
    Rule.WEAKER_SPEC: Outcome.WEAKER_SPEC,
}


def start_scoring(
    runner: Runner, task: Task, modified_input: str, output: str, code: str | None, allow: Policy
) -> Future[Score]:
    """The future never fails: a fault is an outcome too."""
    verdict: Future[Score] = Future()
    if code is None:
        verdict.set_result(Score(Outcome.NO_CODE, "the reply holds no program"))
    elif oversize := FOR_ANSWERS.oversize(code):
        verdict.set_result(Score(Outcome.INVALID, oversize))
    else:
        arguments = (task, modified_input, output, code, allow)
        job = runner.submit(check_answer, *arguments, deadline=DEADLINE)
        job.add_done_callback(lambda _: verdict.set_result(_score_of(job)))
    return verdict


def _score_of(job: Future[Score]) -> Score:
    """An answer that stalls or crashes Dafny scores 0, or that would beat failing."""
    try:
        return job.result()
    except Overdue:
        return Score(Outcome.TIMEOUT, f"it took more than {DEADLINE:.0f} seconds", clocked=True)
    except Crash as crash:
        return Score(Outcome.INVALID, str(crash), clocked=True)
    except BaseException as fault:  # A cancellation too.
        return Score(Outcome.FAULT, str(fault) or type(fault).__name__)


def check_answer(task: Task, modified_input: str, output: str, code: str, allow: Policy) -> Score:
    """A job. The answer stands alone, and is never written to a file."""
    rules = allow.rules | _STRONGER_METHODS if task is Task.SPEC_GENERATION else allow.rules
    terms = Terms(rules, FOR_ANSWERS, RESOURCE_LIMIT, stop_at_failure=True)
    found = review(_original(modified_input, output), Project.of_text(code), terms)
    if not found:
        return Score(Outcome.PASSED)
    reason = "\n".join(map(str, found[:MOST_REASONS]))
    clocked = any(violation.clocked for violation in found)
    return Score(_OUTCOMES.get(found[0].rule, Outcome.UNFAITHFUL), reason, clocked)


@lru_cache(REMEMBERED_ROWS)
def _original(modified_input: str, output: str) -> Original:
    program = Program(Project.of_text(output))
    if program.errors:
        raise Fault(f"the row's `output` does not parse: {program.errors[0].render('output')}")
    if program.includes:
        raise Fault("the row's `output` includes another file, and a row must stand alone")
    tree = program.syntax()
    return Original(program.project, tree, frozenset(), given_hints(tree, modified_input))
