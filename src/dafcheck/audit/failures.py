"""Which failed proofs a declaration rests on, and by which route."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dafcheck.audit.examination import (
    Examination,
    Failure,
)
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.uses import chain, reach
from dafcheck.dafny.verification import Batch, Diagnostic

type Examined = dict[Declaration, Examination]
type Failed = Mapping[str, Sequence[Batch]]
"""The failed batches of each declaration that has any."""


def with_failures(program: Program, examined: Examined, failed: Failed) -> Examined:
    """Each examination with the failures of all that its declaration rests on."""

    def completed(declaration: Declaration) -> Examination:
        failures = failures_of(program, reach(program, [declaration.name]), failed)
        repeatable = all(failure.outcome.is_repeatable for failure in failures)
        return replace(examined[declaration], failures=failures, repeatable=repeatable)

    return {claimed: completed(claimed) for claimed in examined} if failed else examined


def failures_of(
    program: Program, callers: dict[str, str | None], failed: Failed
) -> tuple[Failure, ...]:
    """The failures in these declarations, each with the route by which it was reached."""
    failures = (
        failure
        for name in callers
        for batch in failed.get(name, ())
        for failure in _failures(program, batch, chain(callers, name))
    )
    return tuple(dict.fromkeys(failures))


def _failures(program: Program, batch: Batch, route: list[str]) -> list[Failure]:
    location = program[batch.declaration].location
    errors = batch.errors or [Diagnostic(f"its verification {batch.outcome}", location, 0)]

    def line_of(error: Diagnostic) -> str:
        return program.line_at(error.location)

    return [
        Failure(
            tuple(route), error, line_of(error), tuple(map(line_of, error.related)), batch.outcome
        )
        for error in errors
    ]
