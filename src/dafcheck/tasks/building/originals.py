"""A job: whether a program can be a ground truth, and its text if so."""

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import RESOURCE_LIMIT, Diagnostic, Outcome
from dafcheck.guard.hints import hints
from dafcheck.storage.cache import digest
from dafcheck.tasks.building.layout import laid_out
from dafcheck.tasks.building.products import Original, Skip
from dafcheck.trust.assumptions import Hatch, escape_hatches

FILE_NAME = "program.dfy"
"""What Dafny's errors call the program, since no local path belongs in a data set."""

_OPTIONAL = frozenset({";", "(", ")", "&&", "||"})
"""Tokens that layout can add. To overlook too many only keeps more programs on one side."""


def prepare(text: str) -> Original | Skip:
    written = Program(Project.of_text(text))
    if written.includes:
        return Skip("includes another file")
    if written.errors:
        return Skip("does not parse", _first(written.errors))
    tree = written.syntax()
    if any(each.hatch in (Hatch.UNCHECKED, Hatch.ONLY) for each in escape_hatches(tree)):
        return Skip("switches verification off")
    clean = laid_out(tree.source)
    return _objection(Program(Project.of_text(clean))) or Original(clean, _family(tree))


def _objection(program: Program) -> Skip | None:
    if not program.resolve():
        return Skip("does not resolve", _first(program.errors))
    verification = program.verify(resource_limit=RESOURCE_LIMIT, stop_at_failure=True)
    if any(batch.outcome is not Outcome.FAILED for batch in verification.failures):
        return Skip("exceeds the verifier's limits", verification.failures[0].declaration)
    return None if verification.verified else Skip("does not verify", _first(verification.errors))


def _first(errors: tuple[Diagnostic, ...]) -> str:
    """With no line, which would be that of the program without its comments."""
    return errors[0].message.partition("\n")[0] if errors else ""


def _family(tree: Node) -> str:
    hinted = {token for hint in hints(tree) for token in range(hint.first, hint.last + 1)}
    tokens = enumerate(tree.source.tokens)
    return digest([text for n, text in tokens if n not in hinted and text not in _OPTIONAL])
