"""Getting files examined: from the cache where no input has changed, otherwise across the pool."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter

from dafcheck.audit.examination import Depth, Examination, Failure, Heading, Target, Unexamined
from dafcheck.audit.examiner import FileRequest, Survey, survey_together
from dafcheck.audit.settings import Settings
from dafcheck.audit.sources import files_of_project
from dafcheck.configuration import Configuration
from dafcheck.dafny.flags import check_known, switching_checks_off
from dafcheck.dafny.inputs import Inputs, Origin
from dafcheck.dafny.missing_flags import as_options, mending_flags, remedies_for
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import DafcheckError, Fault
from dafcheck.storage.cache import Cache, digest, stored_proofs
from dafcheck.storage.files import shown_path
from dafcheck.text import listed
from dafcheck.toolchain.installation import fingerprint
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import DEADLINE
from dafcheck.workers.schedule import Routine, as_finished, result_of

FEWEST_PER_JOB = 3
MOST_PER_JOB = 100
"""Each job resolves the whole program several times, and the largest one sets the pace."""
JOBS_PER_WORKER = 2
"""For one file, and before `MOST_PER_JOB`: or a file's cost would grow as its size squared."""
SECONDS_PER_NAME = 30
MOST_FILES_PER_JOB = 8
"""Files of one project share a resolution, but their results come only when the job ends."""

type _Job = Future[list[Survey]]
type Names = Sequence[Target] | None
"""The declarations that are wanted of a file. None means every contract that it declares."""

_EXAMINATION = TypeAdapter(Examination)
_OVERVIEW = TypeAdapter(tuple[Inputs, tuple[Heading, ...], tuple[Diagnostic, ...], bool])
_FAILURES = TypeAdapter(tuple[Failure, ...])
_ELSEWHERE = "(elsewhere)"
"""The key of `FileSurvey.elsewhere`, beside those of the names. No declaration is called this."""


@dataclass(frozen=True)
class FileSurvey:
    """What Dafny says of one file: its errors, or else its contracts and the names asked for."""

    errors: tuple[Diagnostic, ...] = ()
    headings: tuple[Heading, ...] | None = None
    """Every contract that the file declares. None until it has been read."""
    found: Mapping[Target, Examination | Unexamined] = field(default_factory=dict)
    inputs: Inputs | None = None
    warnings: tuple[Diagnostic, ...] = ()
    warnings_are_errors: bool = False
    elsewhere: tuple[Failure, ...] | None = None
    """The failed proofs on which no contract rests. None unless every contract was wanted."""
    fault: str = ""
    """Why Dafny could not even say whether it can read the file."""
    project: Project | None = None
    """How it was read in the end."""
    remark: str = ""
    """How that differs from what was asked for or, with errors, which flags would mend them."""
    unverified: str = ""
    """The option because of which its proofs were not checked."""
    trusted: Trusted = NOTHING_TRUSTED
    """The declarations that this covers are not verified."""

    def __or__(self, later: "FileSurvey") -> "FileSurvey":
        read = self if later.headings is None else later
        return replace(
            read,
            errors=self.errors or later.errors,
            found={**self.found, **later.found},
            inputs=read.inputs or later.inputs,
            elsewhere=later.elsewhere if self.elsewhere is None else self.elsewhere,
            fault=self.fault or later.fault,
        )


@dataclass(frozen=True)
class _Request:
    """All that decides a file's survey, apart from its inputs and the names."""

    project: Project
    depth: Depth
    trusted: Trusted


def survey_files[Key](
    wanted: Mapping[Key, tuple[Project, Names]], settings: Settings
) -> Iterator[tuple[Key, FileSurvey]]:
    """Each file's survey as soon as it is complete, given the names that are wanted of it."""
    surveyor = _Surveyor(settings, list(wanted.values()))

    def keyed(key: Key) -> Routine[tuple[Key, FileSurvey]]:
        return key, (yield from surveyor.survey(*wanted[key]))

    return as_finished(map(keyed, wanted), JOBS_PER_WORKER * settings.runner.size)


