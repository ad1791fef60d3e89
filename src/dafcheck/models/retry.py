"""One retry policy for every live backend. The SDKs' own would not retry a broken stream."""

import random
import threading
import time
from collections.abc import Callable

from dafcheck.errors import Fault
from dafcheck.models.backend import Backend, Reply, Request, TooLong
from dafcheck.models.failures import Permanent, Transient, Unreachable

PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
"""Seconds before each further try, where the server names none."""
LONGEST_PAUSE = 60.0
"""Rate limits are counted by the minute."""
MEMORY = 60.0
"""For how many seconds a permanent failure answers for the server. A server may be mended."""


class Retrying:
    """Tries again what is transient, and does not send a thousand requests with one bad key.

    It connects at the first request, so that a replay of stored replies needs no SDK or key.
    """

    def __init__(self, name: str, connect: Callable[[], Backend]) -> None:
        self._name = name
        self._connect = connect
        self._lock = threading.Lock()
        self._backend: Backend | None = None
        self._hopeless: dict[str, tuple[float, str]] = {}
        self._has_answered = False

    def complete(self, request: Request) -> Reply:
        with self._lock:
            self._backend = self._backend or self._connect()
        until, message = self._hopeless.get(request.model, (0.0, ""))
        if time.monotonic() < until:
            raise Permanent(message)
        try:
            reply = self._persist(self._backend, request)
        except Permanent as failure:
            message = f"{self._name}: {failure}"
            self._hopeless[request.model] = (time.monotonic() + MEMORY, message)
            raise Permanent(message) from None
        except Fault as failure:
            kind = TooLong if isinstance(failure, TooLong) else Fault
            raise kind(f"{self._name}: {failure}") from None
        self._has_answered = True
        return reply

    def _persist(self, backend: Backend, request: Request) -> Reply:
        for pause in PAUSES:
            try:
                return backend.complete(request)
            except Transient as failure:
                # The jitter keeps concurrent requests from coming back all at once.
                wait = pause * random.uniform(0.5, 1) if failure.wait is None else failure.wait
                time.sleep(min(wait, LONGEST_PAUSE))
        try:
            return backend.complete(request)
        except Transient as failure:
            wrong_address = isinstance(failure, Unreachable) and not self._has_answered
            kind = Permanent if wrong_address else Fault
            raise kind(f"{failure} (tried {len(PAUSES) + 1} times)") from None
