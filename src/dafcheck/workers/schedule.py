"""The one loop that keeps many jobs or requests under way, however long one of them takes.

A piece of work is a routine: a generator that reads from top to bottom, and waits for a future
with `yield from result_of(future)`. All routines run on the caller's thread, so they need no locks.
"""

import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, MutableMapping
from concurrent.futures import Future
from itertools import islice
from typing import Any

type Routine[T] = Generator[Future[Any] | Routine[Any], None, T]
"""It yields a future to wait for it, or another routine to have that run beside it."""


def result_of[T](future: Future[T]) -> Routine[T]:
    """Wait for the future, and return its result or raise its exception."""
    yield future
    return future.result()


def as_finished[T](routines: Iterable[Routine[T]], limit: int) -> Iterator[T]:
    """Each routine's value as it ends. No more are taken while `limit` futures are awaited.

    Routines that share a future count once, or a group of identical answers would idle the
    workers. If the caller stops early, the futures that are awaited are cancelled.
    """
    unstarted = iter(routines)
    ready: deque[Routine[T]] = deque()
    waiting: dict[Future[Any], list[Routine[T]]] = {}
    finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    try:
        while True:
            if not ready and finished.empty() and len(waiting) < limit:
                ready.extend(islice(unstarted, 1))
            if not ready and not waiting:
                return
            if not ready:
                ready.extend(waiting.pop(finished.get()))
            routine = ready.popleft()
            try:
                step = next(routine)
            except StopIteration as end:
                yield end.value
                continue
            if not isinstance(step, Future):
                ready.extend((step, routine))
            elif step in waiting:
                waiting[step].append(routine)
            else:
                waiting[step] = [routine]
                step.add_done_callback(finished.put)
    finally:
        for future in waiting:
            future.cancel()


def in_turn[T](
    routines: Iterable[Routine[T]],
    limit: int,
    early: MutableMapping[int, T],
    progress: Callable[[int], None] = lambda _done: None,
) -> Iterator[T]:
    """The values of routines that start no others, in the routines' order.

    A value that comes before its turn waits in `early`, so a slow routine holds up no work.
    """

    def numbered(position: int, routine: Routine[T]) -> Routine[tuple[int, T]]:
        return position, (yield from routine)

    turn = 0
    finished = as_finished((numbered(*entry) for entry in enumerate(routines)), limit)
    for done, (position, value) in enumerate(finished, 1):
        progress(done)
        if position != turn:
            early[position] = value
            continue
        yield value
        while (turn := turn + 1) in early:
            yield early.pop(turn)
