"""Running many routines on one thread, each of which waits for one future after another."""

import queue
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Any

type Routine[T] = Generator[Future[Any], None, T]


def outcome_of[T](future: Future[T]) -> Routine[T]:
    """For `yield from` in a routine."""
    yield future
    return future.result()


def as_ended[T](routines: Iterable[Routine[T]], limit: int) -> Iterator[tuple[int, T]]:
    """Each routine's position and value, with at most `limit` under way."""
    waiting = enumerate(routines)
    ready: queue.SimpleQueue[tuple[int, Routine[T]]] = queue.SimpleQueue()
    under_way = 0

    def resume_after(future: Future[Any], entry: tuple[int, Routine[T]]) -> None:
        future.add_done_callback(lambda _: ready.put(entry))

    while True:
        for entry in islice(waiting, limit - under_way):
            ready.put(entry)
            under_way += 1
        if not under_way:
            return
        position, routine = entry = ready.get()
        try:
            resume_after(next(routine), entry)
        except StopIteration as end:
            under_way -= 1
            yield position, end.value
