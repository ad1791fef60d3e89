"""Finding the declaration that a claim names."""

import bisect
import difflib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, Declaration
from dafcheck.dafny.program import Entry, Program
from dafcheck.dafny.uses import original_of
from dafcheck.errors import InputError
from dafcheck.text import listed

MOST_CANDIDATES = 12
NEIGHBOURS = 25
"""On each side of an unknown name, the names that are compared with it to make a suggestion."""


class _Names:
    """Some lemmas, methods and functions, by each way in which a claim may name them."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self.by_suffix: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            parts = _spelling(entry).split(".")
            for start in range(len(parts)):
                self.by_suffix[".".join(parts[start:])].append(entry)

    @cached_property
    def by_file(self) -> dict[str, "_Names"]:
        entries = defaultdict(list)
        for entry in self.entries:
            entries[entry.file].append(entry)
        return {file: _Names(entries[file]) for file in entries}

    @cached_property
    def listing(self) -> str:
        return _listed(self.entries) or "none"

    def near(self, name: str) -> Iterator[str]:
        """A slip spares the beginning of a name or its end, so its neighbours in both orders."""
        for step, ordered in self._orders.items():
            at = bisect.bisect(ordered, name[::step])
            yield from (near[::step] for near in ordered[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS])

    @cached_property
    def _orders(self) -> dict[int, list[str]]:
        return {step: sorted(suffix[::step] for suffix in self.by_suffix) for step in (1, -1)}


_known: WeakKeyDictionary[Program, _Names] = WeakKeyDictionary()
"""Each file of a project has a lookup, and they share one table."""


class Lookup:
    def __init__(self, program: Program, file: str | None = None) -> None:
        """`file` is the claims' own, which is the program's root unless it is given."""
        if program not in _known:
            _known[program] = _Names(e for e in program.index.values() if e.kind in CALLABLES)
        self._program = program
        self._all = _known[program]
        self._own = self._all.by_file.get(file or program.project.root) or _Names(())

    def find(self, name: str) -> Declaration:
        """One in the claim's own file comes before one that is included; then a whole name wins."""
        suffix = name if name in self._all.by_suffix else f"{name}.constructor"
        matches = self._own.by_suffix.get(suffix) or self._all.by_suffix.get(suffix, [])
        matches = [entry for entry in matches if _spelling(entry) == name] or matches
        if len(matches) == 1:
            return original_of(self._program, self._program[matches[0].name])
        if matches:
            raise InputError(f"`{name}` is ambiguous; write one of {_listed(matches)}")
        raise InputError(f"there is no lemma, method or function `{name}`{self._suggestion(name)}")

    def contracts(self) -> list[Declaration]:
        """What the file declares that promises something, in source order."""
        own = (self._program[entry.name] for entry in self._own.entries)
        written = (found for found in own if not (found.inherited or found.imported))
        stated = filter(_has_contract, written)
        return sorted(stated, key=lambda declaration: declaration.name_token)

    def shortest_name(self, declaration: Declaration) -> str:
        """The least that a claim needs to write for it."""
        whole = declaration.name.partition("#")[0]
        parts = whole.split(".")
        last = len(parts) - (2 if parts[-1] == "constructor" else 1)
        suffixes = (".".join(parts[start:]) for start in range(last, -1, -1))
        by_suffix = self._all.by_suffix
        return next((name for name in suffixes if len(by_suffix.get(name, ())) == 1), whole)

    def _suggestion(self, name: str) -> str:
        close = difflib.get_close_matches(name[:200], dict.fromkeys(self._all.near(name)), n=3)
        entries = (entry for one in close for entry in self._all.by_suffix[one][:MOST_CANDIDATES])
        if near := list(dict.fromkeys(entries))[:MOST_CANDIDATES]:
            return f"; did you mean {listed(map(_quoted, near), 'or')}?"
        return f"; the file has {(self._own if self._own.entries else self._all).listing}"


def _has_contract(declaration: Declaration) -> bool:
    premised = declaration.kind not in FUNCTIONS and declaration.requires
    return bool(declaration.ensures or premised)


def _spelling(entry: Entry) -> str:
    """Without the mark that tells a function from a type of the same name."""
    return entry.name.partition("#")[0]


def _quoted(entry: Entry) -> str:
    return f"`{_spelling(entry)}`"


def _listed(entries: list[Entry]) -> str:
    names = sorted(map(_quoted, entries))
    more = f" and {len(names) - MOST_CANDIDATES} more" if len(names) > MOST_CANDIDATES else ""
    return ", ".join(names[:MOST_CANDIDATES]) + more
