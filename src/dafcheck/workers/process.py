"""The parent's side of one worker process."""

import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import weakref
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from dafcheck.errors import Fault
from dafcheck.toolchain.installation import Toolchain
from dafcheck.workers.faults import Crash, Overdue

START_SECONDS = 120
"""A second is usual. This allows for a machine that is starting many at once."""

_TUNING = {
    "DOTNET_TieredPGO": "0",
    "DOTNET_TC_CallCountThreshold": "2000",  # recompile only what is truly hot
    "DOTNET_gcConcurrent": "0",
    "DOTNET_GCgen0size": "4000000",  # hexadecimal: 64 MB
    "DOTNET_GCHeapHardLimit": "100000000",  # 4 GB: a hostile program fails before the machine does
    "DOTNET_EnableDiagnostics": "0",  # its sockets would outlive a killed worker
}
_CRASH_SIGNALS = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS)

_living: "weakref.WeakSet[WorkerProcess]" = weakref.WeakSet()


class WorkerKilled(Fault):
    """Something outside ended the worker. Its job was only a bystander."""


class WorkerProcess:
    """It leads its own process group, and ends that group when our end of its socket closes."""

    def __init__(self, toolchain: Toolchain) -> None:
        self._toolchain = toolchain
        self._ready = False
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "dafcheck.workers.worker", str(theirs.fileno())],
                env=_environment(toolchain),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                # Parts of Dafny write to the console, and .NET prints a crash's whole stack.
                stdout=subprocess.DEVNULL,
                stderr=None if os.environ.get("DAFCHECK_DEBUG") else subprocess.DEVNULL,
            )
        self._connection = Connection(ours.detach())
        _living.add(self)

    @property
    def pid(self) -> int:
        return self._process.pid

    def memory(self, solver: int = 0) -> int:
        """Resident bytes, with those of the worker's Z3 if its process id is given."""
        total = 0
        for pid in filter(None, (self.pid, solver)):
            with contextlib.suppress(psutil.Error):
                total += psutil.Process(pid).memory_info().rss
        return total

    def exchange(self, message: bytes, deadline: float) -> bytes:
        if not self._ready:
            try:
                self._exchange(pickle.dumps((self._toolchain, sys.path)), START_SECONDS)
            except Fault:
                raise WorkerKilled(
                    "Dafny did not start. Run `dafcheck doctor`; DAFCHECK_DEBUG=1 shows the cause"
                ) from None
            self._ready = True
        return self._exchange(message, deadline)

    def _exchange(self, message: bytes, deadline: float) -> bytes:
        try:
            self._connection.send_bytes(message)
            if self._connection.poll(deadline):
                return self._connection.recv_bytes()
        except (OSError, EOFError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            if -(self._process.returncode or 0) in _CRASH_SIGNALS:
                raise Crash("Dafny crashed on this program") from None
            raise WorkerKilled("a Dafny worker was killed") from None
        raise Overdue(f"Dafny did not finish within {deadline:g} seconds")

    def kill(self) -> None:
        """From any thread. An exchange that is under way ends with an exception."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._connection.close()
        _living.discard(self)


def _environment(toolchain: Toolchain) -> dict[str, str]:
    ours = {"PYTHONPATH": str(Path(__file__).parents[2])}
    if os.access(toolchain.home, os.W_OK):
        # Dafny's option parser leaves a marker in the temporary folder for good.
        ours["TMPDIR"] = str(toolchain.home)
    return _TUNING | toolchain.dotnet.environment() | ours


def _disown_workers() -> None:
    """A forked child must not hold the sockets open, or the workers would outlive their parent."""
    for worker in list(_living):
        worker._connection.close()
    _living.clear()


os.register_at_fork(after_in_child=_disown_workers)
