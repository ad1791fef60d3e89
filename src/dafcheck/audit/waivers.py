"""Recorded reasons to accept a dispute. Each lapses when what it was about changes."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from dafcheck.audit import released
from dafcheck.audit.assumed import HASH_LENGTH, Assumed
from dafcheck.audit.claims import Claim
from dafcheck.audit.finding import Finding
from dafcheck.audit.judge.question import question_of
from dafcheck.audit.result import Dossier
from dafcheck.errors import InputError
from dafcheck.storage.cache import digest
from dafcheck.storage.files import parse_json, read_text, write_atomically
from dafcheck.text import printable

FILE_NAME = "waivers.json"
COMPARISON = "the model's comparison"

_HASHES = re.compile(rf"(?: #[0-9a-f]{{{HASH_LENGTH}}})+$")

logger = logging.getLogger(__name__)


class Waiver(BaseModel):
    """Users commit these, so `fingerprint` and `_label` must give the same in every release."""

    model_config = ConfigDict(strict=True, frozen=True, extra="allow", str_strip_whitespace=True)

    lemmaName: str
    requirement: str
    reason: str
    covers: list[str]
    """Each defect that is accepted, or `COMPARISON`. Whatever else turns up is still a finding."""
    fingerprint: str
    format: Literal[1, 2] = 1
    """How `covers` and `fingerprint` were made. `released.py` knows format 1."""


class _File(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: Literal[1, 2]
    waivers: list[Waiver]


def fingerprint(dossier: Dossier) -> str:
    """A hash of the requirement, its examples, and the tokens of its contracts and definitions."""
    meanings = [contract.meaning or contract.code for contract in dossier.contracts]
    return digest(dossier.requirement.split(), question_of(dossier).examples, meanings)[:32]


def is_current(waiver: Waiver, dossier: Dossier) -> bool:
    """Whether the requirement, the contract and its definitions are still what was waived."""
    if waiver.format == 1:
        then = released.waiver_fingerprint(dossier.requirement, dossier.contracts)
        return waiver.fingerprint == then
    return waiver.fingerprint == fingerprint(dossier)


def _label(defect: Finding) -> str:
    """An entry of `covers`. Its probe and its hashes count, and the line is there for people."""
    hashes = "".join(f" #{assumed}" for assumed in Assumed.of(defect).hashes)
    return f"{defect.probe}: {' '.join(defect.quote.split())}{hashes}"


class Waivers:
    """The waivers in the file beside one claims file."""

    def __init__(self, claims: Path | None) -> None:
        self.path = claims.with_name(FILE_NAME) if claims else None
        self._file = _read(self.path) if self.path else _File(format=1, waivers=[])
        self._by_name: dict[str, list[Waiver]] = {}
        for waiver in self._file.waivers:
            self._by_name.setdefault(waiver.lemmaName, []).append(waiver)

    def named(self, name: str) -> list[Waiver]:
        """The waivers for claims of this name, whether or not they have lapsed."""
        return self._by_name.get(name, [])

    def warn_of_unused(self, claims: Sequence[Claim]) -> None:
        """Log each name that has a waiver and no claim, as after a renaming."""
        claimed = {", ".join(claim.names) for claim in claims}
        for name in (name for name in self._by_name if name not in claimed):
            said = f"{self.path}: the waiver for `{name}` is unused: no claim has that name."
            logger.warning("%s", printable(said))

    def add(self, result: Dossier, reason: str) -> Waiver:
        """For its defects that are not yet waived; if there are none, for a model's dispute."""
        assert self.path
        own = [old for old in self.named(result.name) if is_current(old, result)]
        waiver = Waiver(
            lemmaName=result.name,
            requirement=result.requirement,
            reason=reason,
            covers=list(map(_label, not_waived(result.defects, own))) or [COMPARISON],
            fingerprint=fingerprint(result),
            format=2,
        )

        def is_outdated(old: Waiver) -> bool:
            if old not in own:
                return (old.lemmaName, old.requirement) == (result.name, result.requirement.strip())
            if COMPARISON in old.covers:
                return old.covers == waiver.covers
            others = [other for other in (*own, waiver) if other is not old]
            covers_nothing = not_waived(result.defects, [old]) == result.defects
            return covers_nothing and not not_waived(result.defects, others)

        self._file.format = 2
        self._file.waivers = [*(old for old in self._file.waivers if not is_outdated(old)), waiver]
        text = json.dumps(self._file.model_dump(exclude_unset=True), indent=2, ensure_ascii=False)
        write_atomically(self.path, text + "\n")
        return waiver


def not_waived(defects: Sequence[Finding], waivers: Sequence[Waiver]) -> list[Finding]:
    """The defects that none of these current waivers accepts."""
    old = [label for waiver in waivers if waiver.format == 1 for label in waiver.covers]
    new = [label for waiver in waivers if waiver.format == 2 for label in waiver.covers]
    accepted = {mark for label in new for end in _HASHES.findall(label) for mark in end.split(" #")}
    # Any other defect follows from the contract and its definitions, which have not changed.
    probes = [label.partition(": ")[0] for label in new if not _HASHES.search(label)]
    left = []
    for defect in defects:
        assumed = Assumed.of(defect)
        matches = (label for label in old if released.is_label_of(label, defect, assumed.released))
        if label := next(matches, None):
            old.remove(label)
        elif not assumed.hashes and defect.probe in probes:
            probes.remove(defect.probe)
        elif not assumed.hashes or not accepted.issuperset(assumed.hashes):
            left.append(defect)
    return left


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
