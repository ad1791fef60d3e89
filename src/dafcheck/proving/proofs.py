"""Verifying declarations and the proofs that they rest on, and nothing else."""

from collections import defaultdict
from collections.abc import Iterable

from dafcheck.dafny.inputs import is_in_standard_library
from dafcheck.dafny.program import Program
from dafcheck.dafny.verification import Batch, BatchOutcome
from dafcheck.proving.known_failures import KnownFailures

ERRORS_PER_BATCH = 3


def failing(program: Program, names: Iterable[str]) -> dict[str, list[Batch]]:
    """The failed batches of each declaration that has any, under the project's own limits.

    Only Dafny's standard library is taken as verified. Any other library may never have been.
    """
    wanted = [name for name in names if not is_in_standard_library(program[name].location.file)]
    known = KnownFailures(program, wanted)
    recalled = known.recall()
    if not (unknown := [name for name in wanted if name not in recalled]):
        return recalled
    verification = program.verify(unknown, error_limit=ERRORS_PER_BATCH)
    if verification.early_errors:
        return {
            name: [Batch(name, BatchOutcome.FAILED, True, 0, verification.early_errors)]
            for name in wanted
        }
    failed = defaultdict(list)
    for batch in verification.failures:
        failed[batch.declaration].append(batch)
    for name, batches in failed.items():
        known.keep(name, batches)
    # In the order that was asked for, so that it does not depend on what was known.
    found = recalled | failed
    return {name: found[name] for name in wanted if name in found} | found
