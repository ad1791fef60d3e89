"""The proofs that are known to fail, so that each file which rests on one does not try it again.

A failure is kept with its errors, under its module's key.
"""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from dafcheck.dafny.program import Program
from dafcheck.dafny.verification import Batch
from dafcheck.proving import memory
from dafcheck.proving.ending import are_repeatable
from dafcheck.storage.cache import digest

_BATCHES = TypeAdapter(list[Batch])


class KnownFailures:
    """Those of some declarations of a program."""

    def __init__(self, program: Program, names: Sequence[str]) -> None:
        self._program = program
        modules = program.module_keys(names) if memory.is_worth_asking(program) else {}
        self._keys = {
            name: digest("failure", modules[name], name, program.index[name].kind)
            for name in names
            if modules.get(name)
        }

    def recall(self) -> dict[str, list[Batch]]:
        """The failed batches of each that is known to fail, with errors that are still in place."""
        found = {}
        for name, key in self._keys.items():
            match memory.recall(self._program, key):
                case [texts, rows]:
                    batches = _BATCHES.validate_python(rows)
                    if texts == self._texts(batches):
                        found[name] = [replace(batch, recalled=True) for batch in batches]
        return found

    def keep(self, name: str, batches: list[Batch]) -> None:
        """`batches` is all of a declaration's that failed."""
        if key := self._keys.get(name):
            entry = [self._texts(batches), _BATCHES.dump_python(batches, mode="json")]
            memory.keep(self._program, key, entry, is_repeatable=are_repeatable(batches))

    def _texts(self, batches: list[Batch]) -> str:
        """A hash of the files that the errors point into."""
        errors = [error for batch in batches for error in batch.errors]
        files = {place.location.file for error in errors for place in (error, *error.related)}
        return digest([memory.hash_of_text(self._program, file) for file in sorted(files)])
