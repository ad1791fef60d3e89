"""Waiting for the jobs that the guard or the diff has started, one for each root file."""

from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from dafcheck.errors import Fault
from dafcheck.workers.faults import Crash, Overdue


def results_of[T](jobs: Sequence[Future[T]], roots: Sequence[Path]) -> list[T]:
    """In the jobs' order. The first that fails cancels the rest, and its fault names its root."""
    results = []
    try:
        for job, root in zip(jobs, roots, strict=True):
            try:
                results.append(job.result())
            except (Crash, Overdue) as fault:
                raise Fault(f"{root}: {fault}") from None
    finally:
        for job in jobs:
            job.cancel()
    return results
