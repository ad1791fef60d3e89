"""Results stored by content. The cache only saves time: whatever goes wrong in it is a miss."""

import contextlib
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from dafcheck.storage.files import write_atomically


def cache_folder() -> Path:
    moved = os.environ.get("DAFCHECK_CACHE")
    return (
        Path(moved).expanduser().absolute() if moved else platformdirs.user_cache_path("dafcheck")
    )


def digest(*parts: object) -> str:
    """A hash of JSON values that is the same in every process."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Cache:
    """JSON values under `digest` keys, one file each, so that runs can share a folder."""

    folder: Path | None
    """None stores nothing and finds nothing."""

    @classmethod
    def named(cls, name: str, *, enabled: bool = True) -> "Cache":
        return cls(cache_folder() / name if enabled else None)

    def get(self, key: str) -> Any | None:
        if self.folder is None:
            return None
        try:
            seal, value = json.loads((self.folder / key[:2] / key[2:]).read_bytes())
        except (OSError, ValueError, TypeError, RecursionError):
            return None
        # Damage can leave valid JSON behind, and a flipped verdict must not be believed.
        return value if seal == digest(key, value) else None

    def put(self, key: str, value: object) -> None:
        if self.folder is None:
            return
        with contextlib.suppress(OSError):
            (self.folder / key[:2]).mkdir(parents=True, exist_ok=True)
            write_atomically(
                self.folder / key[:2] / key[2:], json.dumps([digest(key, value), value])
            )


NO_CACHE = Cache(None)


def stored_proofs(*, enabled: bool = True) -> Cache:
    """The one store of Z3's answers, which the audit, the guard and the scorer share."""
    return Cache.named("proofs", enabled=enabled)
