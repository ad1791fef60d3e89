"""Finding the declaration that a claim names."""

import difflib
from collections import defaultdict

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, Declaration
from dafcheck.dafny.program import Entry, Program
from dafcheck.errors import InputError
from dafcheck.text import listed

MOST_CANDIDATES = 12


class Lookup:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._callables = [entry for entry in program.index.values() if entry.kind in CALLABLES]
        self._by_suffix: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._callables:
            parts = _spelling(entry).split(".")
            for start in range(len(parts)):
                self._by_suffix[".".join(parts[start:])].append(entry)

    def find(self, name: str) -> Declaration:
        """One in the claim's own file comes before one that is included; then a whole name wins."""
        matches = self._by_suffix.get(name) or self._by_suffix.get(f"{name}.constructor", [])
        matches = list(filter(self._is_own, matches)) or matches
        matches = [entry for entry in matches if _spelling(entry) == name] or matches
        if len(matches) == 1:
            return self._program[matches[0].name]
        if matches:
            raise InputError(f"`{name}` is ambiguous; write one of {_listed(matches)}")
        raise InputError(f"there is no lemma, method or function `{name}`{self._suggestion(name)}")

    def contracts(self) -> list[Declaration]:
        """What the file declares that promises something, in source order."""
        own = (self._program[entry.name] for entry in self._callables if self._is_own(entry))
        stated = (found for found in own if not found.inherited and _has_contract(found))
        return sorted(stated, key=lambda declaration: declaration.name_token)

    def shortest_name(self, declaration: Declaration) -> str:
        """The least that a claim needs to write for it."""
        whole = declaration.name.partition("#")[0]
        parts = whole.split(".")
        last = len(parts) - (2 if parts[-1] == "constructor" else 1)
        suffixes = (".".join(parts[start:]) for start in range(last, -1, -1))
        return next((name for name in suffixes if len(self._by_suffix[name]) == 1), whole)

    def _is_own(self, entry: Entry) -> bool:
        return entry.file == self._program.project.root

    def _suggestion(self, name: str) -> str:
        close = difflib.get_close_matches(name[:200], self._by_suffix, n=3)
        near = list(dict.fromkeys(entry for suffix in close for entry in self._by_suffix[suffix]))
        if near:
            return f"; did you mean {listed(map(_quoted, near[:MOST_CANDIDATES]), 'or')}?"
        own = list(filter(self._is_own, self._callables)) or self._callables
        return f"; the file has {_listed(own)}" if own else "; the file has none"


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
