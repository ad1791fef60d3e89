"""Finished work, kept beside an output until that output is whole."""

import contextlib
import fcntl
import json
from pathlib import Path
from typing import Any, Self

from dafcheck.errors import InputError
from dafcheck.storage.cache import digest
from dafcheck.storage.files import writing
from dafcheck.tasks.records import json_line
from dafcheck.tasks.spool import Spool


class Journal:
    """JSON values by key. Unlike the cache, it cannot be switched off, and says if it is full.

    It is locked while it is open, so that two runs never write one output.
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
                self._file.write(json_line([key, value, digest(key, value)]).encode())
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
