"""Trying changes to a program's hints, to find one that makes its proof fail."""

from dataclasses import dataclass, replace

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import RESOURCE_LIMIT, Outcome, Verification
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard.hints import Hint, hint_kind

ERROR_LIMIT = 5
"""Errors for each assertion batch, as `dafny verify` gives."""
SEARCH_LIMIT = 2_000_000
"""Z3's resources for one batch, while looking for a hint that matters. A proof that fails within
this fails under the scorer's larger limit too, and on any machine."""
SEARCH_BUDGET = 12_000_000
"""For all the tries for one row. It is counted in resources, so that a build can be repeated."""


@dataclass
class Search:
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


def fails(text: str, hint: Node) -> bool:
    """Under the scorer's own limit."""
    return not _verify(text, hint, RESOURCE_LIMIT).verified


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
        if node.role == Role.MEMBERS and node.first <= before <= node.last
    ]
    name = around[-1].target if around else None
    return [name] if name in program.index else None
