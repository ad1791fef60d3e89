"""A job: one task's row from one program."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import RESOURCE_LIMIT, Outcome, Verification
from dafcheck.guard.hints import Hint, hint_kind, hints
from dafcheck.guard.policy import Policy
from dafcheck.tasks.build.breaks import BREAKS
from dafcheck.tasks.build.layout import Cut, laid_out
from dafcheck.tasks.build.originals import FILE_NAME
from dafcheck.tasks.build.products import Draft, Skip
from dafcheck.tasks.fairness import unfair
from dafcheck.tasks.scorer import check_answer
from dafcheck.tasks.verdict import Task

ERROR_LIMIT = 5
"""Errors for each assertion batch, as `dafny verify` gives."""
SEARCH_LIMIT = 2_000_000
"""Z3's resources for one batch, while looking for a hint that matters. A proof that fails within
this fails under the scorer's larger limit too, and on any machine."""
SEARCH_BUDGET = 12_000_000
"""For all the tries for one row. It is counted in resources, so that a build can be repeated."""

_COSTLY = Skip("is too costly to search for a hint that matters")


def draft(task: Task, output: str, seed: int) -> Draft | Skip:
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

    def without(self, clauses: Sequence[Node], **meta: Any) -> Draft:
        text = laid_out(self.tree.source, [(each.first, each.last, "") for each in clauses])
        return Draft(text, {"removed": [_described(each) for each in clauses], **meta})


def _loop_invariants(material: _Material) -> Draft | Skip:
    invariants = material.hints(Hint.INVARIANT)
    return material.without(invariants) if invariants else Skip("has no loop invariant")


def _proof_annotations(material: _Material) -> Draft | Skip:
    """DafnyBench's rule, which goes by lines and not by the tree."""
    kept, removed = [], []
    for number, line in enumerate(material.tree.source.text.split("\n"), 1):
        if line.lstrip().startswith(tuple(Hint)):
            removed.append({"line": number, "text": line.strip()})
        else:
            kept.append(line)
    if not removed:
        return Skip("has no line that starts with a hint")
    return Draft("\n".join(kept), {"removed": removed})


def _single_hint(material: _Material) -> Draft | Skip:
    search, undecided = _Search(), []
    for hint in material.shuffled(material.hints()):
        made = material.without([hint], trivial=False)
        verification = search.verify(made.modified_input, hint)
        if verification.errors:
            return made
        undecided += [(made, hint)] if verification.failures else []
        if search.spent:
            break
    for made, hint in undecided[:1]:
        if not _verify(made.modified_input, hint, RESOURCE_LIMIT).verified:
            return made
    if undecided or search.spent:
        return _COSTLY
    return Skip("needs no single one of its hints" if material.hints() else "has no hint")


def _termination(material: _Material) -> Draft | Skip:
    clauses = material.hints(Hint.DECREASES)
    if not clauses:
        return Skip("has no decreases clause")
    made = material.without(clauses, trivial=False)
    needed = not _verify(made.modified_input, clauses[0], RESOURCE_LIMIT).verified
    return made if needed else Skip("Dafny infers its decreases clauses")


def _proof_repair(material: _Material) -> Draft | Skip:
    """The way is drawn before the hint, or literals, being so many, would crowd out the rest."""
    search = _Search(every_error=True)
    for way in material.shuffled(list(BREAKS)):
        candidates = [(hint, cut) for hint in material.hints() for cut in BREAKS[way](hint)]
        for hint, cut in material.shuffled(candidates):
            text = laid_out(material.tree.source, [cut])
            if errors := search.verify(text, hint).errors:
                broken = _described(hint) | {"how": way, "into": _after(hint, cut)}
                error = "\n".join(each.render(FILE_NAME) for each in errors)
                return Draft(text, {"broken": broken, "trivial": False}, error)
            if search.spent:
                return _COSTLY
    return Skip("verifies however a hint is broken" if material.hints() else "has no hint")


def _spec_generation(material: _Material) -> Draft | Skip:
    methods = (node for node in material.tree.walk() if node.kind in METHODS)
    clauses = [clause for method in methods for clause in method.all("requires", "ensures")]
    return material.without(clauses) if clauses else Skip("has no method with a contract")


_MAKERS: dict[Task, Callable[[_Material], Draft | Skip]] = {
    Task.LOOP_INVARIANTS: _loop_invariants,
    Task.PROOF_ANNOTATIONS: _proof_annotations,
    Task.SINGLE_HINT: _single_hint,
    Task.TERMINATION: _termination,
    Task.PROOF_REPAIR: _proof_repair,
    Task.SPEC_GENERATION: _spec_generation,
}


@dataclass
class _Search:
    """The tries for one row."""

    every_error: bool = False
    resources: int = 0

    @property
    def spent(self) -> bool:
        return self.resources > SEARCH_BUDGET

    def verify(self, text: str, hint: Node) -> Verification:
        """It has errors only where a proof plainly fails, and not where a limit is reached."""
        found = _verify(text, hint, SEARCH_LIMIT, every_error=self.every_error)
        batches = []
        for batch in found.batches:
            decided = batch.outcome in (Outcome.PROVED, Outcome.FAILED)
            self.resources += batch.resources if decided else SEARCH_LIMIT
            batches.append(batch if decided else replace(batch, errors=()))
        return replace(found, batches=tuple(batches))


def _verify(text: str, hint: Node, limit: int, *, every_error: bool = False) -> Verification:
    """The proof now that `hint` is changed. Nothing fails if the text no longer resolves."""
    program = Program(Project.of_text(text))
    if not program.resolve():
        return Verification((), ())
    return program.verify(
        _affected(program, hint),
        resource_limit=limit,
        error_limit=ERROR_LIMIT if every_error else 1,
        stop_at_failure=not every_error,
    )


def _affected(program: Program, hint: Node) -> list[str] | None:
    """The declaration that the hint was in; or None, for all, if a caller's proof can see it."""
    if hint_kind(hint) is Hint.DECREASES:
        return None
    before = hint.first - 1  # This token has the same number in the changed program.
    around = [
        node
        for node in program.syntax().walk()
        if node.role == "Members" and node.first <= before <= node.last
    ]
    name = around[-1].target if around else None
    return [name] if name in program.index else None


def _described(clause: Node) -> dict[str, Any]:
    return {"line": clause.location.line, "text": clause.text}


def _after(hint: Node, cut: Cut) -> str:
    first, last, text = cut
    return hint.source.spell(hint.first, hint.last, {(first, last): text})
