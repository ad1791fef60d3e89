"""The client through which the audit and `tasks run` send many requests to a model at once."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from dafcheck.models.backend import Backend, Reply, Request, Usage

CONCURRENCY = 8

type _Call = tuple[Request, Callable[[Reply], None], Future[Reply]]


class Client:
    """Sends requests in the order given, `concurrency` at a time, and counts their tokens.

    Its threads are daemons, unlike an executor's, so that Ctrl-C does not wait for a silent model.
    They end when nothing is left to send, so a client needs no closing.
    """

    def __init__(self, backend: Backend, concurrency: int = CONCURRENCY) -> None:
        self.concurrency = concurrency
        self.usage = Usage()
        self._backend = backend
        self._lock = threading.Lock()
        self._unsent: deque[_Call] = deque()
        self._threads = 0

    def start(
        self, request: Request, save: Callable[[Reply], None] = lambda _reply: None
    ) -> Future[Reply]:
        """`save` gets the reply as soon as it comes, so that an interruption cannot lose it."""
        future: Future[Reply] = Future()
        with self._lock:
            self._unsent.append((request, save, future))
            if self._threads < self.concurrency:
                self._threads += 1
                threading.Thread(target=self._serve, daemon=True).start()
        return future

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._unsent:
                    self._threads -= 1
                    return
                request, save, future = self._unsent.popleft()
            if not future.set_running_or_notify_cancel():
                continue
            try:
                reply = self._backend.complete(request)
                with self._lock:
                    self.usage += reply.usage
                save(reply)
                future.set_result(reply)
            except Exception as error:
                future.set_exception(error)
