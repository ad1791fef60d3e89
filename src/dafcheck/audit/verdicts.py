"""Putting a model's rulings together with what Dafny proved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dafcheck.audit.finding import Weakening
from dafcheck.audit.judge.asking import Unanswered
from dafcheck.audit.judge.methods import Judge, Ruling
from dafcheck.audit.judge.question import NEUTRAL_NAME, Question, Statement
from dafcheck.audit.result import Cause, ClaimResult, Status
from dafcheck.text import listed

MOST_NAMED = 3


def judged(results: Sequence[ClaimResult], judge: Judge) -> list[ClaimResult]:
    open_ones = [each for each in results if each.status in (Status.UNJUDGED, Status.DISPUTED)]
    rulings = judge.rule([_question(each) for each in open_ones])
    ruled = {each.index: _ruled(each, r) for each, r in zip(open_ones, rulings, strict=True)}
    return list(_with_prechecks([ruled.get(each.index, each) for each in results]))


def _question(result: ClaimResult) -> Question:
    told = [each.message for each in result.findings]
    for each in result.examinations:
        for name in (each.heading.name, each.heading.name.rpartition(".")[2]):
            told = [message.replace(f"`{name}`", f"`{NEUTRAL_NAME}`") for message in told]
    return Question(result.requirement, Statement.of(result.contracts), tuple(told))


def _ruled(result: ClaimResult, ruling: Ruling) -> ClaimResult:
    """No model overrules a defect, and no failure of a model hides one."""
    if ruling is None:
        return result
    if isinstance(ruling, Unanswered):
        status = result.status if result.defects else Status.ERROR
        cause = Cause.AWAITED if ruling.awaited else Cause.FAULT
        return replace(result, status=status, error=ruling.reason, cause=cause)
    result = replace(result, judgement=ruling)
    return result if result.defects else by_the_model(result)


def by_the_model(result: ClaimResult) -> ClaimResult:
    """With the verdict of its comparison alone."""
    assert result.judgement
    comparison = result.judgement.comparison
    return replace(
        result,
        status=Status.CONFIRMED if comparison.match else Status.DISPUTED,
        discrepancy=comparison.discrepancy,
        weakening=Weakening(comparison.weakeningType),
    )


def _with_prechecks(results: Sequence[ClaimResult]) -> Iterator[ClaimResult]:
    """claimcheck's two. They are warnings, and decide nothing."""
    sharers: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        sharers[_postcondition(result)][result.name] = None
    for result in results:
        notes = list(result.notes)
        if result.judgement and result.judgement.informalization.strength == "trivial":
            notes.append("The blind reader rated this contract trivial.")
        if (said := _postcondition(result)) and len(names := sharers[said]) > 1:
            some = [name for name, _ in zip(names, range(MOST_NAMED + 1), strict=False)]
            others = [f"`{name}`" for name in some if name != result.name][:MOST_NAMED]
            more = len(names) - 1 - len(others)
            named = listed([*others, *([f"{more} more"] if more else [])])
            notes.append(f"The blind reader found the same postcondition in {named}.")
        yield replace(result, notes=tuple(notes))


def _postcondition(result: ClaimResult) -> str:
    said = result.judgement.informalization.postcondition if result.judgement else ""
    return " ".join(said.lower().split())
