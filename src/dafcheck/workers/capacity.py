"""How many workers this machine, or the container that we run in, has room for."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

from dafcheck.errors import InputError

BYTES_PER_WORKER = 1 << 30
"""A worker and its Z3, with room for what a job needs for a moment."""

_GROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIPS = Path("/proc/self/cgroup")


def default_size() -> int:
    """`DAFCHECK_JOBS`, or else one worker for each core that we may use, as memory allows."""
    if wanted := os.environ.get("DAFCHECK_JOBS", "").strip():
        if not wanted.isdecimal() or int(wanted) < 1:
            raise InputError(f"DAFCHECK_JOBS must be a whole number of at least 1, not {wanted!r}")
        return int(wanted)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = int(psutil.virtual_memory().total) // BYTES_PER_WORKER
    return max(1, min(cores or 1, memory, *_allowed_by_control_groups()))


def _allowed_by_control_groups() -> Iterator[int]:
    """The number of workers that each limit allows, in either version of Linux's control groups."""
    for folder in _control_groups():
        quota = _numbers(folder, "cpu.max") or _numbers(
            folder, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if quota and quota[0] > 0:
            yield math.ceil(quota[0] / quota[1])
        for limit in _numbers(folder, "memory.max") or _numbers(folder, "memory.limit_in_bytes"):
            yield limit // BYTES_PER_WORKER


def _control_groups() -> Iterator[Path]:
    """The folders of this process's groups, and of those above them, whose limits apply too."""
    with contextlib.suppress(OSError):
        for line in _MEMBERSHIPS.read_text(encoding="utf-8").splitlines():
            _, controllers, group = line.split(":", 2)
            own = Path(group.lstrip("/"))
            yield from (_GROUPS / controllers / folder for folder in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """The numbers in these files. There are none if a file is missing, or says `max`."""
    try:
        return [int(word) for name in names for word in (folder / name).read_bytes().split()]
    except (OSError, ValueError):
        return []
