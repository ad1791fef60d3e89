"""Trust: the proof rests on something that Dafny did not prove."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import Callers, chain, contracts_only, named_reach, reach
from dafcheck.proving.trial import trials_were_repeatable
from dafcheck.trust.assumptions import (
    Assumption,
    Hatch,
    acceptance_of,
    assumptions,
    is_left_to_a_class,
    is_standard,
    silencers,
)
from dafcheck.trust.caveats import EXTERNAL_CODE, UNKNOWN, caveats, doubtful_options
from dafcheck.trust.emptiness import reaches_empty_type
from dafcheck.trust.leaning import Leanings, Leans
from dafcheck.trust.trusted import NOTHING_TRUSTED, Acceptance, Trusted

_TOLERABLE = (Hatch.EXTERN, Hatch.ABSTRACT, Hatch.DIVERGENCE)


class Trust:
    """The findings for some claims of one program. Z3 is asked only about bugs and `expect`."""

    def __init__(
        self,
        program: Program,
        claimed: Iterable[Declaration],
        trusted: Trusted = NOTHING_TRUSTED,
        *,
        verifies: bool = True,
    ) -> None:
        """`verifies` is whether the run checks the program's proofs."""
        self._program = program
        self._trusted = trusted
        self._leanings = Leanings(program, [one.name for one in claimed], verifies=verifies)
        self._silencers = cache(lambda source: silencers(program, source))
        self._assumed_by = cache(lambda holder: list(self._assumptions(holder)))
        self._caveats = cache(caveats)

    @property
    def repeatable(self) -> bool:
        """Whether the clock decided none of the findings so far, so that they may be stored."""
        return trials_were_repeatable(self._program)

    def findings(self, declaration: Declaration) -> list[Finding]:
        """One for each line that the proof of a claimed declaration does or may take on trust.

        A line has a second only where that is graver than its first.
        """
        callers = reach(self._program, [declaration.name])
        by_line: dict[Location, list[Finding]] = {}
        for finding in self._of_reach(declaration, callers):
            earlier = by_line.setdefault(finding.location, [])
            if not earlier:
                earlier.append(finding)
            elif list(Level).index(finding.level) < list(Level).index(earlier[-1].level):
                earlier.append(replace(finding, released=None))
        found = [finding for findings in by_line.values() for finding in findings]
        return [*found, *self._of_caveats(callers), *self._of_options]

    def _of_reach(self, claimed: Declaration, callers: Callers) -> Iterator[Finding]:
        reached = [self._program[name] for name in callers]
        released = named_reach(self._program, [claimed.name])
        # What a refinement inherits is seen in its copy, where the gaps have been filled.
        refined = {holder.refines for holder in reached}
        implemented = contracts_only(self._program, callers)
        for holder in reached:
            route = chain(callers, holder.name)
            is_new = holder.name not in released
            is_filled = holder.name in implemented or (is_new and holder.name in refined)
            for assumption, leans in self._assumed_by(holder):
                if assumption.hatch is Hatch.ABSTRACT and holder.name in refined:
                    continue
                if assumption.is_of_body and is_filled:
                    continue
                if assumption.needs_empty_argument and not self._gets_empty_type(holder, reached):
                    continue
                finding = _assumed(self._program, assumption, leans, holder, route)
                finding = replace(finding, holder=holder.name, kind=assumption.hatch.label)
                if is_new or not assumption.is_released:
                    finding = replace(finding, released=None)
                yield _accepted(finding, acceptance_of(self._program, holder, self._trusted))
            for finding, is_released in self._of_hazards(holder, reached, route):
                yield finding if is_released and not is_new else replace(finding, released=None)

    def _of_hazards(
        self, holder: Declaration, reached: list[Declaration], route: list[str]
    ) -> Iterator[tuple[Finding, bool]]:
        """Each with whether version 0.1.0 knew its bug. No acceptance covers a verifier bug."""
        reported = set()
        for hazard, leans in self._leanings.on_hazards(holder, reached):
            # A contradiction does not tell which of a common pattern's places it came from.
            if not (hazard.bug.is_common and hazard.bug in reported):
                finding = _resting(hazard.node, leans, hazard.worded(hazard.bug.pattern), route)
                finding = replace(finding, holder=holder.name, kind="verifier-bug")
                yield finding, hazard.bug.known_to_first_release
            reported.add(hazard.bug)

    def _of_caveats(self, callers: Callers) -> Iterator[Finding]:
        """The copies that refinement and abstract imports make share their original's caveats."""
        seen = set()
        for holder in (self._program[name] for name in callers):
            for caveat in self._caveats(holder):
                if caveat in seen or (caveat.kind == EXTERNAL_CODE and self._assumed_by(holder)):
                    continue
                seen.add(caveat)
                level, rests = (
                    (Level.NOTE, "rests") if caveat.is_known else (Level.WARNING, "may rest")
                )
                message = (
                    f"The proof {rests} on {caveat.phrase}{_through(chain(callers, holder.name))}."
                )
                place = (caveat.source, caveat.token)
                finding = Finding.at(place, "trust", level, Weakening.UNPROVED, message)
                finding = replace(finding, holder=holder.name, kind=caveat.kind, released=None)
                yield _accepted(finding, acceptance_of(self._program, holder, self._trusted))

    @cached_property
    def _of_options(self) -> list[Finding]:
        """An option is accepted by its name, or by the path of the file that sets it."""
        found = []
        for option in doubtful_options(self._program):
            message = f"The proof may rest on the option `{option.name}`, {UNKNOWN}."
            finding = Finding(
                "trust",
                Level.WARNING,
                Weakening.UNPROVED,
                message,
                option.location,
                option.quote,
                holder=option.name,
                kind="option",
                released=None,
            )
            found.append(
                _accepted(finding, self._trusted.covering(option.name, "", option.location.file))
            )
        return found

    def _gets_empty_type(self, generic: Declaration, reached: list[Declaration]) -> bool:
        """Whether a type that may be empty is put for a parameter of it, or of what leads to it."""
        return any(
            callee
            and reaches_empty_type(self._program, [argument])
            and generic.name in reach(self._program, [callee])
            for caller in reached
            for callee, argument in caller.type_arguments
        )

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
    program: Program, assumption: Assumption, leans: Leans, holder: Declaration, route: list[str]
) -> Finding:
    place, what = (assumption.source, assumption.token), assumption.hatch.value
    if leans is Leans.UNDECIDED:
        return _resting(place, leans, what, route)
    message = f"The proof rests on {what}{_through(route)}."
    if assumption.hatch is Hatch.NO_BODY:
        message = _bodyless(route)
    if assumption.needs_empty_argument:
        message += " It promises a value of any type, and is used at one that may have none."
    hatch, is_claimed = assumption.hatch, len(route) == 1
    level = _level(hatch, holder, is_claimed)
    finding = Finding.at(place, "trust", level, Weakening.UNPROVED, message)
    is_interface = hatch is Hatch.EXTERN and (is_claimed or is_left_to_a_class(program, holder))
    return replace(finding, needs_a_claim=hatch is Hatch.ABSTRACT or is_interface)


def _level(hatch: Hatch, holder: Declaration, is_claimed: bool) -> Level:
    # An abstract module exists to leave contracts open, and a trait's overrides are verified too.
    # But where the open contract is the claim itself, nothing has been proved.
    is_by_design = hatch is Hatch.ABSTRACT and (holder.abstract or holder.overridden_by)
    if is_standard(holder) or (is_by_design and not is_claimed):
        return Level.NOTE
    # Code that never returns breaks no promise, but an endless proof or definition proves anything.
    is_code = holder.kind in METHODS and not holder.node.ghost
    is_tolerable = hatch in _TOLERABLE or (hatch is Hatch.RECURSION and is_code)
    return Level.WARNING if is_tolerable else Level.DEFECT


def _accepted(finding: Finding, acceptance: Acceptance | None) -> Finding:
    if acceptance is None:
        return finding
    reason = acceptance.reason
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
