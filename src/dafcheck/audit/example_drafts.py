"""`dafcheck examples`: drafts for the claims that have no examples, less those that do not fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from dafcheck.audit.additions import add_examples
from dafcheck.audit.claims import Claim, Claims
from dafcheck.audit.dossiers import Surveys, dossiers_of, survey_of, surveys_for
from dafcheck.audit.examination import Depth
from dafcheck.audit.examples.blind import BlindClaim, Signature, signature_of
from dafcheck.audit.examples.checking import check_each
from dafcheck.audit.examples.drafting import draft_examples
from dafcheck.audit.examples.example import Example
from dafcheck.audit.examples.result import Outcome
from dafcheck.audit.followups import Job, follow_up_each
from dafcheck.audit.judge.asking import Unanswered
from dafcheck.audit.lookup import Lookup
from dafcheck.audit.result import Cause
from dafcheck.audit.settings import COMPARE_MODEL, Settings
from dafcheck.dafny.program import Program
from dafcheck.errors import Fault
from dafcheck.proving.attempt import recorded
from dafcheck.proving.prover import Prover
from dafcheck.trust.trusted import Trusted

_NO_MODEL = "there is no model to ask, and no stored reply; set a key, or choose a --backend"


@dataclass(frozen=True)
class Drafts:
    """What was drafted for one claim."""

    index: int
    """The claim's place in the claims file, from 0."""
    name: str
    examples: tuple[dict[str, Any], ...] = ()
    """As a claims file holds them, each with `"draft": true`."""
    dropped: tuple[str, ...] = ()
    """For each draft that does not fit the declaration, the reason."""
    skipped: str = ""
    """Why no model was asked about the claim, if nothing is wrong with it."""
    error: str = ""
    cause: Cause | None = None


def drafts_for(
    claims: Claims, settings: Settings, *, only: Sequence[str] = (), write: bool = True
) -> list[Drafts]:
    """The drafts for each chosen claim. With `write`, they are added to the claims' file.

    A draft that disagrees with its contract is kept, since that is what an audit should report.
    """
    chosen = claims.chosen(only)
    results = {
        index: Drafts(index, ", ".join(claim.names), skipped=_why_skipped(claim))
        for index, claim in chosen.items()
    }
    wanted = {index: chosen[index] for index in chosen if not results[index].skipped}
    for index, outcome in _Drafter(wanted, settings).outcomes().items():
        results[index] = replace(results[index], **outcome)
    new = {index: drafts.examples for index, drafts in results.items() if drafts.examples}
    if write and claims.path and new:
        add_examples(claims.path, [claim.written for claim in claims.claims], new)
    return list(results.values())


def _why_skipped(claim: Claim) -> str:
    if claim.examples:
        return "it has examples"
    if claim.written.get("examples") not in (None, []):
        return 'its "examples" field holds something else'
    if len(claim.names) != 1:
        return f"it names {'several declarations' if claim.names else 'no declaration'}"
    return ""


class _Drafter:
    """The steps of one run. A claim that fails at one of them is left out of the rest."""

    def __init__(self, claims: Mapping[int, Claim], settings: Settings) -> None:
        self._claims, self._settings = claims, replace(settings, depth=Depth.READ)
        self._surveys: Surveys = surveys_for(claims.values(), self._settings)
        self._outcomes: dict[int, dict[str, Any]] = {}

    def outcomes(self) -> dict[int, dict[str, Any]]:
        """The fields of each claim's `Drafts`."""
        drafted = self._drafted(self._in_workers(_signatures, _SIGNATURES, self._names()))
        asked = {index: (self._claims[index].names[0], drafted[index]) for index in drafted}
        for index, faults in self._in_workers(_faults, _FAULTS, asked).items():
            kept = (draft for draft, fault in zip(drafted[index], faults, strict=True) if not fault)
            self._outcomes[index] = {
                "examples": tuple(draft.to_json() for draft in dict.fromkeys(kept)),
                "dropped": tuple(filter(None, faults)),
            }
        return self._outcomes

    def _fail(self, index: int, error: str, cause: Cause) -> None:
        self._outcomes[index] = {"error": error, "cause": cause}

    def _names(self) -> dict[int, str]:
        """The name of each claim whose declaration Dafny has found."""
        names = {}
        for dossier in dossiers_of(self._claims, self._surveys, self._settings):
            if dossier.cause:
                self._fail(dossier.index, dossier.error, dossier.cause)
            elif dossier.examinations:
                names[dossier.index] = dossier.name
            else:
                self._outcomes[dossier.index] = {"skipped": "its code does not resolve alone"}
        return names

    def _drafted(self, signatures: Mapping[int, Signature]) -> dict[int, tuple[Example, ...]]:
        settings = self._settings
        if not signatures:
            return {}
        replies = draft_examples(
            [BlindClaim(self._claims[n].requirement, signatures[n]) for n in signatures],
            settings.access,
            model=settings.model or COMPARE_MODEL,
            max_tokens=settings.max_tokens,
            use_cache=settings.use_cache,
            progress=settings.progress,
        )
        drafted = {}
        for index, reply in zip(signatures, replies, strict=True):
            if reply is None:
                self._fail(index, _NO_MODEL, Cause.FAULT)
            elif isinstance(reply, Unanswered):
                self._fail(index, reply.reason, Cause.AWAITED if reply.awaited else Cause.FAULT)
            elif reply:
                drafted[index] = reply
        return drafted

    def _in_workers[T](
        self, job: Job[list[T]], result: TypeAdapter[list[T]], asked: Mapping[int, object]
    ) -> dict[int, T]:
        """The job's answer for each claim. One whose job breaks has failed."""
        located = {n: (survey_of(self._claims[n], self._surveys), asked[n]) for n in asked}
        found: dict[int, T] = {}
        for index, answer in follow_up_each(located, self._settings, result, job).items():
            if isinstance(answer, Fault):
                self._fail(index, str(answer), Cause.FAULT)
            else:
                found[index] = answer
        return found


_SIGNATURES = TypeAdapter(list[Signature])
_FAULTS = TypeAdapter(list[list[str]])


def _signatures(
    program: Program, names: Sequence[str], _trusted: Trusted
) -> tuple[list[Signature], bool]:
    lookup = Lookup(program)
    return [signature_of(program, lookup.find(name)) for name in names], True


def _faults(
    program: Program, asked: Sequence[tuple[str, Sequence[Example]]], trusted: Trusted
) -> tuple[list[list[str]], bool]:
    """For each draft, why an audit would take it as bad input, or else the empty string."""
    lookup = Lookup(program)
    wanted = [(lookup.find(name), drafts) for name, drafts in asked]
    checks, endings = Prover(program).conclude(recorded(check_each(program, wanted, trusted)))
    faults = [
        [result.message if result.outcome is Outcome.INVALID else "" for result in results]
        for results in checks
    ]
    return faults, all(ending.is_repeatable for ending in endings.values())
