"""Deciding each claim's status, from what Dafny proved, a model's ruling and the waivers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from dafcheck.audit.counterexamples import Checker
from dafcheck.audit.dossiers import first_errors
from dafcheck.audit.examples.result import Outcome
from dafcheck.audit.finding import Weakening
from dafcheck.audit.judge.asking import Unanswered
from dafcheck.audit.judge.methods import Judge, Judgement, Ruling
from dafcheck.audit.judge.question import question_of
from dafcheck.audit.result import FINDINGS, Cause, ClaimResult, Dossier, Gap, Status
from dafcheck.audit.waivers import COMPARISON, Waiver, Waivers, is_current, not_waived
from dafcheck.text import listed

MOST_NAMED = 3

_LAPSED = "Its waiver has lapsed: the requirement, the contract or a definition changed."
_WITHDRAWN = "The model disputed this, and withdrew when Dafny refuted its counter-example."
_NOT_COVERED = "Its waiver does not cover this, which is new or has changed since."


def judged(
    dossiers: Sequence[Dossier], judge: Judge, waivers: Waivers, checker: Checker | None = None
) -> tuple[ClaimResult, ...]:
    """Each claim's result, after asking the judge about those whose proofs Dafny accepts.

    Without a checker, its counter-examples are not checked.
    """
    asked = [dossier for dossier in dossiers if _is_ready(dossier)]
    rulings: dict[int, Ruling] = {}
    if judge.can_rule:
        answers = (
            checker.rulings(asked, judge) if checker else judge.rule([*map(question_of, asked)])
        )
        rulings = dict(zip((dossier.index for dossier in asked), answers, strict=True))
    results = [decide(d, rulings.get(d.index), waivers.named(d.name)) for d in dossiers]
    return tuple(_with_prechecks(results))


def _is_ready(dossier: Dossier) -> bool:
    """Whether a model's ruling on the claim would be worth its price."""
    has_bad_example = any(result.outcome is Outcome.INVALID for result in dossier.examples)
    return bool(dossier.contracts) and not dossier.failures and not has_bad_example


def decide(dossier: Dossier, ruling: Ruling = None, waivers: Sequence[Waiver] = ()) -> ClaimResult:
    """The result for one claim. The audit decides a status here and nowhere else.

    No model overrules a defect, and no failure of a model hides one.
    """
    result = _on_its_own_words(dossier, ruling, waivers)
    is_otherwise_sound = result.status not in (*FINDINGS, Status.ERROR)
    return (
        replace(result, status=Status.DRIFTED) if dossier.drift and is_otherwise_sound else result
    )


def _on_its_own_words(dossier: Dossier, ruling: Ruling, waivers: Sequence[Waiver]) -> ClaimResult:
    """The result for the English that the claim has, whatever its source says now."""
    if isinstance(ruling, Judgement) and ruling.out_of_date:
        remark = f"Its stored reply is out of date, because {ruling.out_of_date}."
        dossier = replace(dossier, remarks=(*dossier.remarks, remark))
    if isinstance(ruling, Judgement) and ruling.refuted and ruling.comparison.match:
        remark = f"{_WITHDRAWN} {ruling.refuted.message}"
        dossier = replace(dossier, remarks=(*dossier.remarks, remark))
    if isinstance(ruling, Unanswered) and not dossier.cause:
        cause = Cause.AWAITED if ruling.kind is Unanswered.Kind.AWAITED else Cause.FAULT
        dossier = replace(dossier, error=ruling.reason, cause=cause)
    result = ClaimResult(**vars(dossier), status=Status.UNJUDGED, ruling=ruling)
    if not dossier.contracts:
        unstated = Status.TRUSTED if dossier.claim.trusted else Status.UNCOVERED
        return replace(result, status=Status.ERROR if dossier.cause else unstated)
    if dossier.failures:
        errors = first_errors([failure.error for failure in dossier.failures])
        return replace(result, status=Status.VERIFY_FAILED, error=errors)

    if gap := next(map(Gap.of_defect, dossier.defects), _gap_in(result.judgement)):
        current = [waiver for waiver in waivers if is_current(waiver, dossier)]
        if not current:
            note = _LAPSED if waivers else ""
            return replace(result, status=Status.DISPUTED, gap=gap, waiver_note=note)
        if left := _gap_left(result, current):
            return replace(result, status=Status.DISPUTED, gap=left, waiver_note=_NOT_COVERED)
        reasons = " ".join(dict.fromkeys(waiver.reason for waiver in current))
        return replace(result, status=Status.WAIVED, gap=gap, waiver=reasons)

    if dossier.cause:
        return replace(result, status=Status.ERROR)
    is_confirmed = result.judgement and not dossier.unverified
    return replace(result, status=Status.CONFIRMED) if is_confirmed else result


def _gap_in(judgement: Judgement | None) -> Gap | None:
    if judgement is None or judgement.comparison.match:
        return None
    return Gap(judgement.comparison.discrepancy, Weakening(judgement.comparison.weakeningType))


def _gap_left(result: ClaimResult, waivers: Sequence[Waiver]) -> Gap | None:
    """The first gap that these waivers do not accept."""
    if new := not_waived(result.defects, waivers):
        return Gap.of_defect(new[0])
    # To accept an assumption is not to accept that the contract says the wrong thing.
    only_assumed = all(defect.weakening is Weakening.UNPROVED for defect in result.defects)
    accepted = any(COMPARISON in waiver.covers for waiver in waivers)
    return _gap_in(result.judgement) if only_assumed and not accepted else None


def _with_prechecks(results: Sequence[ClaimResult]) -> Iterator[ClaimResult]:
    """Adds claimcheck's two warnings about the blind readings. They decide nothing."""
    sharers: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        sharers[_postcondition(result)][result.name] = None
    for result in results:
        notes = []
        if result.judgement and result.judgement.informalization.strength == "trivial":
            notes.append("The blind reader rated this contract trivial.")
        if (said := _postcondition(result)) and len(names := sharers[said]) > 1:
            others = list(islice((f"`{n}`" for n in names if n != result.name), MOST_NAMED))
            more = len(names) - 1 - len(others)
            named = listed([*others, *([f"{more} more"] if more else [])])
            notes.append(f"The blind reader found the same postcondition in {named}.")
        yield replace(result, prechecks=tuple(notes))


def _postcondition(result: ClaimResult) -> str:
    said = result.judgement.informalization.postcondition if result.judgement else ""
    return " ".join(said.lower().split())
