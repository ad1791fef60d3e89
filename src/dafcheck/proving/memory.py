"""How questions about a module ended, so that each file which includes it need not ask again.

What the clock or a fault decided is never stored. A worker remembers it for the rest of the run.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from dafcheck.dafny.program import Program, remembered
from dafcheck.storage.cache import digest


@dataclass
class _Run:
    name: str
    entries: dict[str, object] = field(default_factory=dict)


_last = _Run("")
_current: _Run | None = None


@contextmanager
def as_part_of(run: str) -> Iterator[None]:
    """Meanwhile, this worker shares endings with its other jobs of the run, if that has a name."""
    global _last, _current
    _current = _last = _last if run and run == _last.name else _Run(run)
    try:
        yield
    finally:
        _current = None


def is_worth_asking(program: Program) -> bool:
    """Whether anything could be recalled. A text that stands alone is seldom seen twice."""
    return program.project.includes and bool(_current or program.stored.folder)


def recall(program: Program, key: str) -> Any | None:
    """The JSON value that this run or the program's store has under a key."""
    return (_current.entries.get(key) if _current else None) or program.stored.get(key)


def keep(program: Program, key: str, value: object, *, is_repeatable: bool) -> None:
    if _current:
        _current.entries[key] = value
    if is_repeatable:
        program.stored.put(key, value)


@remembered
def hash_of_text(program: Program, file: str) -> str:
    """For a key that holds places in a file. A module's key leaves layout out."""
    return digest(program.source(file).text if file in program.files else None)
