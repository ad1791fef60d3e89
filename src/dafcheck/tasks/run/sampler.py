"""Asking a model many things at once."""

import queue
import threading
from concurrent.futures import Future
from dataclasses import asdict, replace
from typing import Self

from dafcheck.models.backend import Backend, Reply, Request
from dafcheck.models.ids import model_id
from dafcheck.storage.cache import digest
from dafcheck.tasks.run.archive import Archive, Turn

type _Job = tuple[Turn, Request, Future[Reply]]


class Sampler:
    """A reply is on disk before its future is done.

    The threads are daemons, unlike an executor's, so that Ctrl-C does not wait for a slow model.
    """

    def __init__(self, name: str, backend: Backend, archive: Archive, concurrency: int) -> None:
        self._name, self._backend, self._archive = name, backend, archive
        self.concurrency = concurrency
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._closed = False

    def start(self, turn: Turn, request: Request) -> Future[Reply]:
        future: Future[Reply] = Future()
        self._jobs.put((turn, request, future))
        return future

    def __enter__(self) -> Self:
        for _ in range(self.concurrency):
            threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for _thread in range(self.concurrency):
            self._jobs.put(None)

    def _serve(self) -> None:
        while (job := self._jobs.get()) and not self._closed:
            turn, request, future = job
            try:
                future.set_result(self._reply(turn, request))
            except Exception as error:
                future.set_exception(error)

    def _reply(self, turn: Turn, request: Request) -> Reply:
        # With the row's id, since two rows can have one prompt and must each keep their reply.
        spelled = replace(request, model=model_id(self._name, request.model))
        key = digest(self._name, asdict(turn), asdict(spelled))
        # A reply file costs nothing to read again, and its author may have corrected it.
        stored = None if self._name == "files" else self._archive.get(key)
        reply = stored or self._backend.complete(request)
        self._archive.put(key, turn, reply)
        return reply
