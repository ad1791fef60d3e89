"""Validated replies, one for each claim and pass, with what the model had been told."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from dafcheck.audit.judge.transport import ClaimItem
from dafcheck.errors import InputError
from dafcheck.storage import stores
from dafcheck.storage.cache import digest

FORMAT = 2
SUBFOLDER = "claims"
_VERSION_LENGTH = 12


class Briefing(BaseModel):
    """What a model was told besides the claim. A reply outlives a change to it, and says so."""

    model_config = ConfigDict(frozen=True)

    prompt: str
    """A hash of the system prompt."""
    findings: tuple[str, ...]
    contract: str
    """A hash of the code and definitions. It differs only where an older release showed less."""
    reading: str
    """A hash of the blind reading."""

    @classmethod
    def of(cls, system: str, item: ClaimItem) -> "Briefing":
        return cls(
            prompt=digest(system)[:_VERSION_LENGTH],
            findings=item.fields.get("findings", ()),
            contract=digest(item.fields["code"], sorted(item.definitions))[:_VERSION_LENGTH],
            reading=digest(item.fields.get("blindReading"))[:_VERSION_LENGTH],
        )

    def changes(self, now: "Briefing") -> list[str]:
        """What differs now, each as a phrase."""
        differs = {
            "the prompt has changed": self.prompt != now.prompt,
            "the findings have changed": set(self.findings) != set(now.findings),
            "more of the contract is now shown": self.contract != now.contract,
            "the blind reading has changed": self.reading != now.reading,
        }
        return [phrase for phrase in differs if differs[phrase]]

    def lacks(self, now: "Briefing") -> bool:
        """Whether a model would now be told something about the claim that this one was not."""
        same = (self.contract, self.reading) == (now.contract, now.reading)
        return not same or not set(now.findings) <= set(self.findings)


class Stored(NamedTuple):
    reply: Any
    briefing: Briefing | None
    """None in format 1, where the key says what the model was told."""


def key_of(stage: str, model: str, domain: str | None, item: ClaimItem) -> str:
    """A reply's key. Users commit files that are named by it, so it must never change."""
    requirement, examples = item.fields.get("requirement"), item.fields.get("examples", ())
    code, definitions = item.fields["code"], sorted(item.definitions)
    refuted = [item.fields["refuted"]["counterexample"]] if "refuted" in item.fields else []
    return digest(FORMAT, stage, model, domain, requirement, examples, code, definitions, *refuted)


@dataclass(frozen=True)
class ReplyStore:
    """The user's folder and the cache. Only the folder gives a reply that is out of date."""

    folder: Path | None
    """The user's, to be committed and replayed. Its keys do not depend on the backend."""
    cache: stores.Store
    source: str
    """Tells apart backends that may give one model's name to different models."""

    def recorded(self, key: str) -> Stored | None:
        """The reply in the user's folder, in either format."""
        folder = self.folder and stores.Folder(self.folder / SUBFOLDER)
        if not folder or not (file := folder.file(key)).is_file():
            return None
        match folder.get(key):
            case {"format": 1, **rest}:
                return Stored(rest.get("reply"), None)
            case {"format": 2, "reply": reply, **rest}:
                with contextlib.suppress(ValidationError):
                    return Stored(reply, Briefing.model_validate(rest))
        raise InputError(f"{file}: this is not a stored reply that this dafcheck can read")

    def cached(self, key: str, briefing: Briefing) -> Any | None:
        return self.cache.get(self._cache_key(key, briefing))

    def put(self, key: str, briefing: Briefing, reply: object) -> None:
        self.cache.put(self._cache_key(key, briefing), reply)
        if self.folder:
            stored = {"format": FORMAT, **briefing.model_dump(), "reply": reply}
            stores.Folder(self.folder / SUBFOLDER).put(key, stored)

    def _cache_key(self, key: str, briefing: Briefing) -> str:
        return digest(self.source, key, briefing.model_dump())
