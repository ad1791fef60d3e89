"""Keeping every worker busy, however long one job takes."""

import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future

from dafcheck.tasks.spool import Spool
from dafcheck.workers.pool import Runner


def backlog(runner: Runner) -> int:
    """Enough jobs under way that no worker waits for the parent, or for the network."""
    return 16 * runner.size


def as_finished[I, T](
    items: Iterable[I], start: Callable[[I], Future[T]], limit: int
) -> Iterator[tuple[int, I, Future[T]]]:
    """Each item with its position and its finished future, with at most `limit` under way.

    Items that share a future count once, or a group of identical answers would idle the workers.
    """
    waiting: dict[Future[T], list[tuple[int, I]]] = {}
    finished: queue.SimpleQueue[Future[T]] = queue.SimpleQueue()

    def collect() -> Iterator[tuple[int, I, Future[T]]]:
        future = finished.get()
        return ((position, item, future) for position, item in waiting.pop(future))

    for position, item in enumerate(items):
        future = start(item)
        if future not in waiting:
            future.add_done_callback(finished.put)
        waiting.setdefault(future, []).append((position, item))
        while len(waiting) >= limit or not finished.empty():
            yield from collect()
    while waiting:
        yield from collect()


def in_position[T](numbered: Iterable[tuple[int, T]]) -> Iterator[T]:
    """Each value as soon as all before it have come. Those that come early wait on disk."""
    early: Spool[int, T] = Spool()
    wanted = 0
    for position, value in numbered:
        if position != wanted:
            early[position] = value
            continue
        yield value
        wanted += 1
        while wanted in early:
            yield early.pop(wanted)
            wanted += 1


def settled[T](value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future