def verifying_includes(project: Project) -> Project:
    """The project with the flag that lets a job verify a declaration of an included file."""
    kept = (flag for flag in project.flags if not flag.startswith("--verify-included-files"))
    return replace(project, flags=(*kept, "--verify-included-files"))


def _key(state: str, target: Target) -> str:
    return digest(state, target if isinstance(target, str) else asdict(target))


class _Surveyor:
    """The routines of one run, and what they share."""

    def __init__(self, settings: Settings, files: Sequence[tuple[Project, Names]]) -> None:
        wanted = [names for _, names in files]
        self._settings, self._runner, self._started = settings, settings.runner, time.time()
        self._cache = Cache.named("audit", enabled=settings.use_cache)
        self._proofs = stored_proofs(enabled=settings.use_cache)
        self._unstarted = {p.root: p for p, names in files if names is None and p.config}
        self._batched: dict[str, tuple[_Job, int]] = {}
        """The job that a file shares with others of its project, and its place in that job."""
        self._current: dict[str, bool] = {}
        """Whether some inputs are unchanged. The files of a project all have the same."""
        self._project_files: dict[str, Future[list[Path]]] = {}
        self._remedies: dict[object, tuple[str, Future[tuple[tuple[str, ...], bool]]]] = {}
        self._whole_files = None in wanted and len(wanted) >= self._runner.size * JOBS_PER_WORKER
        """Whether there are files enough to keep the workers busy with one job for each."""
        self._done = 0
        self._total = len(wanted) if self._whole_files else sum(len(n or ()) for n in wanted)

    def survey(self, project: Project, names: Names) -> Routine[FileSurvey]:
        """The survey of one file. If Dafny cannot read it, other ways to read it are tried."""
        self._unstarted.pop(project.root, None)
        configuration, request = self._configuration(project), self._request(project)
        found = yield from self._examine(request, names)
        if found.errors and project.config and not configuration.project:
            found = (yield from self._outside_its_project(request, names)) or found
        if found.errors and project.config and names is None:
            found = (yield from self._without_broken_files(request, found)) or found
        if found.errors and project.includes and remedies_for(found.errors):
            found = replace(found, remark=(yield from self._advice(project, found.errors)))
        self._advance(int(self._whole_files))
        if found.inputs and found.inputs.options:
            check_known(project.flags, found.inputs.options)
        return replace(found, unverified=self._unverified(project), trusted=request.trusted)

    def _configuration(self, project: Project) -> Configuration:
        """Inline code is in no folder, so only the caller's options apply to it."""
        options = self._settings.options
        if not project.includes:
            options = replace(options, uses_configuration=False)
        return options.configuration_for(Path(project.root))

    def _unverified(self, project: Project) -> str:
        if self._configuration(project).no_verify:
            return "--no-verify"
        return next(iter(switching_checks_off(project.flags)), "")

    def _request(self, project: Project) -> _Request:
        depth = self._settings.depth
        if self._unverified(project):
            depth = Depth.PROBE_UNVERIFIED if depth.probes else Depth.READ
        return _Request(project, depth, self._configuration(project).trusted)

    def _outside_its_project(self, request: _Request, names: Names) -> Routine[FileSurvey | None]:
        """The survey without the nearest project file, if that does not include the file."""
        project, config = request.project, str(request.project.config)
        if config not in self._project_files:
            self._project_files[config] = self._runner.submit(files_of_project, config)
        try:
            included = yield from result_of(self._project_files[config])
        except DafcheckError:
            return None
        if Path(project.root) in map(Path.resolve, included):
            return None
        alone = replace(request, project=replace(project, config=None))
        found = yield from self._examine(alone, names)
        remark = (
            f"{shown_path(project.root)} was read without {shown_path(config)}, which does not "
            "include it, and with which Dafny cannot read it."
        )
        return None if found.errors else replace(found, remark=remark)

    def _without_broken_files(
        self, request: _Request, found: FileSurvey
    ) -> Routine[FileSurvey | None]:
        """The survey without those other files of its project that Dafny cannot read."""
        project = request.project
        files = found.inputs.files if found.inputs else ()
        others = {file.path for file in files if file.origin is Origin.OWN} - {project.root}
        while found.errors:
            broken = {error.location.file for error in found.errors}
            if not broken <= others - set(project.texts):
                return None
            project = replace(project, texts={**project.texts, **dict.fromkeys(sorted(broken), "")})
            found = yield from self._examine(replace(request, project=project), None)
        left_out = listed(map(shown_path, sorted(project.texts)))
        return replace(
            found,
            remark=f"Dafny cannot read {left_out}, so the project was read without that.",
        )

    def _advice(self, project: Project, errors: Sequence[Diagnostic]) -> Routine[str]:
        """Which flags mend these errors. They are tried on the first file that has such errors."""
        kind = (project.config, project.flags, remedies_for(errors))
        if kind not in self._remedies:
            self._remedies[kind] = project.root, self._runner.submit(mending_flags, project, errors)
        tried, job = self._remedies[kind]
        try:
            flags, is_mended = yield from result_of(job)
        except Fault:
            return ""
        options = as_options(flags)
        file = "it" if tried == project.root else f"{shown_path(tried)}, which has such errors too,"
        if is_mended:
            return f"Dafny can read {file} with {options}"
        return f"Dafny gets further in {file} with {options}" if flags else ""

    def _examine(self, request: _Request, names: Names) -> Routine[FileSurvey]:
        known = self._recalled(request, names)
        if names is None and known.headings is None:
            known = yield from self._first_look(request)
        claimed = None
        if names is None:
            names = [heading.short_name for heading in known.headings or ()]
            claimed = names if known.elsewhere is None and request.depth.verifies else None
            self._total += 0 if self._whole_files else len(names)
        missing = [name for name in names if name not in known.found]
        self._advance(0 if self._whole_files else len(names) - len(missing))
        if not known.errors and not known.fault:
            jobs = self._jobs_for(missing) or int(known.headings is None or claimed is not None)
            known |= yield from self._share_out(request, missing, jobs, claimed)
        return replace(known, project=request.project)

    def _first_look(self, request: _Request) -> Routine[FileSurvey]:
        """A file's headings and, where each file has one job, all the rest too."""
        if self._whole_files:
            if request.project.root not in self._batched:
                self._start_batch(request)
            job, place = self._batched.pop(request.project.root)
            found = yield from self._collect(request, None, job, place)
            if not found.fault:  # Otherwise one declaration, or another file, may be to blame.
                return found
        return (
            yield from self._collect(
                request, (), self._submit(request, [FileRequest(request.project, ())])
            )
        )

    def _start_batch(self, request: _Request) -> None:
        """Starts a job for this file, and for the next few of its project that need one."""
        room = min(MOST_FILES_PER_JOB, self._total // (JOBS_PER_WORKER * self._runner.size))
        projects = [request.project]
        for project in list(islice(self._unstarted.values(), room - 1)):
            other = self._request(project)
            is_alike = replace(other, project=replace(project, root=projects[0].root)) == request
            if is_alike and self._recalled(other, ()).headings is None:
                projects.append(self._unstarted.pop(project.root))
        job = self._submit(request, [FileRequest(project) for project in projects])
        self._batched |= {project.root: (job, n) for n, project in enumerate(projects)}

    def _jobs_for(self, names: Sequence[Target]) -> int:
        workers = self._runner.size
        fair = len(names) if self._whole_files else math.ceil((self._total - self._done) / workers)
        per_job = min(MOST_PER_JOB, max(FEWEST_PER_JOB, fair))
        return min(math.ceil(len(names) / per_job), JOBS_PER_WORKER * workers)

    def _share_out(
        self, request: _Request, names: Sequence[Target], jobs: int, claimed: Names = None
    ) -> Routine[FileSurvey]:
        """With `claimed`, the first job also verifies what none of those names rests on."""
        shares = [
            FileRequest(request.project, names[number::jobs], None if number else claimed)
            for number in range(jobs)
        ]
        found = FileSurvey()
        for share, job in [(share, self._submit(request, [share])) for share in shares]:
            yield job
            part = share.names or ()
            if isinstance(job.exception(), Crash | Overdue) and (
                part[1:] or (part and share.claimed)
            ):
                # Halving keeps one declaration from taking its neighbours with it.
                found |= yield from self._share_out(request, part, min(2, len(part)))
            else:
                found |= yield from self._collect(request, part, job, claimed=share.claimed)
                self._advance(0 if self._whole_files else len(part))
        return found

    def _submit(self, request: _Request, parts: Sequence[FileRequest]) -> _Job:
        parts = [replace(part, project=verifying_includes(part.project)) for part in parts]
        names = sum(MOST_PER_JOB if part.names is None else len(part.names) for part in parts)
        deadline = DEADLINE + SECONDS_PER_NAME * names
        arguments = (parts, request.depth, self._proofs, request.trusted)
        return self._runner.submit(survey_together, *arguments, deadline=deadline)

    def _collect(
        self, request: _Request, names: Names, job: _Job, place: int = 0, claimed: Names = None
    ) -> Routine[FileSurvey]:
        """A job's result, which is stored. A fault is put down against its names, if it has any."""
        try:
            surveyed = (yield from result_of(job))[place]
        except Fault as fault:
            unexamined = dict.fromkeys(names or (), Unexamined(str(fault), bad_input=False))
            return FileSurvey(found=unexamined, fault="" if names else str(fault))
        if surveyed.errors:
            return FileSurvey(surveyed.errors, inputs=surveyed.inputs)
        elsewhere = surveyed.elsewhere if names is None or claimed is not None else None
        if names is None:
            names = [heading.short_name for heading in surveyed.headings]
        found = FileSurvey(
            headings=surveyed.headings,
            found=dict(zip(names, surveyed.found, strict=True)),
            inputs=surveyed.inputs,
            warnings=surveyed.warnings,
            warnings_are_errors=surveyed.warnings_are_errors,
            elsewhere=elsewhere,
        )
        if self._cache.folder and not surveyed.inputs.touched_since(self._started):
            self._store(request, found if surveyed.repeatable else replace(found, elsewhere=None))
        return found

    def _advance(self, steps: int) -> None:
        self._done += steps
        stage = "Verifying and probing" if self._settings.depth is not Depth.READ else "Reading"
        self._settings.progress(stage, min(self._done, self._total), self._total)

    def _store(self, request: _Request, found: FileSurvey) -> None:
        """The overview goes under the project, and each examination under all of that."""
        assert found.inputs
        key = digest(fingerprint(), asdict(request.project))
        parts = (found.inputs, found.headings or (), found.warnings, found.warnings_are_errors)
        overview = _OVERVIEW.dump_python(parts, mode="json")
        self._cache.put(key, overview)
        state = digest(key, overview, request.depth, asdict(request.trusted))
        for name, examined in found.found.items():
            if isinstance(examined, Examination) and examined.repeatable:
                self._cache.put(_key(state, name), _EXAMINATION.dump_python(examined, mode="json"))
        if found.elsewhere is not None:
            failures = _FAILURES.dump_python(found.elsewhere, mode="json")
            self._cache.put(digest(state, _ELSEWHERE), failures)

    def _recalled(self, request: _Request, names: Names) -> FileSurvey:
        """What was stored for this project, if none of its inputs has changed since."""
        key = digest(fingerprint(), asdict(request.project))
        if (overview := self._cache.get(key)) is None:
            return FileSurvey()
        inputs, headings, warnings, are_errors = _OVERVIEW.validate_python(overview)
        if (mark := digest(overview[0])) not in self._current:
            self._current[mark] = inputs.are_current()
        if not self._current[mark]:
            return FileSurvey()
        state = digest(key, overview, request.depth, asdict(request.trusted))
        failures = self._cache.get(digest(state, _ELSEWHERE)) if names is None else None
        elsewhere = None if failures is None else _FAILURES.validate_python(failures)
        if names is None:
            names = [heading.short_name for heading in headings]
        stored = {name: self._cache.get(_key(state, name)) for name in names}
        found = {name: _EXAMINATION.validate_python(stored[name]) for name in names if stored[name]}
        return FileSurvey((), headings, found, inputs, warnings, are_errors, elsewhere)
