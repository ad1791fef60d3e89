"""Making one task's row from one program. This runs in a worker."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard.hints import Hint, hint_kind, hints
from dafcheck.tasks.building import bodies
from dafcheck.tasks.building.corpus import FILE_NAME, Skip, laid_out
from dafcheck.tasks.building.families import shape
from dafcheck.tasks.building.marks import as_meta, marks_of
from dafcheck.tasks.building.search import BREAKS, HintSearch, fails
from dafcheck.tasks.fairness import unfair
from dafcheck.tasks.library import program_of, trust_in
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.scorer import score_of
from dafcheck.tasks.verdict import Score, Task
from dafcheck.trust.doubts import Doubts

_COSTLY = Skip("is too costly to search for a hint that matters")


@dataclass(frozen=True)
class Exercise:
    """What a row has besides its ground truth."""

    modified_input: str
    meta: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    family: str = ""
    """The shape of its input, where programs of different shapes can give the same input."""


def draft(task: Task, output: str, seed: int, library: str = "") -> Exercise | Skip:
    """Chance is seeded by the text, so a row does not depend on what else is in the corpus."""
    tree = program_of(output, library, resolved=False).syntax()
    made = _MAKERS[task](_Material(tree, random.Random(f"{seed} {task} {output}"), output, library))
    if isinstance(made, Skip):
        return made
    given = made.modified_input
    if why := unfair(task, given, output, library):
        return Skip("unfair or unsound", why)
    problem = Problem(task, given, output, library=library)
    if not (truth := _score_of_reference(problem)).passed:
        return Skip("its ground truth does not pass", truth.reason)
    trivial = made.meta["trivial"] if "trivial" in made.meta else score_of(problem, given).passed
    if not task.needs_reference:
        made = replace(made, family=shape(program_of(given, library, resolved=False).syntax()))
    return replace(made, meta=made.meta | {"trivial": trivial} | as_meta(marks_of(problem)))


@lru_cache(1)
def _score_of_reference(problem: Problem) -> Score:
    return score_of(problem, problem.output)


@dataclass(frozen=True)
class _Material:
    tree: Node
    chance: random.Random
    output: str
    library: str

    def hints(self, kind: Hint | None = None) -> list[Node]:
        return [hint for hint in hints(self.tree) if kind in (None, hint_kind(hint))]

    def shuffled[T](self, items: Sequence[T]) -> list[T]:
        """Of all in `random`, only `random()` is promised to be the same in every Python."""
        return sorted(items, key=lambda _: self.chance.random())

    def without(self, clauses: Sequence[Node], **meta: Any) -> Exercise:
        text = laid_out(self.tree.source, {(clause.first, clause.last): "" for clause in clauses})
        return Exercise(text, {"removed": [_described(clause) for clause in clauses], **meta})


def _loop_invariants(material: _Material) -> Exercise | Skip:
    invariants = material.hints(Hint.INVARIANT)
    return material.without(invariants) if invariants else Skip("has no loop invariant")


def _proof_annotations(material: _Material) -> Exercise | Skip:
    """DafnyBench's rule, which goes by lines and not by the tree."""
    kept, removed = [], []
    for number, line in enumerate(material.tree.source.text.split("\n"), 1):
        if line.lstrip().startswith(tuple(Hint)):
            removed.append({"line": number, "text": line.strip()})
        else:
            kept.append(line)
    if not removed:
        return Skip("has no line that starts with a hint")
    return Exercise("\n".join(kept), {"removed": removed})


def _single_hint(material: _Material) -> Exercise | Skip:
    hints = material.shuffled(material.hints())
    tries = ((material.without([hint], trivial=False), hint) for hint in hints)
    none = Skip("needs no single one of its hints" if hints else "has no hint")
    return _first_to_fail(tries, material.library) or none


