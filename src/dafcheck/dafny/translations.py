"""The queries that each declaration was translated into, kept under the key of its module.

To learn that a query's answer is known, the module must be translated and the query written out,
which often costs more than Z3 does. With this, a module is translated only when it has changed.
`bridge/ModuleKeys.cs` says what a key holds. No outcome is kept here: `answers.py` has those.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dafcheck.dafny.answers import Query
from dafcheck.storage.cache import Cache, digest

MOST_REMEMBERED = 50_000
"""Declarations in one worker's memory, at about 600 bytes each."""


class Obligation(NamedTuple):
    """One assertion batch, before it is put to Z3."""

    query: Query
    well_formedness: bool


type _Module = dict[str, Sequence[Obligation]]

_remembered: dict[tuple[Cache, str], _Module] = {}
"""As with answers, what was read from one store is kept apart from the rest."""


class Translations:
    """What this worker and a store know, for one way of verifying."""

    def __init__(self, stored: Cache, *terms: object) -> None:
        """`terms` is whatever the caller sets that a query depends on, such as its limits."""
        self._stored, self._terms = stored, terms
        self._modules: dict[str, _Module] = {}
        self._extended: set[str] = set()

    def recall(self, module: str, declaration: str) -> Sequence[Obligation] | None:
        """All the batches of a declaration, if they are known."""
        return self._module(module).get(declaration)

    def keep(self, module: str, declaration: str, obligations: Sequence[Obligation]) -> None:
        if self.recall(module, declaration) != obligations:
            self._module(module)[declaration] = obligations
            self._extended.add(module)

    def save(self) -> None:
        """Write what is new to the store, with one entry for each module."""
        for module in self._extended:
            self._stored.put(digest(module, *self._terms), self._modules[module])
        self._extended.clear()
        if sum(map(len, _remembered.values())) + len(_remembered) > MOST_REMEMBERED:
            _remembered.clear()

    def _module(self, module: str) -> _Module:
        if module not in self._modules:
            key = digest(module, *self._terms)
            known = self._modules[module] = _remembered.setdefault((self._stored, key), {})
            # Another worker may have added to the entry.
            for declaration, rows in (self._stored.get(key) or {}).items():
                known[declaration] = [Obligation(Query(*query), flag) for query, flag in rows]
        return self._modules[module]


def forget() -> None:
    """Empty this worker's memory of translations, for tests that need Dafny to translate."""
    _remembered.clear()
