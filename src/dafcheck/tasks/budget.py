"""A resource limit in proportion to what the row's reference needs, for those who ask for one.

It holds only for the answer's own proof. Every check of soundness keeps the usual limit, so a
small budget can cost a pass and never give one.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from dafcheck.dafny.program import Program
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.review import Check
from dafcheck.guard.violation import Rule, Violation
from dafcheck.tasks.library import project_of
from dafcheck.tasks.problem import Problem

SMALLEST_LIMIT = 1_000_000
"""Under a second. A tighter limit would refuse right answers and save no time."""
REMEMBERED_ROWS = 1024


def within_budget(problem: Problem, check: Check, edit: ResolvedEdit) -> Iterable[Violation]:
    """What a check that verifies finds under the problem's limit.

    Most answers are decided within the smallest limit, and for them the reference is not verified.
    """
    if problem.resource_factor is None or not problem.output:
        return check(edit)
    found = list(check(_limited(edit, SMALLEST_LIMIT)))
    is_exhausted = any(one.rule is Rule.TIMEOUT and not one.clocked for one in found)
    if is_exhausted and (limit := _limit_of(problem)) > SMALLEST_LIMIT:
        return check(_limited(edit, limit))
    return found


def _limited(edit: ResolvedEdit, limit: int) -> ResolvedEdit:
    return replace(edit, terms=replace(edit.terms, resource_limit=limit))


@lru_cache(REMEMBERED_ROWS)
def _limit_of(problem: Problem) -> int:
    """The factor times the reference's costliest batch. One that fails is no measure."""
    assert problem.resource_factor is not None
    reference = Program(project_of(problem, problem.output))
    if not reference.resolve():
        return RESOURCE_LIMIT
    verification = reference.verify(resource_limit=RESOURCE_LIMIT, stop_at_failure=True)
    if not verification.verified:
        return RESOURCE_LIMIT
    costliest = max((batch.resources for batch in verification.batches), default=0)
    # Z3 stops when it reaches the limit, so with a factor of 1 the reference needs one more.
    return math.floor(min(problem.resource_factor * costliest + 1, RESOURCE_LIMIT))
