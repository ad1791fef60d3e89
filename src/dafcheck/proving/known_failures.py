"""The proofs that are known to fail, so that each file which rests on one does not try it again.

A failure is kept with its errors, under its module's key. One that the clock or a fault decided
is never stored, and a worker remembers it only for the rest of the run.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from dafcheck.dafny.answers import Query
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.verification import Batch
from dafcheck.storage.cache import digest

_BATCHES = TypeAdapter(list[Batch])


@dataclass
class _Run:
    name: str
    entries: dict[str, object] = field(default_factory=dict)
    timed_out: set[Query] = field(default_factory=set)


_last = _Run("")
_current: _Run | None = None


@contextmanager
def as_part_of(run: str) -> Iterator[None]:
    """Meanwhile, this worker shares failures with its other jobs of the run, if that has a name."""
    global _last, _current
    _current = _last = _last if run and run == _last.name else _Run(run)
    try:
        yield
    finally:
        _current = None


def timed_out_in_run() -> set[Query] | None:
    """The queries of trials that have timed out in this worker, if its job is part of a run."""
    return _current.timed_out if _current else None


class KnownFailures:
    """Those of some declarations of a program."""

    def __init__(self, program: Program, names: Sequence[str]) -> None:
        self._program = program
        self._of_run = _current.entries if _current else {}
        modules = program.module_keys(names) if program.project.includes else {}
        self._keys = {
            name: digest("failure", modules[name], name, program.index[name].kind)
            for name in names
            if modules.get(name)
        }

    def recall(self) -> dict[str, list[Batch]]:
        """The failed batches of each that is known to fail, with errors that are still in place."""
        found = {}
        for name, key in self._keys.items():
            match self._of_run.get(key) or self._program.stored.get(key):
                case [texts, rows]:
                    batches = _BATCHES.validate_python(rows)
                    if texts == self._texts(batches):
                        found[name] = [replace(batch, recalled=True) for batch in batches]
        return found

    def keep(self, name: str, batches: list[Batch]) -> None:
        """`batches` is all of a declaration's that failed."""
        if key := self._keys.get(name):
            entry = [self._texts(batches), _BATCHES.dump_python(batches, mode="json")]
            self._of_run[key] = entry
            if all(batch.outcome.is_repeatable for batch in batches):
                self._program.stored.put(key, entry)

    def _texts(self, batches: list[Batch]) -> str:
        """A hash of the files that the errors point into. A module's key leaves layout out."""
        errors = [error for batch in batches for error in batch.errors]
        files = {place.location.file for error in errors for place in (error, *error.related)}
        return digest([_hash_of_text(self._program, file) for file in sorted(files)])


@remembered
def _hash_of_text(program: Program, file: str) -> str:
    return digest(program.source(file).text if file in program.files else None)
