"""Putting attempts to Dafny, many at once, in a copy of the program that is never written out."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import original_of
from dafcheck.proving.attempt import Attempt, Inquiry
from dafcheck.proving.ending import Ending
from dafcheck.proving.trial import Edits, endings_recalled, try_edited
from dafcheck.storage.cache import digest
from dafcheck.workers.faults import Crash

SECONDS = 3
"""Z3's time for one batch. A probe's resource limit is reached in well under one."""

_PREFIX = "DafcheckProbe"

logger = logging.getLogger(__name__)


class Prover:
    """Finds how attempts end in one program. Z3's answers go to the program's store."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._endings: dict[Attempt, Ending] = {}

    def conclude[T](self, inquiry: Inquiry[T]) -> T:
        """Run an inquiry through all its rounds."""
        try:
            asked = next(inquiry)
            while True:
                self._settle(asked)
                asked = inquiry.send(self._endings)
        except StopIteration as finished:
            result: T = finished.value
            return result

    def _settle(self, asked: Iterable[Attempt]) -> None:
        placed = {one: self._beside_original(one) for one in asked if one not in self._endings}
        names = {attempt: _name(placed[attempt]) for attempt in placed}
        # Attempts that are written alike have one name, and one of them is tried for all.
        tried = {name: placed[attempt] for attempt, name in names.items()}
        endings = endings_recalled(self._program, tried.values(), self._key, self._try)
        self._endings |= {attempt: endings[tried[name]] for attempt, name in names.items()}

    def _beside_original(self, attempt: Attempt) -> Attempt:
        """Nothing can be written in the copy of a module that an abstract import makes."""
        if not attempt.beside.imported:
            return attempt
        beside = original_of(self._program, attempt.beside)
        return replace(attempt, draft=replace(attempt.draft, beside=beside))

    def _key(self, attempt: Attempt) -> str | None:
        module = self._program.key_around(attempt.beside.name, with_proofs=False)
        text = attempt.draft.written(_PREFIX)
        return module and digest("attempt", module, attempt.beside.name, text, attempt.resources)

    def _try(self, attempts: Sequence[Attempt]) -> dict[Attempt, Ending]:
        """One attempt that Dafny cannot read stops them all, so it is found and left out."""
        endings = dict.fromkeys(attempts, Ending.UNRESOLVED)
        anchors = {attempt: node for attempt in attempts if (node := self._anchor(attempt.beside))}
        while anchors:
            edits, names, lines = _place(anchors)
            try:
                trial = try_edited(
                    self._program, edits, names, resources=0, seconds=SECONDS, as_probe=True
                )
            except Crash:
                return endings | self._halve(list(anchors), Ending.CRASHED)
            if not (errors := trial.verification.early_errors):
                # An attempt that has no batch was not checked, and must not count as proved.
                return endings | {names[name]: trial.ending_of(name) for name in trial.batches}
            guilty = {lines[error.location]: error for error in errors if error.location in lines}
            if not guilty:
                return endings | self._halve(list(anchors), Ending.UNRESOLVED)
            for attempt, error in guilty.items():
                logger.debug("unresolved probe: %s\n%s", error.message, attempt.evidence)
                del anchors[attempt]
        return endings

    def _halve(self, attempts: list[Attempt], if_alone: Ending) -> dict[Attempt, Ending]:
        """Try each half apart, to find the attempt that stopped them all."""
        if middle := len(attempts) // 2:
            return self._try(attempts[:middle]) | self._try(attempts[middle:])
        return dict.fromkeys(attempts, if_alone)

    def _anchor(self, beside: Declaration) -> Node | None:
        """The node after which to write an attempt, if there is one that can be edited.

        What a module inherits is written elsewhere, so one of the module's own stands in.
        """
        if not beside.inherited:
            return None if beside.library else beside.node
        scope = beside.name.rpartition(".")[0]
        siblings = (self._program[name] for name in self._callables_by_scope.get(scope, ()))
        return next((sibling.node for sibling in siblings if not sibling.inherited), None)

    @cached_property
    def _callables_by_scope(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for entry in self._program.index.values():
            if entry.kind in CALLABLES:
                found[entry.name.rpartition(".")[0]].append(entry.name)
        return found


def _name(attempt: Attempt) -> str:
    """A name that does not depend on the rest of the round, so that its query does not either."""
    text = attempt.draft.written(_PREFIX)
    return _PREFIX + digest(attempt.beside.name, text, attempt.resources)[:16]


def _place(
    anchors: Mapping[Attempt, Node],
) -> tuple[Edits, dict[str, Attempt], dict[Location, Attempt]]:
    """Edits that put each attempt after its anchor, and the attempts by name and by line."""
    edits: dict[Source, list[Edit]] = defaultdict(list)
    names: dict[str, Attempt] = {}
    lines: dict[Location, Attempt] = {}
    lines_added: Counter[Source] = Counter()
    for attempt, anchor in sorted(anchors.items(), key=lambda item: item[1].last):
        source, draft, name = anchor.source, attempt.draft, _name(attempt)
        limit = f'{{:resource_limit "{attempt.resources}"}}'
        text = replace(draft, attributes=(*draft.attributes, limit)).written(name)
        edits[source].append(anchor.followed(f"\n{text}\n"))
        names[draft.name_in_full(name)] = attempt
        first, height = source.lines[anchor.last] + lines_added[source] + 1, text.count("\n") + 1
        lines |= {Location(source.name, first + offset): attempt for offset in range(height)}
        lines_added[source] += height + 1
    return edits, names, lines
