"""A mapping that spills to disk, so that memory does not grow with the size of a run."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterator, MutableMapping

from dafcheck.errors import Fault


class Spool[K: (str, int), V](MutableMapping[K, V]):
    """Ordered by when each key was last set. For one thread at a time.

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
