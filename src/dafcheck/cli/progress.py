"""A progress bar on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

    from dafcheck.audit.settings import Progress

_shown: ContextVar["Bar | None"] = ContextVar("progress bar", default=None)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """It shows only on a terminal, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield lambda _stage, _done, _total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        token = _shown.set(bar)
        try:
            yield lambda stage, done, total: bar.update(
                task, description=stage, completed=done, total=total
            )
        finally:
            _shown.reset(token)


@contextmanager
def progress_paused() -> Iterator[None]:
    """Takes the bar away while something is printed to the same terminal."""
    if bar := _shown.get():
        bar.stop()
    yield
    if bar:
        bar.start()
