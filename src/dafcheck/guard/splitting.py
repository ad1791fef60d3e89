"""A proof may not lean on a goal that Boogie loses at a split: see `dafny.pitfalls`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dafcheck.dafny.program import Program
from dafcheck.dafny.verification import Outcome, Verification
from dafcheck.guard.changes import Change
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.pitfalls import splits


def lost_goals(
    program: Program, changes: Sequence[Change], resource_limit: int
) -> Iterator[Violation]:
    """A changed proof that is split by hand must also hold whole, or one assertion at a time."""
    near = [split for change in changes for split in splits(change.after)]
    if not near:
        return
    edits = [(split.start, split.end, "") for split in splits(program.syntax())]
    project = program.project.with_text(program.project.root, program.source().edited(edits))
    for flags in ((), ("--isolate-assertions",)):
        copy = Program(replace(project, flags=(*project.flags, *flags)))
        tried = (
            copy.verify(resource_limit=resource_limit, stop_at_failure=True)
            if copy.resolve()
            else Verification((), copy.errors)
        )
        if tried.verified:
            return
    message = f"Dafny can lose a goal at `{near[0].text}`, and the proof fails without it"
    for error in tried.errors[:1]:
        message += f" (line {error.location.line}: {error.message})"
    clocked = any(batch.outcome is Outcome.TIMED_OUT for batch in tried.failures)
    yield Violation(Rule.VERIFIER_BUG, message, near[0].location, clocked)
