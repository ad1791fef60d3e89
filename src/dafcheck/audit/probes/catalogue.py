"""Every probe that asks the solver. To add one, write its file and list it here."""

import logging
import traceback
from collections.abc import Callable

from dafcheck.audit.finding import Finding, Level
from dafcheck.audit.probes import (
    dead_case,
    droppable_guard,
    free_exists,
    hollow_definition,
    ignored_argument,
    impossible_premise,
    lazy_body,
    narrow_type,
    pinned_parameter,
    second_answer,
    tautology,
    tighter_bound,
    unique_result,
    unread_field,
)
from dafcheck.errors import Fault
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Inquiry, together

type Probe = Callable[[Subject], Inquiry[list[Finding]]]

SUMMARIES = {
    "trust": "The proof rests on something that is not proved",
    "impossible-premise": "The premises contradict each other",
    "tautology": "The conclusion holds whatever the code does",
    "hollow-definition": "A predicate is always true or always false",
    "ignored-argument": "A definition ignores an argument",
    "dead-case": "A case of the conclusion never arises",
    "pinned-parameter": "The premises leave a parameter one value",
    "narrow-type": "A parameter's type leaves out a case",
    "droppable-guard": "A premise leaves out a case for no reason",
    "tighter-bound": "A stronger conclusion holds",
    "unread-field": "The conclusion omits a field",
    "lazy-body": "A body that does no work meets the contract",
    "second-answer": "The contract allows two answers",
    "unique-result": "The contract allows only one answer",
}
"""What each probe finds, by its id."""

DECISIVE: tuple[Probe, ...] = (impossible_premise.probe, tautology.probe, hollow_definition.probe)
"""These can find a defect."""
SEARCHING: tuple[Probe, ...] = (
    ignored_argument.probe,
    free_exists.probe,
    pinned_parameter.probe,
    droppable_guard.probe,
    dead_case.probe,
    tighter_bound.probe,
    narrow_type.probe,
    unread_field.probe,
    lazy_body.probe,
    second_answer.probe,
    unique_result.probe,
)
"""These look for what a contract leaves out, which is idle where it says nothing at all."""

logger = logging.getLogger(__name__)


def inquire(subject: Subject) -> Inquiry[list[Finding]]:
    results = yield from together(_contained(probe, subject) for probe in DECISIVE)
    found = [finding for each in results for finding in each]
    # From impossible premises everything follows, so no other proof means anything.
    if impossible := results[0]:
        return impossible + [each for each in results[2] if each.level is Level.DEFECT]
    if any(each.level is Level.DEFECT for each in found):
        return found
    results = yield from together(_contained(probe, subject) for probe in SEARCHING)
    return found + [finding for each in results for finding in each]


def _contained(probe: Probe, subject: Subject) -> Inquiry[list[Finding]]:
    """A probe that trips over some construct says nothing, like one whose proof fails."""
    try:
        return (yield from probe(subject))
    except Fault:
        raise
    except Exception:
        logger.debug("%s broke", probe.__module__, exc_info=True)
        subject.bugs.append(traceback.format_exc())
        return []
