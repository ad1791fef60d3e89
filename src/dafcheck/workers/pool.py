"""Warm Dafny workers. A job is a module's function, and runs inside one of them."""

import atexit
import itertools
import os
import pickle
import queue
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol, Self

from dafcheck.errors import Fault, InputError
from dafcheck.toolchain.installation import Toolchain, ensure_toolchain
from dafcheck.workers import runtime
from dafcheck.workers.capacity import default_size
from dafcheck.workers.faults import Crash, Overdue, SolverKilled
from dafcheck.workers.process import WorkerKilled, WorkerProcess
from dafcheck.workers.schedule import Routine, in_turn

DEADLINE = 600.0
"""Seconds for a whole job. Limits on each batch should decide first; this ends what hangs."""
MEMORY_BOUND = 900 << 20
"""A worker that has grown past this, together with its Z3, must shrink after its job or go."""
SHRUNK_SHARE = 0.75
"""Of that bound. A worker that stays above this would soon have to shrink again."""
SHRINKING_SECONDS = 30
ATTEMPTS = 3
"""For a job whose worker or Z3 is killed under it."""


class Runner(Protocol):
    """Whatever runs jobs: a pool on this machine, or a cluster."""

    @property
    def size(self) -> int:
        """How many jobs run at once."""

    def submit[T](
        self,
        function: Callable[..., T],
        /,
        *arguments: object,
        deadline: float = DEADLINE,
        first: bool = False,
    ) -> Future[T]:
        """Arguments and result are pickled. A failure is a `DafcheckError`: see `faults`.

        With `first`, the job starts before the waiting jobs that do not have it.
        """


@dataclass(frozen=True)
class _Job:
    message: bytes
    deadline: float
    future: Future[Any]


