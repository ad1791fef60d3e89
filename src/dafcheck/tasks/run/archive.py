"""A run's replies on disk, one file each, so that none is paid for twice."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from dafcheck.errors import InputError
from dafcheck.models.backend import Reply
from dafcheck.models.choice import Access
from dafcheck.storage.files import write_atomically

REPLIES_FOLDER = "replies"
"""In the folder of a run."""

_REPLY = TypeAdapter(Reply)


@dataclass(frozen=True)
class Turn:
    """Which reply of a run this is."""

    id: str
    sample: int
    attempt: int


@dataclass(frozen=True)
class Archive:
    """Every reply is kept in each folder. Unlike the cache, it says when it cannot write."""

    folders: Sequence[Path]

    def get(self, key: str) -> Reply | None:
        return next(filter(None, (_read(_path(folder, key)) for folder in self.folders)), None)

    def put(self, key: str, turn: Turn, reply: Reply) -> None:
        for path in (_path(folder, key) for folder in self.folders):
            if _read(path) != reply:
                write_atomically(path, json.dumps(asdict(turn) | asdict(reply), indent=2) + "\n")


def open_archive(run: Path, access: Access) -> Archive:
    """In the run's folder, and in that of `--replies` too unless it already holds the replies."""
    folders = [run / REPLIES_FOLDER]
    if access.replies and access.name not in ("files", "none"):
        folders.append(access.replies)
    for folder in folders:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
    return Archive(folders)


def _path(folder: Path, key: str) -> Path:
    return folder / f"{key[:32]}.answer.json"


def _read(path: Path) -> Reply | None:
    """A damaged reply is asked for again."""
    try:
        return _REPLY.validate_python(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return None
