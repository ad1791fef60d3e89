"""Getting files examined: from the cache where no input has changed, otherwise across the pool."""

import math
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from itertools import islice
from pathlib import Path

from dafcheck.audit.examination import Depth, Target, Unexamined
from dafcheck.audit.examiner import FileRequest, Survey, survey_together
from dafcheck.audit.file_survey import FileSurvey, Names, Request, StoredSurveys
from dafcheck.audit.settings import Settings
from dafcheck.audit.sources import files_of_project
from dafcheck.configuration import Configuration
from dafcheck.dafny.flags import check_known, switching_checks_off
from dafcheck.dafny.inputs import Origin
from dafcheck.dafny.missing_flags import as_options, mending_flags, remedies_for
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import DafcheckError, Fault
from dafcheck.storage.cache import Cache, stored_proofs
from dafcheck.storage.files import shown_path
from dafcheck.text import listed
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import DEADLINE
from dafcheck.workers.schedule import Routine, as_finished, result_of

FEWEST_PER_JOB = 3
MOST_PER_JOB = 100
"""Each job resolves the whole program several times, and the largest one sets the pace."""
JOBS_PER_WORKER = 2
"""For one file, and before `MOST_PER_JOB`: or a file's cost would grow as its size squared."""
SECONDS_PER_NAME = 30
FILES_PER_JOB = 8
"""Files of one project share their rounds of probes, but their results come when the job ends."""
MOST_BATCHES_PER_WORKER = 8
"""Before `FILES_PER_JOB`. Part of a job's cost grows with the whole project, so their number
must not."""

type _Job = Future[list[Survey]]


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


class _Surveyor:
    """The routines of one run, and what they share."""

    def __init__(self, settings: Settings, files: Sequence[tuple[Project, Names]]) -> None:
        wanted = [names for _, names in files]
        self._settings, self._runner = settings, settings.runner
        self._stored = StoredSurveys(Cache.named("audit", enabled=settings.use_cache))
        self._proofs = stored_proofs(enabled=settings.use_cache)
        self._run = uuid.uuid4().hex
        self._unstarted = {p.root: (p, names) for p, names in files if p.config}
        self._batched: dict[str, tuple[_Job, int, Names]] = {}
        """The job that a file shares with others of its project, its place, and its names there."""
        self._project_files: dict[str, Future[list[Path]]] = {}
        self._remedies: dict[object, tuple[str, Future[tuple[tuple[str, ...], bool]]]] = {}
        workers = self._runner.size
        self._files_per_job = max(
            min(FILES_PER_JOB, len(wanted) // (JOBS_PER_WORKER * workers)),
            len(wanted) // (MOST_BATCHES_PER_WORKER * workers),
        )
        """0 unless there are files enough to keep the workers busy with one job for each."""
        self._whole_files = None in wanted and self._files_per_job > 0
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

    def _request(self, project: Project) -> Request:
        depth = self._settings.depth
        if self._unverified(project):
            depth = Depth.PROBE_UNVERIFIED if depth.probes else Depth.READ
        return Request(project, depth, self._configuration(project).trusted)

    def _outside_its_project(self, request: Request, names: Names) -> Routine[FileSurvey | None]:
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
        self, request: Request, found: FileSurvey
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

    def _examine(self, request: Request, names: Names) -> Routine[FileSurvey]:
        known = self._stored.recall(request, names)
        known |= yield from self._examine_in_batch(request, names, known)
        if names is None and known.headings is None and not known.errors:
            job = self._submit(request, [FileRequest(request.project, ())])
            known = yield from self._collect(request, (), job)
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

    def _examine_in_batch(
        self, request: Request, names: Names, known: FileSurvey
    ) -> Routine[FileSurvey]:
        """What one job finds of the file, beside other files of its project, if it suits one."""
        root = request.project.root
        if root not in self._batched and (part := self._part_of_batch(request, names, known)):
            self._start_batch(request, part)
        if root not in self._batched:
            return FileSurvey()
        job, place, names = self._batched.pop(root)
        yield job
        if isinstance(job.exception(), Fault):  # One declaration, or another file, may be to blame.
            return FileSurvey()
        return (yield from self._collect(request, names, job, place))

    def _part_of_batch(
        self, request: Request, names: Names, known: FileSurvey
    ) -> FileRequest | None:
        """What is still wanted of a file, unless that is better shared out over several jobs."""
        if names is None:
            is_wanted = self._whole_files and known.headings is None
            return FileRequest(request.project) if is_wanted else None
        missing = [name for name in names if name not in known.found]
        has_company = request.project.config and self._files_per_job > 1
        is_wanted = bool(has_company) and 0 < len(missing) <= MOST_PER_JOB
        return FileRequest(request.project, missing) if is_wanted else None

    def _start_batch(self, request: Request, first: FileRequest) -> None:
        """Starts a job for this file, and for the next few of its project that need one."""
        parts = [first]
        for project, names in list(islice(self._unstarted.values(), self._files_per_job - 1)):
            other = self._request(project)
            is_alike = replace(other, project=replace(project, root=first.project.root)) == request
            if is_alike and (
                part := self._part_of_batch(other, names, self._stored.recall(other, names))
            ):
                parts.append(part)
                del self._unstarted[project.root]
        job = self._submit(request, parts)
        self._batched |= {part.project.root: (job, n, part.names) for n, part in enumerate(parts)}

    def _jobs_for(self, names: Sequence[Target]) -> int:
        workers = self._runner.size
        fair = len(names) if self._whole_files else math.ceil((self._total - self._done) / workers)
        per_job = min(MOST_PER_JOB, max(FEWEST_PER_JOB, fair))
        return min(math.ceil(len(names) / per_job), JOBS_PER_WORKER * workers)

    def _share_out(
        self, request: Request, names: Sequence[Target], jobs: int, claimed: Names = None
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

    def _submit(self, request: Request, parts: Sequence[FileRequest]) -> _Job:
        parts = [replace(part, project=verifying_includes(part.project)) for part in parts]
        names = sum(MOST_PER_JOB if part.names is None else len(part.names) for part in parts)
        deadline = DEADLINE + SECONDS_PER_NAME * names
        arguments = (parts, request.depth, self._proofs, request.trusted, self._run)
        return self._runner.submit(survey_together, *arguments, deadline=deadline)

    def _collect(
        self, request: Request, names: Names, job: _Job, place: int = 0, claimed: Names = None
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
        self._stored.keep(request, found if surveyed.repeatable else replace(found, elsewhere=None))
        return found

    def _advance(self, steps: int) -> None:
        self._done += steps
        stage = "Verifying and probing" if self._settings.depth is not Depth.READ else "Reading"
        self._settings.progress(stage, min(self._done, self._total), self._total)