class Pool:
    """Safe under threads. Workers start when there is work for them, so an idle pool is free."""

    def __init__(self, size: int | None = None) -> None:
        if size is not None and size < 1:
            raise InputError(f"the number of workers must be at least 1, not {size}")
        self._size = size
        self.seconds_spent: defaultdict[str, float] = defaultdict(float)
        """Where the workers' time has gone: `parse`, `resolve`, `translate`, `z3`, `python`."""
        self._reset()
        _pools.add(self)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._jobs: queue.PriorityQueue[tuple[bool, int, _Job | None]] = queue.PriorityQueue()
        self._arrivals = itertools.count()
        self._threads: list[threading.Thread] = []
        self._workers: dict[int, WorkerProcess] = {}
        self._running: dict[Future[Any], WorkerProcess] = {}
        self._toolchain: Toolchain | None = None
        self._unfinished = 0
        self._closed = False

    @property
    def size(self) -> int:
        # Not before it is needed, or a mistaken `DAFCHECK_JOBS` would fail an import.
        self._size = self._size or default_size()
        return self._size

    @property
    def pids(self) -> list[int]:
        return [worker.pid for worker in list(self._workers.values())]

    def submit[T](
        self,
        function: Callable[..., T],
        /,
        *arguments: object,
        deadline: float = DEADLINE,
        first: bool = False,
    ) -> Future[T]:
        """The future can be cancelled until it is done. That ends the worker which is on it."""
        job = _Job(pickle.dumps((function, arguments)), deadline, Future())
        job.future.add_done_callback(self._interrupt)
        size = self.size
        with self._lock:
            if self._closed:
                raise Fault("the pool of Dafny workers has been closed")
            self._toolchain = self._toolchain or ensure_toolchain()
            self._unfinished += 1
            if len(self._threads) < min(self._unfinished, size):
                slot = (len(self._threads), self._toolchain)
                self._threads.append(threading.Thread(target=self._serve, args=slot, daemon=True))
                self._threads[-1].start()
            self._jobs.put((not first, next(self._arrivals), job))
        return job.future

    def run[T](
        self, function: Callable[..., T], /, *arguments: object, deadline: float = DEADLINE
    ) -> T:
        return self.submit(function, *arguments, deadline=deadline).result()

    def close(self) -> None:
        """End every worker now. Jobs that have not finished fail."""
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.kill()
        for _ in self._threads:
            self._jobs.put((True, next(self._arrivals), None))
        for thread in self._threads:
            thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _serve(self, slot: int, toolchain: Toolchain) -> None:
        while job := self._jobs.get()[-1]:
            result, error = None, None
            try:
                result = self._finish(job, slot, toolchain)
            except Exception as raised:
                error = raised
            with self._lock:
                self._unfinished -= 1
            # Only now is it marked as running, since a running future refuses to be cancelled.
            if not job.future.set_running_or_notify_cancel():
                continue
            if error:
                job.future.set_exception(error)
            else:
                job.future.set_result(result)
        self._retire(slot)

    def _finish(self, job: _Job, slot: int, toolchain: Toolchain) -> Any:
        """Only a second crash, in a fresh worker, is put down to the job."""
        failures: list[Fault] = []
        while True:
            try:
                return self._attempt(job, slot, toolchain)
            except (Crash, WorkerKilled, SolverKilled, Overdue) as failure:
                self._retire(slot)
                failures.append(failure)
                crashes = sum(isinstance(earlier, Crash) for earlier in failures)
                if (
                    isinstance(failure, Overdue)
                    or crashes > 1
                    or len(failures) - crashes >= ATTEMPTS
                ):
                    raise

    def _attempt(self, job: _Job, slot: int, toolchain: Toolchain) -> Any:
        with self._lock:
            if self._closed or job.future.cancelled():
                raise Fault("Dafny was stopped before it finished")
            if slot not in self._workers:
                try:
                    self._workers[slot] = WorkerProcess(toolchain)
                except OSError as error:
                    raise Fault(f"cannot start a Dafny worker: {error}") from None
            worker = self._running[job.future] = self._workers[slot]
        try:
            reply = worker.exchange(job.message, job.deadline)
        finally:
            with self._lock:
                interrupted = self._running.pop(job.future, None) is None
        result, failure, seconds, solver = pickle.loads(reply)
        with self._lock:
            for stage, spent in seconds.items():
                self.seconds_spent[stage] += spent
        if interrupted or _is_too_large(worker, solver):
            self._retire(slot)
        if failure:
            raise failure
        return result

    def _interrupt(self, future: Future[Any]) -> None:
        if future.cancelled():
            with self._lock:
                if worker := self._running.pop(future, None):
                    worker.kill()

    def _retire(self, slot: int) -> None:
        with self._lock:
            worker = self._workers.pop(slot, None)
        if worker:
            worker.close()


def _reset_pools() -> None:
    """Threads do not survive a fork, and the workers are the parent's."""
    for pool in _pools:
        pool._reset()


_pools: weakref.WeakSet[Pool] = weakref.WeakSet()
os.register_at_fork(after_in_child=_reset_pools)

_shared = Pool()
atexit.register(_shared.close)


def shared_pool() -> Pool:
    """The pool that library calls use when they are given none. It lasts as long as the process."""
    return _shared


def backlog(runner: Runner) -> int:
    """How many jobs to keep under way, so that no worker waits for the parent or the network."""
    return 16 * runner.size


def in_order[I, T](
    items: Iterable[I], start: Callable[[I], Future[T]], ahead: int
) -> Iterator[tuple[I, Future[T]]]:
    """Each item with its finished future, in order, for work that is one job for each item."""

    def run(item: I) -> Routine[tuple[I, Future[T]]]:
        yield (future := start(item))
        return item, future

    return in_turn(map(run, items), ahead + 1, {})


def _is_too_large(worker: WorkerProcess, solver: int) -> bool:
    """Whether it has grown past the bound, and not merely with garbage."""
    if worker.memory(solver) <= MEMORY_BOUND:
        return False
    try:
        worker.exchange(pickle.dumps((runtime.release_memory, ())), SHRINKING_SECONDS)
    except Fault:
        return True
    return worker.memory(solver) > MEMORY_BOUND * SHRUNK_SHARE
