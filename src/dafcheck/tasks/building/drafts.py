"""Making one task's row from one program. This runs in a worker."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard.hints import Hint, hint_kind, hints
from dafcheck.guard.policy import Policy
from dafcheck.tasks.building.corpus import FILE_NAME, Skip, laid_out
from dafcheck.tasks.building.search import BREAKS, HintSearch, fails
from dafcheck.tasks.fairness import unfair
from dafcheck.tasks.scorer import check_answer
from dafcheck.tasks.verdict import Task

_COSTLY = Skip("is too costly to search for a hint that matters")


@dataclass(frozen=True)
class Exercise:
    """What a row has besides its ground truth."""

    modified_input: str
    meta: dict[str, Any] = field(default_factory=dict)
    error: str = ""


def draft(task: Task, output: str, seed: int) -> Exercise | Skip:
    """Chance is seeded by the text, so a row does not depend on what else is in the corpus."""
    tree = Program(Project.of_text(output)).syntax()
    made = _MAKERS[task](_Material(tree, random.Random(f"{seed} {task} {output}")))
    if isinstance(made, Skip):
        return made
    given = made.modified_input
    if why := unfair(task, given, output):
        return Skip("unfair or unsound", why)
    truth = check_answer(task, given, output, output, Policy.HINTS)
    if not truth.passed:
        return Skip("its ground truth does not pass", truth.reason)
    if "trivial" in made.meta:
        return made
    trivial = check_answer(task, given, output, given, Policy.HINTS).passed
    return replace(made, meta=made.meta | {"trivial": trivial})


@dataclass(frozen=True)
class _Material:
    tree: Node
    chance: random.Random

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
    search, undecided = HintSearch(), []
    for hint in material.shuffled(material.hints()):
        made = material.without([hint], trivial=False)
        verification = search.verify(made.modified_input, hint)
        if verification.errors:
            return made
        undecided += [(made, hint)] if verification.failures else []
        if search.spent:
            break
    for made, hint in undecided[:1]:
        if fails(made.modified_input, hint):
            return made
    if undecided or search.spent:
        return _COSTLY
    return Skip("needs no single one of its hints" if material.hints() else "has no hint")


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


_MAKERS: dict[Task, Callable[[_Material], Exercise | Skip]] = {
    Task.LOOP_INVARIANTS: _loop_invariants,
    Task.PROOF_ANNOTATIONS: _proof_annotations,
    Task.SINGLE_HINT: _single_hint,
    Task.TERMINATION: _termination,
    Task.PROOF_REPAIR: _proof_repair,
    Task.SPEC_GENERATION: _spec_generation,
}


def _described(clause: Node) -> dict[str, Any]:
    return {"line": clause.location.line, "text": clause.text}
