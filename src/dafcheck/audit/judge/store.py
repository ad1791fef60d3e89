"""Validated replies, one for each claim, by a hash of all that the model was told about it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dafcheck.errors import InputError
from dafcheck.storage.cache import Cache, digest
from dafcheck.storage.files import parse_json, read_text, write_atomically

FORMAT = 1
SUBFOLDER = "claims"


@dataclass(frozen=True)
class Store:
    folder: Path | None
    """The user's, to be committed and replayed. Its keys do not depend on the backend."""
    cache: Cache
    source: str
    """Tells apart backends that may give one model's name to different models."""

    def get(self, key: str) -> Any | None:
        if self.folder and (path := self._path(self.folder, key)).is_file():
            stored = parse_json(read_text(path), str(path))
            if not isinstance(stored, dict) or stored.get("format") != FORMAT:
                raise InputError(f"{path}: this is not a stored reply that this dafcheck can read")
            return stored.get("reply")
        if reply := self.cache.get(digest(self.source, key)):
            self.record(key, reply)
        return reply

    def put(self, key: str, reply: object) -> None:
        self.cache.put(digest(self.source, key), reply)
        self.record(key, reply)

    def record(self, key: str, reply: object) -> None:
        """In the user's folder alone."""
        if self.folder:
            path = self._path(self.folder, key)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps({"format": FORMAT, "reply": reply}, indent=2) + "\n")

    @staticmethod
    def _path(folder: Path, key: str) -> Path:
        return folder / SUBFOLDER / f"{key[:32]}.json"