def _first_to_fail(tries: Iterable[tuple[Exercise, Node]], library: str) -> Exercise | Skip | None:
    """Each try comes with the node that it removed. None says that all of them still verify."""
    search, undecided = HintSearch(library=library), []
    for made, removed in tries:
        verification = search.verify(made.modified_input, removed)
        if verification.errors:
            return made
        undecided += [(made, removed)] if verification.failures else []
        if search.spent:
            break
    for made, removed in undecided[:1]:
        if fails(made.modified_input, removed, library):
            return made
    return _COSTLY if undecided or search.spent else None


def _termination(material: _Material) -> Exercise | Skip:
    clauses = material.hints(Hint.DECREASES)
    if not clauses:
        return Skip("has no decreases clause")
    made = material.without(clauses, trivial=False)
    needed = fails(made.modified_input, clauses[0])
    return made if needed else Skip("Dafny infers its decreases clauses")


def _proof_repair(material: _Material) -> Exercise | Skip:
    """The way is drawn before the hint, or literals, being so many, would crowd out the rest."""
    search = HintSearch(every_error=True)
    for way in material.shuffled(list(BREAKS)):
        candidates = [(hint, cut) for hint in material.hints() for cut in BREAKS[way](hint)]
        for hint, cut in material.shuffled(candidates):
            text = laid_out(material.tree.source, cut)
            if errors := search.verify(text, hint).errors:
                into = hint.source.spell(hint.first, hint.last, cut)
                broken = _described(hint) | {"how": way, "into": into}
                error = "\n".join(found.render(FILE_NAME) for found in errors)
                return Exercise(text, {"broken": broken, "trivial": False}, error)
            if search.spent:
                return _COSTLY
    return Skip("verifies however a hint is broken" if material.hints() else "has no hint")


def _spec_generation(material: _Material) -> Exercise | Skip:
    methods = (node for node in material.tree.walk() if node.kind in METHODS)
    clauses = [clause for method in methods for clause in method.all(Role.REQUIRES, Role.ENSURES)]
    return material.without(clauses) if clauses else Skip("has no method with a contract")


def _implementation(material: _Material) -> Exercise | Skip:
    output, library = material.output, material.library
    program = program_of(output, library)
    if not (stubs := bodies.to_implement(program, Doubts(program, trust_in(library)))):
        return Skip("has no proved code with an `ensures`")
    *leaner, whole = bodies.specifications(program, stubs)

    def is_answerable(given: str) -> bool:
        problem = Problem(Task.IMPLEMENTATION, given, output, library=library)
        return not program_of(given, library).errors and _score_of_reference(problem).passed

    given = next(filter(is_answerable, leaner), whole)
    return Exercise(given, {"stubs": [stub.name for stub in stubs], "trivial": False})


def _lemma_proof(material: _Material) -> Exercise | Skip:
    program = program_of(material.output, material.library)
    lemmas = bodies.proved_lemmas(program, Doubts(program, trust_in(material.library)))
    tries = (
        (Exercise(bodies.without_proof(one), {"lemma": one.name, "trivial": False}), one.body)
        for one in material.shuffled(lemmas)
        if one.body
    )
    none = Skip("Dafny proves its lemmas unaided" if lemmas else "has no lemma with a whole proof")
    return _first_to_fail(tries, material.library) or none


_MAKERS: dict[Task, Callable[[_Material], Exercise | Skip]] = {
    Task.LOOP_INVARIANTS: _loop_invariants,
    Task.PROOF_ANNOTATIONS: _proof_annotations,
    Task.SINGLE_HINT: _single_hint,
    Task.TERMINATION: _termination,
    Task.PROOF_REPAIR: _proof_repair,
    Task.SPEC_GENERATION: _spec_generation,
    Task.IMPLEMENTATION: _implementation,
    Task.LEMMA_PROOF: _lemma_proof,
}


def _described(clause: Node) -> dict[str, Any]:
    return {"line": clause.location.line, "text": clause.text}
