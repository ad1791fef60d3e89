"""Getting files examined: from the cache where nothing has changed, otherwise across the pool."""

import hashlib
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from dafcheck.audit.examination import Depth, Examination, Heading, Unexamined
from dafcheck.audit.examiner import Survey, survey
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import Fault
from dafcheck.proving.content import options_of
from dafcheck.storage.cache import Cache, digest
from dafcheck.toolchain.installation import fingerprint
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import DEADLINE, Runner

FEWEST_PER_JOB = 3
MOST_PER_JOB = 100
"""Each job resolves the whole program several times, and the largest one sets the pace."""
JOBS_PER_WORKER = 2
"""For one file, and before `MOST_PER_JOB`: or a file's cost would grow as its size squared."""
SECONDS_PER_NAME = 30

_EXAMINATION = TypeAdapter(Examination)
_HEADINGS = TypeAdapter(tuple[Heading, ...])


@dataclass(eq=False)
class FileSurvey:
    """What is wanted of one file, and what has been found so far."""

    project: Project
    names: list[str] = field(default_factory=list)
    errors: tuple[Diagnostic, ...] = ()
    headings: tuple[Heading, ...] | None = None
    found: dict[str, Examination | Unexamined] = field(default_factory=dict)


class Surveyor:
    def __init__(self, runner: Runner, depth: Depth, *, use_cache: bool) -> None:
        self._runner = runner
        self._depth = depth
        self._cache = Cache.named("audit", enabled=use_cache)
        self._running: dict[Future[Survey], tuple[FileSurvey, Sequence[str]]] = {}
        self._started = time.time()

    def complete(
        self, files: Sequence[FileSurvey], on_progress: Callable[[int, int], None]
    ) -> None:
        """Fill in each file's errors, or else its headings and a finding for each of its names."""
        for file in files:
            self._recall(file)
        missing = {file: [n for n in file.names if n not in file.found] for file in files}
        total = sum(map(len, missing.values()))
        share = min(MOST_PER_JOB, max(FEWEST_PER_JOB, math.ceil(total / self._runner.size)))
        for file, names in missing.items():
            jobs = math.ceil(len(names) / share) or int(file.headings is None)
            jobs = min(jobs, JOBS_PER_WORKER * self._runner.size)
            for number in range(jobs):
                self._start(file, names[number::jobs])
        done = 0
        while self._running:
            on_progress(done, total)
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                done += self._collect(future, *self._running.pop(future))

    def _start(self, file: FileSurvey, names: Sequence[str]) -> None:
        project = replace(file.project, flags=(*file.project.flags, "--verify-included-files"))
        arguments = (project, names, self._depth, self._cache, fingerprint())
        deadline = DEADLINE + SECONDS_PER_NAME * len(names)
        self._running[self._runner.submit(survey, *arguments, deadline=deadline)] = (file, names)

    def _collect(self, future: Future[Survey], file: FileSurvey, names: Sequence[str]) -> int:
        try:
            surveyed = future.result()
        except Fault as fault:
            if not names:
                raise
            if isinstance(fault, Crash | Overdue) and len(names) > 1:
                # So that one declaration does not take its neighbours with it.
                self._start(file, names[::2])
                self._start(file, names[1::2])
                return 0
            file.found |= dict.fromkeys(names, Unexamined(str(fault), bad_input=False))
            return len(names)
        file.errors = surveyed.errors
        if not surveyed.errors:
            found = dict(zip(names, surveyed.found, strict=True))
            file.headings = surveyed.headings
            file.found |= found
            self._store(file, surveyed.files, found)
        return len(names)

    def _recall(self, file: FileSurvey) -> None:
        read = self._cache.get(self._key(file, "files"))
        state = _state(file.project, read) if read else None
        headings = self._cache.get(self._key(file, "headings", state)) if state else None
        if headings is None:
            return
        file.headings = _HEADINGS.validate_python(headings)
        for name in file.names:
            if stored := self._cache.get(self._key(file, state, self._depth, name)):
                file.found[name] = _EXAMINATION.validate_python(stored)

    def _store(
        self, file: FileSurvey, read: Sequence[str], found: Mapping[str, Examination | Unexamined]
    ) -> None:
        state = _state(file.project, read, unchanged_since=self._started)
        if state is None or self._cache.folder is None:
            return
        self._cache.put(self._key(file, "files"), read)
        headings = _HEADINGS.dump_python(file.headings or (), mode="json")
        self._cache.put(self._key(file, "headings", state), headings)
        for name, each in found.items():
            if isinstance(each, Examination) and each.repeatable:
                stored = _EXAMINATION.dump_python(each, mode="json")
                self._cache.put(self._key(file, state, self._depth, name), stored)

    @staticmethod
    def _key(file: FileSurvey, *parts: object) -> str:
        project = file.project
        return digest(fingerprint(), project.root, project.config, dict(project.texts), *parts)


def _state(project: Project, read: Iterable[str], unchanged_since: float = math.inf) -> str | None:
    """A hash of all that Dafny read. None if some of it has gone, or changed under our hands."""
    paths = [Path(name) for name in read if name not in project.texts and name.startswith("/")]
    try:
        hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
        if any(path.stat().st_mtime >= unchanged_since for path in paths):
            return None
    except OSError:
        return None
    # A project file takes in whatever matches its patterns, a new file too.
    beside = Path(project.config).parent.rglob("*.dfy") if project.config else ()
    return digest(hashes, options_of(project), sorted(map(str, beside)))
