"""What the declarations of a program rest on that Dafny has not proved. This needs no solver."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.uses import contracts_only, reach
from dafcheck.trust.assumptions import (
    Assumption,
    Hatch,
    acceptance_of,
    as_written,
    assumptions,
    is_standard,
    silencers,
)
from dafcheck.trust.hazards import SPREADING, hazards
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted


class Doubts:
    """A doubt is a phrase that completes "it rests on", or None. Each is worked out once.

    An assumption that the team has accepted is no doubt. A verifier bug cannot be accepted.
    """

    def __init__(self, program: Program, trusted: Trusted = NOTHING_TRUSTED) -> None:
        self._program = program
        self._trusted = trusted
        self._silencers = cache(lambda source: silencers(program, source))
        self.within = cache(self._within)
        """The first doubt in the named declaration's own text."""
        self.about = cache(self._about)
        """The first doubt in the named declaration, or in any that it rests on."""

    def _about(self, name: str) -> str | None:
        return next(filter(None, map(self.within, self._rests_on(name))), None)

    def _within(self, name: str) -> str | None:
        declaration = self._program[name]
        if is_standard(declaration):
            return None
        for assumption in self._unaccepted(declaration):
            if assumption.hatch not in (Hatch.ONLY, Hatch.ABSTRACT):
                return self._phrase(assumption)
        silencing = declaration.kind in CALLABLES and self._silencers(declaration.node.source)
        if silencing and not acceptance_of(self._program, declaration, self._trusted):
            return self._phrase(silencing[0])
        present = hazards(self._program, declaration, SPREADING)
        return present[0].worded(present[0].bug.pattern) if present else None

    def _phrase(self, assumption: Assumption) -> str:
        """The file is named from the folder of the one under review, as an `include` would."""
        file = os.path.relpath(assumption.location.file, Path(self._program.project.root).parent)
        return f"{assumption.hatch.value} ({file}, line {assumption.location.line})"

    def _unaccepted(self, declaration: Declaration) -> list[Assumption]:
        is_accepted = acceptance_of(self._program, declaration, self._trusted)
        return [] if is_accepted else assumptions(self._program, declaration)

    def may_be_false(self, name: str) -> bool:
        """Whether it rests on an assumption that could make its contract false for a caller.

        Its own count even if they are accepted, since they were accepted for the contract it had.
        """
        found = assumptions(self._program, self._program[name])
        for reached in filter(self.within, self._rests_on(name)):
            found = [*found, *self._unaccepted(self._program[reached])]
        return any(one.hatch not in (Hatch.DIVERGENCE, Hatch.ABSTRACT) for one in found)

    def is_unchecked(self, declaration: Declaration) -> bool:
        """Whether Dafny skips it, for an attribute of its own or an `{:only}` elsewhere."""
        hatches = {assumption.hatch for assumption in assumptions(self._program, declaration)}
        silenced = self._silencers(declaration.node.source) and Hatch.ONLY not in hatches
        return Hatch.UNCHECKED in hatches or bool(silenced)

    def named(self, word: str) -> Iterator[Declaration]:
        """The declarations, in any module, whose own name is this word."""
        return (self._program[name] for name in self._program.index if as_written(name) == word)

    def _rests_on(self, name: str) -> list[str]:
        """A contract that is only implemented here is left out: its missing body is no gap."""
        callers = reach(self._program, [name], refinements=True)
        implemented = contracts_only(self._program, callers)
        return [name for name in callers if name not in implemented or self._has_more(name)]

    def _has_more(self, name: str) -> bool:
        """Whether it assumes anything besides its missing body."""
        return any(not one.is_of_body for one in self._unaccepted(self._program[name]))
