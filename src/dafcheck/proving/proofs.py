"""Verifying declarations and the proofs that they rest on, and nothing else."""

from collections import defaultdict
from collections.abc import Iterable

from dafcheck.dafny.inputs import is_in_standard_library
from dafcheck.dafny.program import Program
from dafcheck.dafny.verification import Batch, BatchOutcome

ERRORS_PER_BATCH = 3


def failing(program: Program, names: Iterable[str]) -> dict[str, list[Batch]]:
    """The failed batches of each declaration that has any, under the project's own limits.

    Only Dafny's standard library is taken as verified. Any other library may never have been.
    """
    wanted = [name for name in names if not is_in_standard_library(program[name].location.file)]
    if not wanted:
        return {}
    verification = program.verify(wanted, error_limit=ERRORS_PER_BATCH)
    if verification.early_errors:
        return {
            name: [Batch(name, BatchOutcome.FAILED, True, 0, verification.early_errors)]
            for name in wanted
        }
    failed = defaultdict(list)
    for batch in verification.failures:
        failed[batch.declaration].append(batch)
    return dict(failed)
