"""Recorded reasons to accept a dispute. Each lapses when what it was about changes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from dafcheck.audit.claims import Claim
from dafcheck.audit.finding import Finding, Weakening
from dafcheck.audit.result import ClaimResult, Status
from dafcheck.audit.verdicts import by_the_model
from dafcheck.errors import InputError
from dafcheck.storage.cache import digest
from dafcheck.storage.files import parse_json, read_text, write_atomically

FILE_NAME = "waivers.json"
COMPARISON = "the model's comparison"


class Waiver(BaseModel):
    """Users commit these, so `fingerprint` and `_label` must give the same in every release."""

    model_config = ConfigDict(strict=True, frozen=True, extra="allow", str_strip_whitespace=True)

    lemmaName: str
    requirement: str
    reason: str
    covers: list[str]
    """Each defect that is accepted, or `COMPARISON`. Whatever else turns up is still a finding."""
    fingerprint: str


class _File(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: Literal[1]
    waivers: list[Waiver]


def fingerprint(result: ClaimResult) -> str:
    """Of the requirement, the contract and every definition that it reaches, but not the layout."""
    texts = (
        text for each in result.contracts for text in (each.code, *dict(each.definitions).values())
    )
    return digest([text.split() for text in (result.requirement, *texts)])[:32]


def _label(defect: Finding) -> str:
    assumed = f" #{defect.assumed}" if defect.assumed else ""
    return f"{defect.probe}: {' '.join(defect.quote.split())}{assumed}"


class Waivers:
    """Those beside one claims file."""

    def __init__(self, claims: Path | None) -> None:
        self.path = claims.with_name(FILE_NAME) if claims else None
        self._file = _read(self.path) if self.path else _File(format=1, waivers=[])
        self._by_name: dict[str, list[Waiver]] = {}
        for waiver in self._file.waivers:
            self._by_name.setdefault(waiver.lemmaName, []).append(waiver)

    def orphans(self, claims: Sequence[Claim]) -> list[str]:
        """The names that have a waiver and no claim, as after a renaming."""
        claimed = {", ".join(each.names) for each in claims}
        return [name for name in self._by_name if name not in claimed]

    def applied(self, result: ClaimResult) -> ClaimResult:
        named = self._by_name.get(result.name, [])
        if result.status is not Status.DISPUTED or not named:
            return result
        current = [each for each in named if each.fingerprint == fingerprint(result)]
        if not current:
            note = "Its waiver has lapsed: the requirement, the contract or a definition changed."
            return replace(result, notes=(*result.notes, note))
        covered = [label for each in current for label in each.covers]
        if new := _uncovered(result.defects, covered):
            result = replace(result, discrepancy=new[0].message, weakening=new[0].weakening)
        elif _is_separately_disputed(result) and COMPARISON not in covered:
            result = by_the_model(result)
        else:
            reason = " ".join(dict.fromkeys(each.reason for each in current))
            return replace(result, status=Status.WAIVED, waiver=reason)
        note = "Its waiver does not cover this, which is new or has changed since."
        return replace(result, notes=(*result.notes, note))

    def add(self, result: ClaimResult, reason: str) -> Waiver:
        """For its defects that are not yet waived; if there are none, for a model's dispute."""
        assert self.path
        mark = fingerprint(result)
        claim = (result.name, result.requirement.strip())
        kept = [
            each
            for each in self._file.waivers
            if each.fingerprint == mark or (each.lemmaName, each.requirement) != claim
        ]
        own = [each for each in kept if (each.lemmaName, each.fingerprint) == (result.name, mark)]
        new = _uncovered(result.defects, [label for each in own for label in each.covers])
        present = {COMPARISON, *map(_label, result.defects)}
        kept = [each for each in kept if each not in own or present & set(each.covers)]
        waiver = Waiver(
            lemmaName=result.name,
            requirement=result.requirement,
            reason=reason,
            covers=list(map(_label, new)) or [COMPARISON],
            fingerprint=mark,
        )
        kept = [
            each
            for each in kept
            if not (each in own and each.covers == waiver.covers == [COMPARISON])
        ]
        self._file.waivers = [*kept, waiver]
        text = json.dumps(self._file.model_dump(), indent=2, ensure_ascii=False)
        write_atomically(self.path, text + "\n")
        return waiver


def _uncovered(defects: Sequence[Finding], covered: Sequence[str]) -> list[Finding]:
    """A second `assume` that is spelled like the first is not waived with it."""
    left, new = list(covered), []
    for defect in defects:
        if _label(defect) in left:
            left.remove(_label(defect))
        else:
            new.append(defect)
    return new


def _is_separately_disputed(result: ClaimResult) -> bool:
    """To accept an assumption is not to accept that the contract says the wrong thing."""
    only_assumed = all(each.weakening is Weakening.UNPROVED for each in result.defects)
    return only_assumed and result.judgement is not None and not result.judgement.comparison.match


def _read(path: Path) -> _File:
    text = read_text(path) if path.exists() else ""
    if not text.strip():
        return _File(format=1, waivers=[])
    try:
        return _File.model_validate(parse_json(text, str(path)))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise InputError(f"{path}: at {place}: {first['msg']}") from None
