"""What a command costs, and a fair start from which to time one."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import click
import psutil

from dafcheck.toolchain.installation import ensure_toolchain
from dafcheck.workers.pool import Pool

MIB = 1 << 20
SAMPLE_SECONDS = 0.25
DAFCHECK = (sys.executable, "-m", "dafcheck")

checkouts_argument = click.argument(
    "checkouts",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
)


@dataclass
class Usage:
    code: int = 0
    seconds: float = 0
    peak: int = 0
    """Resident bytes of the command and all that it started, at the same moment."""
    worker: int = 0
    solver: int = 0
    """Of the largest Z3, and above of the largest other process, at the last sample."""
    cpu: dict[int, float] = field(default_factory=dict)
    """Seconds by process, the command's own first."""

    @property
    def cpu_seconds(self) -> float:
        return sum(self.cpu.values())

    def sample(self, root: psutil.Process) -> None:
        others, solvers = [0], [0]
        for process in (root, *root.children(recursive=True)):
            (solvers if process.name() == "z3" else others).append(process.memory_info().rss)
            self.cpu[process.pid] = sum(process.cpu_times()[:2])
        self.peak = max(self.peak, sum(others + solvers))
        self.worker, self.solver = max(others), max(solvers)


def measure(*command: object, watch: Callable[[Usage], None] = lambda _: None, **options) -> Usage:
    usage, started = Usage(), time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), **quiet | options)
    # A thread's wait ends at once, where a poll would round every time up.
    with ThreadPoolExecutor(1) as waiter:
        ended = waiter.submit(process.wait)
        while not wait([ended], SAMPLE_SECONDS).done:
            with contextlib.suppress(psutil.Error):
                usage.sample(psutil.Process(process.pid))
            usage.seconds = time.perf_counter() - started
            watch(usage)
    usage.code, usage.seconds = process.returncode, time.perf_counter() - started
    return usage


def dafny_verify(file: Path, *flags: object) -> Usage:
    """Dafny's command line as its makers ship it, with our Z3."""
    toolchain = ensure_toolchain()
    arguments = ("verify", file, "--allow-warnings", "--solver-path", toolchain.z3.path, *flags)
    return measure(*toolchain.command, *arguments, env=toolchain.dotnet.environment())


@contextlib.contextmanager
def empty_cache() -> Iterator[None]:
    """Meanwhile, this process and those that it starts find no stored verdict or proof."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, DAFCHECK_CACHE=folder),
    ):
        yield


def started(pool: Pool) -> Pool:
    """The pool, once each of its workers has loaded Dafny."""
    wait([pool.submit(os.getpid) for _ in range(pool.size)])
    pool.seconds_spent.clear()
    return pool
