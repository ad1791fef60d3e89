"""Values kept by key. The stores share one protocol, and differ in how long a value lasts.

A `Spool` lasts for one run, and a `Journal` until a run's output is whole. A `Folder` is the user's
to keep. The `Cache`, in `cache.py`, may lose anything at any time.
"""

import contextlib
import fcntl
import json
import pickle
import sqlite3
import weakref
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from dafcheck.errors import Fault, InputError
from dafcheck.storage.cache import digest
from dafcheck.storage.files import make_folder, parse_json, read_text, write_atomically, writing


class Store(Protocol):
    """JSON values under keys that `digest` made."""

    def get(self, key: str, /) -> Any | None:
        """The value, or None if there is none."""

    def put(self, key: str, value: Any, /) -> None: ...


@dataclass(frozen=True)
class Folder:
    """One readable file for each value, to be committed and replayed. Damage is an `InputError`."""

    path: Path
    suffix: str = ".json"

    def file(self, key: str) -> Path:
        return self.path / f"{key[:32]}{self.suffix}"

    def get(self, key: str) -> Any | None:
        file = self.file(key)
        return parse_json(read_text(file), str(file)) if file.is_file() else None

    def put(self, key: str, value: object) -> None:
        make_folder(self.path)
        write_atomically(self.file(key), json.dumps(value, indent=2) + "\n")


class Spool[K: (str, int), V](MutableMapping[K, V]):
    """A mapping that spills to disk, so that memory does not grow with the size of a run.

    It is ordered by when each key was last set, and is for one thread at a time.
    SQLite keeps a nameless database in memory while it is small, and unlinks its file as soon as
    it has made one, so even `kill -9` leaves nothing behind.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._execute("PRAGMA journal_mode = OFF")
        self._execute("CREATE TABLE spool (key TEXT UNIQUE, value BLOB)")

    def __getitem__(self, key: K) -> V:
        found = self._execute("SELECT value FROM spool WHERE key = ?", ascii(key)).fetchone()
        if found is None:
            raise KeyError(key)
        value: V = pickle.loads(found[0])[1]
        return value

    def __setitem__(self, key: K, value: V) -> None:
        self._execute("REPLACE INTO spool VALUES (?, ?)", ascii(key), pickle.dumps((key, value)))

    put = __setitem__

    def __delitem__(self, key: K) -> None:
        if not self._execute("DELETE FROM spool WHERE key = ?", ascii(key)).rowcount:
            raise KeyError(key)

    def __iter__(self) -> Iterator[K]:
        for (pair,) in self._execute("SELECT value FROM spool ORDER BY rowid"):
            yield pickle.loads(pair)[0]

    def __len__(self) -> int:
        return int(self._execute("SELECT count(*) FROM spool").fetchone()[0])

    def _execute(self, statement: str, *values: str | bytes) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise Fault(f"cannot use the temporary folder: {error}. TMPDIR moves it") from None


class Journal:
    """Finished work, kept beside an output until that output is whole.

    Unlike the cache, it cannot be switched off, and says if the disk is full. It is locked while
    it is open, so that two runs never write one output.
    """

    def __init__(self, output: Path) -> None:
        self._path = output.with_name(f".{output.name}.journal")
        self._values: Spool[str, Any] = Spool()
        self._file = self._path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise InputError(f"{output}: another run is writing this") from None
        except OSError:
            pass  # Some network file systems have no locks.
        self._load()

    def get(self, key: str) -> Any | None:
        return self._values.get(key)

    def put(self, key: str, value: object) -> None:
        if key not in self._values:
            with writing(self._path):
                self._file.write(json.dumps([key, value, digest(key, value)]).encode() + b"\n")
                self._file.flush()
            self._values[key] = value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._values:
            self.discard()
        with contextlib.suppress(OSError):  # `put` has said that the disk is full.
            self._file.close()

    def discard(self) -> None:
        """For when the output holds all that this does."""
        self._path.unlink(missing_ok=True)

    def _load(self) -> None:
        self._file.seek(0)
        line = b"\n"
        for line in self._file:
            with contextlib.suppress(ValueError, TypeError):
                key, value, seal = json.loads(line)
                if seal == digest(key, value):
                    self._values[key] = value
        if not line.endswith(b"\n"):
            self._file.write(b"\n")  # A torn line must not take the next one with it.
