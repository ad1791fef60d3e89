"""Validated replies, one for each claim, by a hash of all that the model was told about it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dafcheck.errors import InputError
from dafcheck.storage import stores
from dafcheck.storage.cache import digest

FORMAT = 1
SUBFOLDER = "claims"


@dataclass(frozen=True)
class ReplyStore:
    """Looks in the user's folder first and then in the cache, and keeps a reply in both."""

    folder: Path | None
    """The user's, to be committed and replayed. Its keys do not depend on the backend."""
    cache: stores.Store
    source: str
    """Tells apart backends that may give one model's name to different models."""

    def get(self, key: str) -> Any | None:
        recorded = self.folder and stores.Folder(self.folder / SUBFOLDER)
        if recorded and (file := recorded.file(key)).is_file():
            stored = recorded.get(key)
            if not isinstance(stored, dict) or stored.get("format") != FORMAT:
                raise InputError(f"{file}: this is not a stored reply that this dafcheck can read")
            return stored.get("reply")
        if reply := self.cache.get(digest(self.source, key)):
            self.record(key, reply)
        return reply

    def put(self, key: str, reply: object) -> None:
        self.cache.put(digest(self.source, key), reply)
        self.record(key, reply)

    def record(self, key: str, reply: object) -> None:
        """Keep it in the user's folder alone."""
        if self.folder:
            stores.Folder(self.folder / SUBFOLDER).put(key, {"format": FORMAT, "reply": reply})
