"""Where results go: a file that a later run resumes from, or a plain stream."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TextIO

from dafcheck.errors import InputError
from dafcheck.storage.files import writing
from dafcheck.tasks.journal import Journal
from dafcheck.tasks.results import Result
from dafcheck.tasks.spool import Spool
from dafcheck.tasks.verdict import Outcome, Score
from dafcheck.text import counted, printable

_LINE_START = b'{"id": "'
_DEVICES = (Path("/dev"), Path("/dev/fd"))
"""`/dev/stdout` can be a regular file, and still not ours to read or replace."""

logger = logging.getLogger(__name__)


class Scoresheet:
    def __init__(self, file: TextIO, journal: Journal | None = None) -> None:
        self._file = file
        self._verdicts = journal or _Notes()
        self.unclaimed: Spool[str, None] = Spool()
        """The keys of an earlier run's results that no answer has yet asked for."""

    def recall(self, key: str) -> Score | None:
        """A verdict of this run, or of one that was interrupted."""
        self.unclaimed.pop(key, None)
        stored = self._verdicts.get(key)
        return Score(Outcome(stored[0]), stored[1]) if stored else None

    def keep(self, key: str, score: Score) -> None:
        """Save a verdict at once. Its line may have to wait for a slower answer's."""
        if score.outcome is not Outcome.FAULT:
            self._verdicts.put(key, [score.outcome.value, score.reason])

    def write(self, result: Result) -> None:
        self._file.write(result.line())
        self._file.flush()


class _Notes(Spool[str, Any]):
    """A stream cannot be resumed, so its verdicts need not outlast the run."""

    put = Spool.__setitem__


@contextmanager
def open_scoresheet(path: Path | None) -> Iterator[Scoresheet]:
    """None is standard output. A file's verdicts move to a journal before it is written again."""
    if path is None or (path.exists() and not path.is_file()) or path.parent in _DEVICES:
        with path.open("a", encoding="ascii") if path else nullcontext(sys.stdout) as stream:
            yield Scoresheet(stream)
        return
    with writing(path), Journal(path) as journal, path.open("a", encoding="ascii") as file:
        sheet = Scoresheet(file, journal)
        for result in _earlier_results(path):
            sheet.keep(result.key, Score(result.outcome, result.reason))
            if result.outcome is not Outcome.FAULT:
                sheet.unclaimed[result.key or result.id] = None
        file.truncate(0)
        yield sheet
        journal.discard()
    if replaced := len(sheet.unclaimed):
        what = f"{counted(replaced, 'result')} of other answers, rows, policies or versions"
        logger.warning(printable(f"Replaced {what} in {path}."))


def _earlier_results(path: Path) -> Iterator[Result]:
    """A damaged line is passed over, and scored again, once the file is known to be ours."""
    ours = False
    with path.open("rb") as file:
        for line in filter(bytes.strip, file):
            try:
                result = Result.model_validate(json.loads(line))
            except (ValueError, RecursionError):
                if ours or _is_torn(line):
                    continue
                advice = "name another file, or remove it"
                raise InputError(f"{path}: this exists and holds no results; {advice}") from None
            ours = True
            yield result


def _is_torn(line: bytes) -> bool:
    """Whether it is the start of a result, and no more."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        _, _, fields = line.partition(b'", ')
        return _may_start(line, _LINE_START) and _may_start(fields, b'"passed": ')
    return False


def _may_start(data: bytes, start: bytes) -> bool:
    return start.startswith(data.rstrip(b"\r\n")[: len(start)])
