"""Verifying declarations and the proofs that they rest on, and nothing else."""

from collections import defaultdict
from collections.abc import Iterable

from dafcheck.dafny.program import Program
from dafcheck.dafny.verification import Batch, BatchOutcome
from dafcheck.proving.content import Content
from dafcheck.storage.cache import Cache, digest

ERRORS_PER_BATCH = 3


def failing(
    program: Program, names: Iterable[str], content: Content, cache: Cache
) -> dict[str, list[Batch]]:
    """The failed batches of each declaration that has any, under the project's own limits.

    Only successes are stored, since a failure's lines move with edits that do not reach it.
    """
    keys = {name: digest("verified", content.of(name)) for name in names}
    wanted = [name for name in keys if not program[name].library and not cache.get(keys[name])]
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
    for name in wanted:
        if name not in failed:
            cache.put(keys[name], True)
    return failed
