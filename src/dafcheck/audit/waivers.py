"""Recorded reasons to accept a dispute. Each lapses when what it was about changes."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from dafcheck.audit.claims import Claim
from dafcheck.audit.finding import Finding
from dafcheck.audit.result import Dossier
from dafcheck.errors import InputError
from dafcheck.storage.cache import digest
from dafcheck.storage.files import parse_json, read_text, write_atomically
from dafcheck.text import printable

FILE_NAME = "waivers.json"
COMPARISON = "the model's comparison"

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


class _File(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: Literal[1]
    waivers: list[Waiver]


def fingerprint(result: Dossier) -> str:
    """Of the requirement, the contract and every definition that it reaches, but not the layout."""
    texts = [result.requirement]
    for contract in result.contracts:
        texts += [contract.code, *dict(contract.definitions).values()]
    return digest([text.split() for text in texts])[:32]


def is_current(waiver: Waiver, dossier: Dossier) -> bool:
    """Whether the requirement, the contract and its definitions are still what was waived."""
    return waiver.fingerprint == fingerprint(dossier)


def _label(defect: Finding) -> str:
    assumed = f" #{defect.assumed}" if defect.assumed else ""
    return f"{defect.probe}: {' '.join(defect.quote.split())}{assumed}"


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
        mark = fingerprint(result)
        claim = (result.name, result.requirement.strip())
        own = [old for old in self.named(result.name) if old.fingerprint == mark]
        waiver = Waiver(
            lemmaName=result.name,
            requirement=result.requirement,
            reason=reason,
            covers=list(map(_label, not_waived(result.defects, own))) or [COMPARISON],
            fingerprint=mark,
        )
        present = {COMPARISON, *map(_label, result.defects)}

        def is_outdated(old: Waiver) -> bool:
            if old in own:
                return present.isdisjoint(old.covers) or old.covers == waiver.covers == [COMPARISON]
            return old.fingerprint != mark and (old.lemmaName, old.requirement) == claim

        self._file.waivers = [*(old for old in self._file.waivers if not is_outdated(old)), waiver]
        text = json.dumps(self._file.model_dump(), indent=2, ensure_ascii=False)
        write_atomically(self.path, text + "\n")
        return waiver


def not_waived(defects: Sequence[Finding], waivers: Sequence[Waiver]) -> list[Finding]:
    """The defects that none of these accepts. Two that are spelled alike need a label apiece."""
    left, new = [label for waiver in waivers for label in waiver.covers], []
    for defect in defects:
        if _label(defect) in left:
            left.remove(_label(defect))
        else:
            new.append(defect)
    return new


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
