"""Comparing claims with the documents that their requirements come from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dafcheck.audit.claims import Claim, Provenance
from dafcheck.audit.requirements import Requirement, on_one_line, read_requirements
from dafcheck.dafny.location import Location
from dafcheck.errors import InputError
from dafcheck.storage.files import shown_path


@dataclass(frozen=True)
class Drift:
    """That a claim's English is no longer its source's."""

    source: Provenance
    now: Requirement | None
    """What the source says now. None if it no longer has the requirement."""

    @property
    def location(self) -> Location:
        return Location(str(self.source.file), self.now.line if self.now else 1)

    @property
    def message(self) -> str:
        if self.now:
            return f"{self.location.shown} now says: {self.now.text}"
        return f"{shown_path(str(self.source.file))} no longer has it under {self.source.id}."


@dataclass
class Coverage:
    """How some claims stand to their sources. Claims are given by their places."""

    drifted: dict[int, Drift] = field(default_factory=dict)
    unreadable: dict[int, str] = field(default_factory=dict)
    """Why a claim's source could not be read."""
    uncovered: list[Claim] = field(default_factory=list)
    """A claim with no declaration for each requirement that only its source has."""


def coverage_of(claims: Sequence[Claim]) -> Coverage:
    """Compares the claims with every document that any of them names as its source."""
    coverage = Coverage()
    for file in dict.fromkeys(claim.source.file for claim in claims if claim.source):
        try:
            _compare(claims, file, read_requirements(file), coverage)
        except InputError as error:
            citing = (n for n, c in enumerate(claims) if c.source and c.source.file == file)
            coverage.unreadable |= dict.fromkeys(citing, f"its source cannot be read: {error}")
    return coverage


def _compare(
    claims: Sequence[Claim], file: Path, requirements: Sequence[Requirement], coverage: Coverage
) -> None:
    own_ids = {requirement.id for requirement in requirements if requirement.has_own_id}
    cited: dict[str, dict[int, str]] = defaultdict(dict)
    unsourced = set()
    for index, claim in enumerate(claims):
        text = on_one_line(claim.requirement)
        if claim.source and claim.source.file == file:
            cited[claim.source.id][index] = text
        elif not claim.source and claim.id in own_ids:
            cited[claim.id][index] = text
        elif not claim.source:
            unsourced.add(text)
    by_id: dict[str, dict[str, Requirement]] = defaultdict(dict)
    for requirement in requirements:
        by_id[requirement.id].setdefault(requirement.text, requirement)
    for key in dict.fromkeys([*by_id, *cited]):
        stated, claimed = by_id[key], set(cited[key].values())
        left = [stated[text] for text in stated if text not in claimed]
        # Where requirements share their section's name, the reworded ones are paired in order.
        outdated = [text for text in dict.fromkeys(cited[key].values()) if text not in stated]
        successors = dict(zip(outdated, left, strict=False))
        only = next(iter(stated.values())) if key in own_ids else None
        for index, text in cited[key].items():
            if text not in stated:
                coverage.drifted[index] = Drift(Provenance(file, key), successors.get(text, only))
        coverage.uncovered += [
            claim_for(requirement, file)
            for requirement in left[len(successors) :]
            if requirement.text not in unsourced
        ]


def claim_for(requirement: Requirement, file: Path) -> Claim:
    """A claim that has this requirement of this document, and names no declaration."""
    source = Provenance(file, requirement.id, requirement.line)
    own_id = requirement.id if requirement.has_own_id else None
    return Claim(requirement.text, None, id=own_id, source=source)
