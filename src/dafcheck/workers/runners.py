"""Choosing where jobs run."""

import os
import threading

from dafcheck.workers.cluster import Cluster
from dafcheck.workers.pool import Pool, Runner, shared_pool

_clusters: dict[str, Cluster] = {}
_lock = threading.Lock()


def open_runner(jobs: int | None, scheduler: str | None) -> Pool | Cluster:
    """For one command, which closes it."""
    return Cluster(scheduler) if scheduler else Pool(jobs)


def shared_runner(scheduler: str | None = None) -> Runner:
    """For library calls. It lasts as long as the process, and a lost cluster is sought again."""
    if not scheduler:
        return shared_pool()
    with _lock:
        if scheduler not in _clusters or _clusters[scheduler].closed:
            _clusters[scheduler] = Cluster(scheduler)
        return _clusters[scheduler]


def _forget_clusters() -> None:
    """A connection does not survive a fork."""
    global _lock
    _lock = threading.Lock()
    _clusters.clear()


os.register_at_fork(after_in_child=_forget_clusters)
