"""The same jobs on a `dask.distributed` cluster. Only jobs and results travel, never files."""

import pickle
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Self

from dafcheck.errors import DafcheckError, Fault, InputError
from dafcheck.toolchain.installation import fingerprint, versions
from dafcheck.workers.pool import DEADLINE, Pool

CONNECT_SECONDS = 30
DESERTED_SECONDS = 300
"""Dask would wait for ever for a worker. This allows for one that is being restarted."""
WATCH_SECONDS = 1

_thread = threading.local()


class Cluster:
    """A `Runner`. Dask gives a lost worker's jobs to another."""

    def __init__(self, address: str) -> None:
        self._client = _connect(address)
        self._lock = threading.Lock()
        self._unfinished: set[Future[Any]] = set()
        self._ending: str | None = None
        try:
            self._ours = (versions(), fingerprint())
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            self._client.run(_check_versions, *self._ours)
            self._size = max(1, self._threads())
        except Exception as error:
            self.close()
            absent = isinstance(error, ImportError)
            advice = ". Install dafcheck on the scheduler and on every worker" if absent else ""
            raise Fault(f"cannot use the cluster at {address}: {error}{advice}") from None
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def size(self) -> int:
        return self._size

    @property
    def closed(self) -> bool:
        return self._ending is not None

    def submit[T](
        self,
        function: Callable[..., T],
        /,
        *arguments: object,
        deadline: float = DEADLINE,
        first: bool = False,
    ) -> Future[T]:
        # As bytes, or Dask would look through the arguments for tasks of its own.
        job = pickle.dumps((function, arguments))
        local: Future[T] = Future()
        with self._lock:
            if self._ending:
                raise Fault(self._ending)
            try:
                remote = self._client.submit(
                    _run, job, deadline, self._ours, pure=False, priority=int(first)
                )
                remote.add_done_callback(lambda _: _deliver(remote, local))
            except Exception as error:
                raise Fault(f"the cluster is out of reach: {error}") from None
            self._unfinished.add(local)
        local.add_done_callback(self._unfinished.discard)
        # This also keeps the remote future alive, without which Dask would drop the job.
        local.add_done_callback(lambda _: remote.release())
        return local

    def close(self, why: str = "the connection to the cluster has been closed") -> None:
        """Jobs that have not finished fail. A closed client would never say so itself."""
        with self._lock:
            if self._ending:
                return
            self._ending = why
        for future in self._unfinished.copy():
            with suppress(InvalidStateError):
                future.set_exception(Fault(why))
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _threads(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def _watch(self) -> None:
        staffed = time.monotonic()
        while not self.closed:
            with suppress(Exception):  # The client is trying to connect again.
                if threads := self._threads():
                    self._size, staffed = threads, time.monotonic()
            if self._client.status == "closed":
                self.close("the scheduler is gone")
            elif time.monotonic() - staffed > DESERTED_SECONDS:
                self.close(f"the cluster has had no workers for {DESERTED_SECONDS} seconds")
            time.sleep(WATCH_SECONDS)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise Fault("a scheduler needs Dask: pip install 'dafcheck[dask]'") from None
    # In two steps, so that a client that fails can be closed. Left to the garbage collector, it
    # keeps a thread, and can deadlock with the start of the next.
    client: Any = Client.__new__(Client)
    try:
        client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, OSError) as error:
        client.close()
        if isinstance(error, OSError):
            raise Fault(f"cannot reach the scheduler at {address}: {error}") from None
        raise InputError(f"{address!r} is not a scheduler's address: {error}") from None
    return client


def _deliver(remote: Any, local: Future[Any]) -> None:
    try:
        result, error = pickle.loads(remote.result())
    except BaseException as lost:  # Dask's cancellations are not `Exception`s.
        result, error = None, Fault(f"the cluster lost a job: {type(lost).__name__}: {lost}")
    with suppress(InvalidStateError):  # It was cancelled meanwhile.
        if error:
            local.set_exception(error)
        else:
            local.set_result(result)


def _run(job: bytes, deadline: float, wanted: tuple[dict[str, str], str]) -> bytes:
    """On a Dask worker, each thread of which keeps one warm Dafny."""
    try:
        _check_versions(*wanted)  # A worker may join after the run has begun.
        if not hasattr(_thread, "pool"):
            _thread.pool = Pool(1)
        function, arguments = pickle.loads(job)
        return pickle.dumps((_thread.pool.run(function, *arguments, deadline=deadline), None))
    except DafcheckError as error:
        return pickle.dumps((None, error))


def _check_versions(wanted: dict[str, str], code: str) -> None:
    mismatch = f"version mismatch: a worker on {socket.gethostname()} has"
    for name, version in versions().items():
        if version != wanted[name]:
            raise Fault(f"{mismatch} {name} {version}, not {wanted[name]}")
    if fingerprint() != code:
        raise Fault(f"{mismatch} other dafcheck code under the same version")
