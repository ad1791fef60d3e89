"""One call of a tool: it runs on a thread, reports its progress, and can be cancelled."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import replace
from itertools import count
from typing import Any

import anyio
import anyio.to_thread

from dafcheck.audit.settings import Settings
from dafcheck.errors import Fault
from dafcheck.workers.pool import DEADLINE, Runner

PROGRESS_SECONDS = 2
"""A client may give up on a call that stays silent, and one proof can take minutes."""

_CANCELLED = "the call was cancelled"

type Notify = Callable[[float, float | None, str], Awaitable[None]]
"""Sends the client a number that rises, its total if that is known, and a message."""


class Call:
    """A `Runner` that knows which jobs are one call's, so that they can be ended together."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._lock = threading.Lock()
        self._jobs: list[Future[Any]] = []
        self._is_over = False
        self._stage = "Working"

    @property
    def size(self) -> int:
        return self._runner.size

    def submit[T](
        self,
        function: Callable[..., T],
        /,
        *arguments: object,
        deadline: float = DEADLINE,
        first: bool = False,
    ) -> Future[T]:
        job = self._runner.submit(function, *arguments, deadline=deadline, first=first)
        with self._lock:
            if not self._is_over:
                self._jobs.append(job)
                return job
        job.cancel()
        raise Fault(_CANCELLED)

    async def run(self, work: Callable[[Settings], str], settings: Settings, notify: Notify) -> str:
        """Do the work on a thread, so that a long proof holds up neither pings nor other calls."""
        own = replace(settings, runner=self, progress=self._note)
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(self._report, notify)
                answer = await anyio.to_thread.run_sync(_caught, work, own, abandon_on_cancel=True)
                group.cancel_scope.cancel()
        finally:
            self._end()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _note(self, stage: str, done: int, total: int) -> None:
        if self._is_over:  # This stops a cancelled audit from asking a model for more.
            raise Fault(_CANCELLED)
        self._stage = f"{stage}: {done} of {total}"

    async def _report(self, notify: Notify) -> None:
        for seconds in count(PROGRESS_SECONDS, PROGRESS_SECONDS):
            await anyio.sleep(PROGRESS_SECONDS)
            await notify(seconds, None, self._stage)

    def _end(self) -> None:
        """Cancel the jobs that are left, which frees their workers for the next call."""
        with self._lock:
            self._is_over = True
        for job in self._jobs:
            job.cancel()


def _caught(work: Callable[[Settings], str], settings: Settings) -> str | Exception:
    """An error that left the task group would be wrapped, and the agent would lose its message."""
    try:
        return work(settings)
    except Exception as error:
        return error
