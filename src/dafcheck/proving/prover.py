"""Putting attempts to Dafny, many at once, in a copy of the program that is never written out."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.source import Source
from dafcheck.dafny.verification import Outcome
from dafcheck.proving.attempt import Attempt, Inquiry
from dafcheck.proving.content import Content
from dafcheck.proving.excerpt import excerpt
from dafcheck.proving.tally import Ending
from dafcheck.storage.cache import Cache, digest
from dafcheck.workers.faults import Crash

SECONDS = 3
"""Z3's time for one batch. A probe's resource limit is reached in well under one."""

_PREFIX = "DafcheckProbe"

type _Lines = dict[tuple[str, int], Attempt]

logger = logging.getLogger(__name__)


class Prover:
    def __init__(self, program: Program, content: Content, cache: Cache) -> None:
        self._program = program
        self._content = content
        self._cache = cache
        self.endings: dict[Attempt, Ending] = {}

    def conclude[T](self, inquiry: Inquiry[T]) -> T:
        """Run an inquiry through all its rounds."""
        try:
            asked = list(next(inquiry))
            while True:
                self._settle(asked)
                proved = frozenset(a for a in asked if self.endings[a] is Ending.PROVED)
                asked = list(inquiry.send(proved))
        except StopIteration as finished:
            result: T = finished.value
            return result

    def _settle(self, asked: Iterable[Attempt]) -> None:
        keys = {each: self._key(each) for each in asked if each not in self.endings}
        stored = {each: ending for each in keys if (ending := self._cache.get(keys[each]))}
        fresh = self._try([each for each in keys if each not in stored])
        self.endings |= {each: Ending(ending) for each, ending in stored.items()} | fresh
        for each, ending in fresh.items():
            self._cache.put(keys[each], ending)

    def _key(self, attempt: Attempt) -> str:
        content = self._content.of(attempt.beside.name, *attempt.needs)
        return digest("attempt", content, attempt.draft.written(_PREFIX), attempt.resources)

    def _try(self, attempts: Sequence[Attempt]) -> dict[Attempt, Ending]:
        """One attempt that Dafny cannot read stops them all, so it is found and left out."""
        endings = dict.fromkeys(attempts, Ending.UNRESOLVED)
        anchors = {each: anchor for each in attempts if (anchor := self._anchor(each.beside))}
        while anchors:
            project, names, lines = _place(excerpt(self._program), anchors)
            try:
                program = Program(project)
                # After a parse error, the later ones may be anywhere.
                errors = program.errors[:1] or (() if program.resolve() else program.errors)
                if not errors:
                    return endings | _verify(program, names)
            except Crash:
                errors = ()
            places = {(error.location.file, error.location.line): error for error in errors}
            guilty = {lines[place]: error for place, error in places.items() if place in lines}
            if not guilty:
                return endings | self._halve(list(anchors))
            for each, error in guilty.items():
                logger.debug("unresolved probe: %s\n%s", error.message, each.evidence)
                del anchors[each]
        return endings

    def _halve(self, attempts: list[Attempt]) -> dict[Attempt, Ending]:
        middle = len(attempts) // 2
        return self._try(attempts[:middle]) | self._try(attempts[middle:]) if middle else {}

    def _anchor(self, beside: Declaration) -> Declaration | None:
        """What a module inherits is written elsewhere, so one of the module's own stands in."""
        if not beside.inherited:
            return None if beside.library else beside
        scope = beside.name.rpartition(".")[0]
        siblings = (
            self._program[entry.name]
            for entry in self._program.index.values()
            if entry.name.rpartition(".")[0] == scope and entry.kind in CALLABLES
        )
        return next((each for each in siblings if not each.inherited), None)


def _place(
    project: Project, anchors: Mapping[Attempt, Declaration]
) -> tuple[Project, dict[str, Attempt], _Lines]:
    """The project with each attempt after its anchor; their names in it; and their lines."""
    by_source: dict[Source, list[Attempt]] = defaultdict(list)
    for attempt in sorted(anchors, key=lambda each: anchors[each].node.last):
        by_source[anchors[attempt].node.source].append(attempt)
    names: dict[str, Attempt] = {}
    lines: _Lines = {}
    for source, attempts in by_source.items():
        edits, added = [], 0
        for attempt in attempts:
            anchor, name = anchors[attempt], f"{_PREFIX}{len(names)}"
            names[".".join([*anchor.name.split(".")[:-1], name])] = attempt
            limit = f'{{:resource_limit "{attempt.resources}"}}'
            limited = replace(attempt.draft, attributes=(*attempt.draft.attributes, limit))
            text = f"\n{limited.written(name)}\n"
            first = source.lines[anchor.node.last] + added + 1
            added += text.count("\n")
            lines |= {(source.name, first + n): attempt for n in range(text.count("\n") - 1)}
            edits.append((anchor.node.end, anchor.node.end, text))
        project = project.with_text(source.name, source.edited(edits))
    return project, names, lines


def _verify(program: Program, names: Mapping[str, Attempt]) -> dict[Attempt, Ending]:
    placed = [name for name in names if name in program.index]
    verification = program.verify(placed, seconds=SECONDS)
    endings = {names[name]: Ending.UNPROVED for name in placed}
    endings |= {names[name]: Ending.PROVED for name in verification.proved if name in names}
    for batch in verification.failures:
        if batch.outcome is not Outcome.FAILED:
            endings[names[batch.declaration]] = Ending.EXHAUSTED
    return endings
