"""Trust: the proof rests on something that Dafny did not prove."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import chain, reach
from dafcheck.proving.trial import trials_were_repeatable
from dafcheck.trust.assumptions import (
    Assumption,
    Hatch,
    acceptance_of,
    assumptions,
    is_standard,
    silencers,
)
from dafcheck.trust.leaning import Leanings, Leans
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted

_TOLERABLE = (Hatch.EXTERN, Hatch.ABSTRACT, Hatch.DIVERGENCE)


class Trust:
    """The findings for some claims of one program. Z3 is asked only about bugs and `expect`."""

    def __init__(
        self, program: Program, claimed: Iterable[Declaration], trusted: Trusted = NOTHING_TRUSTED
    ) -> None:
        self._program = program
        self._trusted = trusted
        self._leanings = Leanings(program, [declaration.name for declaration in claimed])
        self._silencers = cache(lambda source: silencers(program, source))
        self._assumed_by = cache(lambda holder: list(self._assumptions(holder)))

    @property
    def repeatable(self) -> bool:
        """Whether the clock decided none of the findings so far, so that they may be stored."""
        return trials_were_repeatable(self._program)

    def findings(self, declaration: Declaration) -> list[Finding]:
        """One for each line that the proof of a claimed declaration does or may take on trust."""
        callers = reach(self._program, [declaration.name])
        reached = [self._program[name] for name in callers]
        # What a refinement inherits is seen in its copy, where the gaps have been filled.
        refined = {holder.refines for holder in reached}
        found: dict[Location, Finding] = {}
        for holder in reached:
            route = chain(callers, holder.name)
            for assumption, leans in self._assumed_by(holder):
                if not (assumption.hatch is Hatch.ABSTRACT and holder.name in refined):
                    finding = _assumed(assumption, leans, holder, route)
                    finding = replace(finding, holder=holder.name, kind=assumption.hatch.label)
                    if acceptance := acceptance_of(self._program, holder, self._trusted):
                        finding = _accepted(finding, acceptance.reason)
                    found.setdefault(finding.location, finding)
            reported = set()
            for hazard, leans in self._leanings.on_hazards(holder, reached):
                # A contradiction does not tell which of a common pattern's places it came from.
                if not (hazard.bug.is_common and hazard.bug in reported):
                    finding = _resting(hazard.node, leans, hazard.worded(hazard.bug.pattern), route)
                    finding = replace(finding, holder=holder.name, kind="verifier-bug")
                    found.setdefault(finding.location, finding)
                reported.add(hazard.bug)
        return list(found.values())

    def _assumptions(self, holder: Declaration) -> Iterator[tuple[Assumption, Leans]]:
        found = assumptions(self._program, holder) + self._silencers(holder.node.source)
        # One finding stands for a line, so the gravest goes first.
        for assumption in sorted(found, key=lambda one: list(Hatch).index(one.hatch)):
            leans = Leans.YES
            if is_standard(holder) and assumption.hatch not in (Hatch.AXIOM, Hatch.EXTERN):
                leans = Leans.NO
            elif assumption.hatch is Hatch.EXPECT:
                leans = self._leanings.on_expect(holder, assumption.source, assumption.token)
            if leans is not Leans.NO:
                yield assumption, leans


def _assumed(
    assumption: Assumption, leans: Leans, holder: Declaration, route: list[str]
) -> Finding:
    place, what = (assumption.source, assumption.token), assumption.hatch.value
    if leans is Leans.UNDECIDED:
        return _resting(place, leans, what, route)
    level = Level.WARNING if assumption.hatch in _TOLERABLE else Level.DEFECT
    level = Level.NOTE if is_standard(holder) else level
    message = f"The proof rests on {what}{_through(route)}."
    if assumption.hatch is Hatch.NO_BODY:
        message = _bodyless(route)
    return Finding.at(place, "trust", level, Weakening.UNPROVED, message)


def _accepted(finding: Finding, reason: str) -> Finding:
    why = f": {reason.rstrip('.')}" if reason else ""
    message = f"{finding.message} It is trusted{why}."
    return replace(finding, level=Level.NOTE, message=message, trusted=reason)


def _bodyless(route: list[str]) -> str:
    if len(route) == 1:
        return "It has no body, so nothing proves its contract."
    what = f"the contract of `{route[-1]}`, which has no body to prove it"
    return f"The proof rests on {what}{_through(route[:-1])}."


def _resting(
    place: Node | tuple[Source, int], leans: Leans, what: str, route: list[str]
) -> Finding:
    level, rests = (Level.DEFECT, "rests") if leans is Leans.YES else (Level.WARNING, "may rest")
    message = f"The proof {rests} on {what}{_through(route)}."
    return Finding.at(place, "trust", level, Weakening.UNPROVED, message)


def _through(route: list[str]) -> str:
    """The calls that lead there, without the claim's own name, which a judge is not shown."""
    return f", through {' -> '.join(f'`{name}`' for name in route[1:])}" if route[1:] else ""
