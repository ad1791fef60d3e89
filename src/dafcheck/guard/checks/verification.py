"""The edited file verifies, and so do the included lemmas that its new text calls."""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.location import Location
from dafcheck.dafny.uses import reach
from dafcheck.dafny.verification import Diagnostic, Verification
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.violation import Rule, Violation
from dafcheck.proving.ending import Ending
from dafcheck.proving.trial import try_edited

MOST_ERRORS = 5


def of_the_file(edit: ResolvedEdit) -> Iterator[Violation]:
    verification = edit.program.verify(
        resource_limit=edit.terms.resource_limit,
        error_limit=1 if edit.terms.stop_at_failure else MOST_ERRORS,
        stop_at_failure=edit.terms.stop_at_failure,
    )
    return _failures(edit, verification)


def of_included_lemmas(edit: ResolvedEdit) -> Iterator[Violation]:
    """Dafny trusts included files, where a lemma that fails is as good as an axiom."""
    program, changed = edit.program, edit.changed if edit.program.project.includes else ()
    used = [use.name for d, change in changed for use in d.uses if use.token in change.additions]
    reached = (program[name] for name in reach(program, used))
    if borrowed := [d.name for d in reached if d.location.file != edit.file and not d.library]:
        limit, flags = edit.terms.resource_limit, ["--verify-included-files"]
        trial = try_edited(program, {}, borrowed, resources=limit, flags=flags)
        yield from _failures(edit, trial.verification)


def invalid(errors: Sequence[Diagnostic], file: str) -> list[Violation]:
    """The first few errors of parsing or resolution, as violations."""
    return [_of_error(Rule.INVALID, error, file) for error in errors[:MOST_ERRORS]]


def _failures(edit: ResolvedEdit, verification: Verification) -> Iterator[Violation]:
    yield from invalid(verification.early_errors, edit.file)
    for batch in verification.failures:
        ending, name = Ending.of([batch]), batch.declaration
        if ending is Ending.UNPROVED and batch.errors:
            yield from (_of_error(Rule.UNVERIFIED, error, edit.file) for error in batch.errors)
            continue
        known = name in edit.program.index
        place = edit.program[name].location if known else Location(edit.file, 1)
        how = "ran out of resources" if ending is Ending.EXHAUSTED else batch.outcome
        rule = Rule.UNVERIFIED if ending.is_decided else Rule.TIMEOUT
        message = f"the verification of `{name}` {how}"
        yield Violation(rule, message, place, clocked=not ending.is_repeatable)


def _of_error(rule: Rule, error: Diagnostic, file: str) -> Violation:
    related = (f" (line {r.location.line}: {r.message})" for r in error.related if r.message)
    place = error.location if error.location.file else Location(file, 1)
    return Violation(rule, error.message + "".join(related), place)
