"""The same jobs on a `dask.distributed` cluster. Only jobs and results travel, never files."""

import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Self

from dafcheck.dafny.pool import DEADLINE, Pool
from dafcheck.dafny.toolchain import fingerprint, versions
from dafcheck.errors import DafcheckError, Fault, InputError

CONNECT_SECONDS = 30

_thread = threading.local()


class Cluster:
    """A `Runner`. Dask gives a lost worker's jobs to another."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise Fault("a scheduler needs Dask: pip install 'dafcheck[dask]'") from None
        try:
            self._client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except ValueError as error:
            raise InputError(f"{address!r} is not a scheduler's address: {error}") from None
        except OSError as error:
            raise Fault(f"cannot reach the scheduler at {address}: {error}") from None
        self._ours = (versions(), fingerprint())
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            self._client.run(_check_versions, *self._ours)
        except Exception as error:
            self.close()
            raise Fault(f"cannot use the cluster at {address}: {error}") from None

    @property
    def size(self) -> int:
        return max(1, int(sum(self._client.nthreads().values())))

    def submit[T](
        self, function: Callable[..., T], /, *arguments: object, deadline: float = DEADLINE
    ) -> Future[T]:
        # As bytes, or Dask would look through the arguments for tasks of its own.
        job = pickle.dumps((function, arguments))
        try:
            remote = self._client.submit(_run, job, deadline, self._ours, pure=False)
        except Exception as error:
            raise Fault(f"the cluster is out of reach: {error}") from None
        local: Future[T] = Future()
        # This also keeps the remote future alive, without which Dask would drop the job.
        local.add_done_callback(lambda _: remote.release())
        remote.add_done_callback(lambda _: _deliver(remote, local))
        return local

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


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
    for name, version in versions().items():
        if version != wanted[name]:
            raise Fault(f"version mismatch: a worker has {name} {version}, not {wanted[name]}")
    if fingerprint() != code:
        raise Fault("version mismatch: a worker has other dafcheck code under the same version")
