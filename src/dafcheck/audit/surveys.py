"""Getting files examined: from the cache where no input has changed, otherwise across the pool."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, field, replace

from pydantic import TypeAdapter

from dafcheck.audit.examination import Depth, Examination, Heading, Unexamined
from dafcheck.audit.examiner import Survey, survey
from dafcheck.audit.settings import Settings
from dafcheck.dafny.inputs import Inputs
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import Fault
from dafcheck.storage.cache import Cache, digest
from dafcheck.toolchain.installation import fingerprint
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import DEADLINE

FEWEST_PER_JOB = 3
MOST_PER_JOB = 100
"""Each job resolves the whole program several times, and the largest one sets the pace."""
JOBS_PER_WORKER = 2
"""For one file, and before `MOST_PER_JOB`: or a file's cost would grow as its size squared."""
SECONDS_PER_NAME = 30

type _Job = Future[Survey]

_EXAMINATION = TypeAdapter(Examination)
_OVERVIEW = TypeAdapter(tuple[Inputs, tuple[Heading, ...]])


@dataclass(frozen=True)
class FileSurvey:
    """What Dafny says of one file: its errors, or else its contracts and the names asked for."""

    errors: tuple[Diagnostic, ...] = ()
    headings: tuple[Heading, ...] | None = None
    """Every contract that the file declares. None until it has been read."""
    found: Mapping[str, Examination | Unexamined] = field(default_factory=dict)
    inputs: Inputs | None = None

    def __or__(self, later: "FileSurvey") -> "FileSurvey":
        read = self if later.headings is None else later
        found = {**self.found, **later.found}
        inputs = read.inputs or later.inputs
        return replace(read, errors=self.errors or later.errors, found=found, inputs=inputs)


def survey_files[Key](
    wanted: Mapping[Key, tuple[Project, Sequence[str]]], settings: Settings
) -> Iterator[tuple[Key, FileSurvey]]:
    """Each file's survey as soon as it is complete, given the names that are wanted of it."""
    cache, started = Cache.named("audit", enabled=settings.use_cache), time.time()
    known = {key: _recalled(*wanted[key], settings.depth, cache) for key in wanted}
    missing = {key: [n for n in wanted[key][1] if n not in known[key].found] for key in wanted}
    running: dict[_Job, tuple[Key, Sequence[str]]] = {}
    jobs_left: Counter[Key] = Counter()

    def start(key: Key, names: Sequence[str], jobs: int) -> None:
        for share in (names[number::jobs] for number in range(jobs)):
            running[_submit(wanted[key][0], share, settings, cache)] = (key, share)
        jobs_left[key] += jobs

    done, total, workers = 0, sum(map(len, missing.values())), settings.runner.size
    per_job = min(MOST_PER_JOB, max(FEWEST_PER_JOB, math.ceil(total / workers)))
    for key, names in missing.items():
        jobs = math.ceil(len(names) / per_job) or int(known[key].headings is None)
        start(key, names, min(jobs, JOBS_PER_WORKER * workers))
    yield from ((key, known[key]) for key in wanted if not jobs_left[key])

    stage = "Verifying and probing" if settings.depth > Depth.READ else "Reading"
    while running:
        settings.progress(stage, done, total)
        for job in wait(running, return_when=FIRST_COMPLETED).done:
            key, share = running.pop(job)
            jobs_left[key] -= 1
            if isinstance(job.exception(), Crash | Overdue) and len(share) > 1:
                start(key, share, 2)  # So that one declaration does not take its neighbours.
                continue
            surveyed = _result_of(job, share)
            inputs = None if surveyed.errors else surveyed.inputs
            if cache.folder and inputs and not inputs.touched_since(started):
                _store(wanted[key][0], surveyed, settings.depth, cache)
            known[key] |= surveyed
            done += len(share)
            if not jobs_left[key]:
                yield key, known[key]


def _submit(project: Project, names: Sequence[str], settings: Settings, cache: Cache) -> _Job:
    project = replace(project, flags=(*project.flags, "--verify-included-files"))
    arguments = (project, names, settings.depth, cache, fingerprint())
    deadline = DEADLINE + SECONDS_PER_NAME * len(names)
    return settings.runner.submit(survey, *arguments, deadline=deadline)


def _result_of(job: _Job, names: Sequence[str]) -> FileSurvey:
    """A fault is put down against the job's names. It is raised if there are none."""
    try:
        surveyed = job.result()
    except Fault as fault:
        if not names:
            raise
        return FileSurvey(found=dict.fromkeys(names, Unexamined(str(fault), bad_input=False)))
    if surveyed.errors:
        return FileSurvey(surveyed.errors, inputs=surveyed.inputs)
    found = dict(zip(names, surveyed.found, strict=True))
    return FileSurvey((), surveyed.headings, found, surveyed.inputs)


def _store(project: Project, surveyed: FileSurvey, depth: Depth, cache: Cache) -> None:
    """The inputs and headings go under the project, and each examination under all of those."""
    assert surveyed.inputs
    key = digest(fingerprint(), asdict(project))
    overview = _OVERVIEW.dump_python((surveyed.inputs, surveyed.headings or ()), mode="json")
    cache.put(key, overview)
    state = digest(key, overview, depth)
    for name, examination in surveyed.found.items():
        if isinstance(examination, Examination) and examination.repeatable:
            cache.put(digest(state, name), _EXAMINATION.dump_python(examination, mode="json"))


def _recalled(project: Project, names: Sequence[str], depth: Depth, cache: Cache) -> FileSurvey:
    """What was stored for this project, if none of its inputs has changed since."""
    key = digest(fingerprint(), asdict(project))
    if (overview := cache.get(key)) is None:
        return FileSurvey()
    inputs, headings = _OVERVIEW.validate_python(overview)
    if not inputs.are_current():
        return FileSurvey()
    state = digest(key, overview, depth)
    stored = {name: cache.get(digest(state, name)) for name in names}
    found = {name: _EXAMINATION.validate_python(stored[name]) for name in names if stored[name]}
    return FileSurvey((), headings, found, inputs)
