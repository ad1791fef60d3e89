"""Trust: the proof rests on something that Dafny did not prove."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probes.pitfalls import Pitfall, pitfalls
from dafcheck.audit.probes.remedies import remedies, without_expects
from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node
from dafcheck.proving.retrial import absurd, verified
from dafcheck.trust.assumptions import Assumption, Hatch, assumptions, chain, reach, silencers
from dafcheck.trust.hazards import Bug, Edit, Hazard, hazards

_TOLERABLE = (Hatch.EXTERN, Hatch.ABSTRACT, Hatch.DIVERGENCE)
_PATTERNS = {
    Bug.REWRITTEN_QUANTIFIER: "a quantifier that Dafny rewrites unsoundly",
    Bug.SELF_CALL_UNDER_LET: "a function whose `ensures` calls it under a let, so assuming itself",
    Bug.INDUCTION_OUTSIDE_TYPE: "automatic induction that strays outside a parameter's type",
    Bug.READS_EVERYTHING: "`reads *`, with which Dafny loses track of changes to the heap",
}


class Trust:
    """For some declarations of one program. It needs Z3 only where it meets a verifier bug."""

    def __init__(self, program: Program, claimed: Iterable[Declaration]) -> None:
        self._program = program
        self._claimed = [each.name for each in claimed]
        self._assumptions: dict[str, list[Assumption]] = {}
        self._hazards: dict[str, list[tuple[Hazard, Level]]] = {}
        self._silencers: dict[str, list[Assumption]] = {}
        self._pitfalls: dict[str, list[Pitfall]] = {}

    def findings(self, declaration: Declaration) -> list[Finding]:
        callers = reach(self._program, [declaration.name])
        reached = [self._program[name] for name in callers]
        # What a refinement inherits is seen in its copy, where the gaps have been filled.
        refined = {each.refines for each in reached}
        methods = {each.name for each in reached if each.kind in METHODS}
        found: dict[object, Finding] = {}
        for each in reached:
            route = chain(callers, each.name)
            for assumption in self._assumed_by(each):
                if not (assumption.hatch is Hatch.ABSTRACT and each.name in refined):
                    found.setdefault(assumption.location, _assumed(assumption, each, route))
            for hazard, level in self._leaned_on_by(each):
                if hazard.bug is not Bug.READS_EVERYTHING:
                    found.setdefault(hazard.node.location, _unsound(hazard, level, route))
                elif methods:
                    gravity = Level.DEFECT if methods & self._absurd else level
                    found.setdefault(hazard.node.location, _unsound(hazard, gravity, route))
            if each.name not in self._pitfalls:
                self._pitfalls[each.name] = list(pitfalls(self._program, each))
            for node, level, what in self._pitfalls[each.name]:
                found.setdefault(node.location, _resting(node, level, what, route))
        return list(found.values())

    def _assumed_by(self, declaration: Declaration) -> list[Assumption]:
        name, source = declaration.name, declaration.node.source
        if name not in self._assumptions:
            if source.name not in self._silencers:
                self._silencers[source.name] = silencers(self._program, source)
            found = assumptions(self._program, declaration) + self._silencers[source.name]
            # One finding stands for a line, so the gravest goes first.
            found.sort(key=lambda each: list(Hatch).index(each.hatch))
            if _is_standard(declaration):
                found = [each for each in found if each.hatch in (Hatch.AXIOM, Hatch.EXTERN)]
            elif (expects := without_expects(declaration)) and name in self._needs_no_expect:
                found = [e for e in found if not (e.source is source and e.token in expects)]
            self._assumptions[name] = found
        return self._assumptions[name]

    def _leaned_on_by(self, declaration: Declaration) -> list[tuple[Hazard, Level]]:
        if declaration.name not in self._hazards:
            present = () if declaration.library else hazards(declaration)
            self._hazards[declaration.name] = [
                (hazard, level) for hazard in present for level in self._weigh(hazard, declaration)
            ]
        return self._hazards[declaration.name]

    def _weigh(self, hazard: Hazard, declaration: Declaration) -> Iterator[Level]:
        """Honest proofs have these patterns too, so each is tried without what the bug gives it."""
        if hazard.bug is Bug.READS_EVERYTHING:
            yield Level.WARNING
        elif hazard.bug is Bug.INDUCTION_OUTSIDE_TYPE and declaration.name not in self._absurd:
            return
        elif not any(
            verified(self._program, {hazard.node.source: edits}, [declaration])
            for edits in remedies(hazard, declaration)
        ):
            yield Level.DEFECT

    @cached_property
    def _reached(self) -> list[Declaration]:
        reached = (self._program[name] for name in reach(self._program, self._claimed))
        return [each for each in reached if not each.library]

    @cached_property
    def _needs_no_expect(self) -> set[str]:
        """Those that verify without their `expect` statements, which are then only tests."""
        holders = [each for each in self._reached if not each.inherited and without_expects(each)]
        edits: dict[Source, list[Edit]] = defaultdict(list)
        for each in holders:
            edits[each.node.source] += without_expects(each).values()
        return verified(self._program, edits, holders)

    @cached_property
    def _absurd(self) -> set[str]:
        """Those that a bug may be helping, and at the end of whose body Dafny proves `false`."""
        bugs = {each: {hazard.bug for hazard in hazards(each)} for each in self._reached}
        loses_heap = any(Bug.READS_EVERYTHING in each for each in bugs.values())
        suspects = [
            each
            for each in bugs
            if (Bug.INDUCTION_OUTSIDE_TYPE in bugs[each] and not _refutes(each))
            or (loses_heap and _runs_to_its_end(each))
        ]
        return absurd(self._program, suspects)


def _refutes(lemma: Declaration) -> bool:
    return any(clause.tokens == ("false",) for clause in lemma.ensures)


def _runs_to_its_end(method: Declaration) -> bool:
    """After a `return` or an endless loop, `false` is proved with no help from a bug."""
    return method.kind in METHODS and "return" not in method.node.tokens and not method.may_diverge


def _is_standard(declaration: Declaration) -> bool:
    return declaration.library and declaration.name.startswith("Std.")


def _assumed(assumption: Assumption, holder: Declaration, route: list[str]) -> Finding:
    level = Level.WARNING if assumption.hatch in _TOLERABLE else Level.DEFECT
    level = Level.NOTE if _is_standard(holder) else level
    message = f"The proof rests on {assumption.hatch.value}{_through(route)}."
    if assumption.hatch is Hatch.NO_BODY:
        message = _bodyless(route)
    place = (assumption.source, assumption.token)
    return Finding.at(place, "trust", level, Weakening.UNPROVED, message)


def _bodyless(route: list[str]) -> str:
    if len(route) == 1:
        return "It has no body, so nothing proves its contract."
    what = f"the contract of `{route[-1]}`, which has no body to prove it"
    return f"The proof rests on {what}{_through(route[:-1])}."


def _unsound(hazard: Hazard, level: Level, route: list[str]) -> Finding:
    what = f"{_PATTERNS[hazard.bug]} (dafny-lang/dafny issue {hazard.bug})"
    return _resting(hazard.node, level, what, route)


def _resting(node: Node, level: Level, what: str, route: list[str]) -> Finding:
    rests = "rests" if level is Level.DEFECT else "may rest"
    message = f"The proof {rests} on {what}{_through(route)}."
    return Finding.at(node, "trust", level, Weakening.UNPROVED, message)


def _through(route: list[str]) -> str:
    """Without the claim's own name, which a judge is not shown."""
    return f", through {' -> '.join(f'`{name}`' for name in route[1:])}" if route[1:] else ""
