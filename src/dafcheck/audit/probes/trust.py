"""Trust: the proof rests on something that Dafny did not prove."""

from collections.abc import Iterator

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.dafny.assumptions import Assumption, Hatch, assumptions, chain, reach, silencers
from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.hazards import Bug, Hazard, hazards
from dafcheck.dafny.program import Program
from dafcheck.dafny.verification import RESOURCE_LIMIT

_TOLERABLE = (Hatch.EXTERN, Hatch.ABSTRACT, Hatch.DIVERGENCE)
_PATTERNS = {
    Bug.REWRITTEN_QUANTIFIER: "a quantifier that Dafny rewrites unsoundly",
    Bug.SELF_CALL_UNDER_LET: "a function whose `ensures` calls it under a let, so assuming itself",
    Bug.INDUCTION_OUTSIDE_TYPE: "automatic induction that strays outside a parameter's type",
    Bug.READS_EVERYTHING: "`reads *`, with which Dafny loses track of changes to the heap",
}


class Trust:
    """For the declarations of one program. It needs Z3 only where it meets a verifier bug."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._assumptions: dict[str, list[Assumption]] = {}
        self._hazards: dict[str, list[tuple[Hazard, Level]]] = {}
        self._silencers: dict[str, list[Assumption]] = {}

    def findings(self, declaration: Declaration) -> list[Finding]:
        callers = reach(self._program, [declaration.name])
        reached = [self._program[name] for name in callers]
        # What a refinement inherits is seen in its copy, where the gaps have been filled.
        refined = {each.refines for each in reached}
        has_heap = any(each.kind in METHODS for each in reached)
        found: dict[object, Finding] = {}
        for each in reached:
            route = chain(callers, each.name)
            for assumption in self._assumed_by(each):
                if not (assumption.hatch is Hatch.ABSTRACT and each.name in refined):
                    found.setdefault(assumption.location, _assumed(assumption, each, route))
            for hazard, level in self._leaned_on_by(each):
                if has_heap or hazard.bug is not Bug.READS_EVERYTHING:
                    found.setdefault(hazard.node.location, _unsound(hazard, level, route))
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
        if hazard.bug is Bug.INDUCTION_OUTSIDE_TYPE:
            if self._induction_proves_false(hazard, declaration):
                yield Level.DEFECT
        elif not hazard.remedy or not self._verifies(declaration, hazard, hazard.remedy):
            yield Level.DEFECT

    def _induction_proves_false(self, hazard: Hazard, lemma: Declaration) -> bool:
        if not lemma.body or lemma.body.source is not hazard.node.source:
            return False
        if any(clause.tokens == ("false",) for clause in lemma.clauses("ensures")):
            return False
        end = lemma.body.end - 1
        exit_probe = ((end, end, " assert false; "),)
        return self._verifies(lemma, hazard, exit_probe) and not self._verifies(
            lemma, hazard, hazard.remedy
        )

    def _verifies(
        self, declaration: Declaration, hazard: Hazard, edits: tuple[tuple[int, int, str], ...]
    ) -> bool:
        source = hazard.node.source
        edited = Program(self._program.project.with_text(source.name, source.edited(edits)))
        return (
            edited.resolve()
            and edited.verify([declaration.name], resource_limit=RESOURCE_LIMIT).verified
        )


def _is_standard(declaration: Declaration) -> bool:
    return declaration.library and declaration.name.startswith("Std.")


def _assumed(assumption: Assumption, holder: Declaration, route: list[str]) -> Finding:
    level = Level.WARNING if assumption.hatch in _TOLERABLE else Level.DEFECT
    level = Level.NOTE if _is_standard(holder) else level
    message = f"The proof rests on {assumption.hatch.value}{_through(route)}."
    place = (assumption.source, assumption.token)
    return Finding.at(place, "trust", level, Weakening.UNPROVED, message)


def _unsound(hazard: Hazard, level: Level, route: list[str]) -> Finding:
    what = f"{_PATTERNS[hazard.bug]} (dafny-lang/dafny issue {hazard.bug})"
    message = f"The proof rests on {what}{_through(route)}."
    return Finding.at(hazard.node, "trust", level, Weakening.UNPROVED, message)


def _through(route: list[str]) -> str:
    """Without the claim's own name, which a judge is not shown."""
    return f", through {' -> '.join(f'`{name}`' for name in route[1:])}" if route[1:] else ""
