"""`explain`: the audit with no English and no model, over files, folders and projects."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os.path import commonpath
from pathlib import Path

from dafcheck.audit.baseline import Baseline
from dafcheck.audit.claims import Claim
from dafcheck.audit.dossiers import (
    dossiers_of,
    files_read,
    project_of,
    readable_survey,
    remarks_on,
    warnings_in,
    why_unread,
)
from dafcheck.audit.file_survey import FileSurvey, Names
from dafcheck.audit.finding import Finding, Level
from dafcheck.audit.ignores import Ignores
from dafcheck.audit.probes import lazy_body, second_answer
from dafcheck.audit.report import Report
from dafcheck.audit.result import Cause, ClaimResult, Dossier, Skipped
from dafcheck.audit.settings import Settings
from dafcheck.audit.sources import files_in, files_of_project
from dafcheck.audit.surveys import survey_files
from dafcheck.audit.verdicts import decide
from dafcheck.dafny.project import Project
from dafcheck.errors import Fault, InputError
from dafcheck.storage.files import read_text
from dafcheck.toolchain.installation import versions


class Explanation:
    """One run. Its report can be had at any time, so an interrupt keeps what has been finished."""

    def __init__(self, paths: Sequence[Path], names: Sequence[str], settings: Settings) -> None:
        """`names` chooses some declarations of a single file. With none, every contract is read."""
        self._settings, self._names = settings, names
        self._has_one_file = len(paths) == 1 and not _holds_files(paths[0])
        self.files: dict[Path, tuple[Path, Path | None]] = {}
        """By whole path: each file as it was written, and the project file that led to it."""
        for path in paths:
            config = path.resolve() if _is_project(path) else None
            for file in _files_of(path, settings):
                self.files.setdefault(file.resolve(), (file, config))
        self._configuration = settings.options.configuration_for(paths[0])
        self._baseline, self._ignores = Baseline(self._configuration.baseline), Ignores()
        folders = (p.resolve() if p.is_dir() else p.resolve().parent for p in paths)
        self._domain = paths[0].stem if self._has_one_file else Path(commonpath(folders)).name
        self._surveys: dict[Path | str, FileSurvey | InputError] = {}
        self._finished: dict[Path, tuple[ClaimResult, ...] | Skipped] = {}

    def run(self) -> Iterator[tuple[ClaimResult, ...] | Skipped]:
        """Each file's results as soon as they are complete, or why it was skipped."""
        wanted: dict[Path, tuple[Project, Names]] = {}
        for whole, (file, config) in self.files.items():
            try:
                project = project_of(file, self._settings)
            except InputError as error:
                yield self._skip(whole, str(error), Cause.INPUT)
                continue
            if config and not self._settings.options.project:
                project = replace(project, config=str(config))
            wanted[whole] = (project, list(dict.fromkeys(self._names)) or None)
        for whole, survey in survey_files(wanted, self._settings):
            self._surveys[whole] = survey
            if survey.errors:
                yield self._skip(whole, why_unread(survey), Cause.INPUT)
            elif survey.fault:
                yield self._skip(whole, survey.fault, Cause.FAULT)
            else:
                self._finished[whole] = self._results(whole, survey)
                yield self._finished[whole]

    @property
    def has_finished_any(self) -> bool:
        return bool(self._finished)

    def completed(self) -> Report:
        """The report, after running to the end."""
        for _ in self.run():
            pass
        return self.report()

    def report(self) -> Report:
        """What has been finished, in the order of the files. Any other file counts as skipped."""
        results: list[ClaimResult] = []
        skipped = []
        for whole in self.files:
            unfinished = Skipped(str(whole), "the run was interrupted", Cause.INTERRUPTED)
            if isinstance(outcome := self._finished.get(whole, unfinished), Skipped):
                skipped.append(outcome)
            else:
                results += outcome
        return Report(
            self._domain,
            tuple(replace(result, index=index) for index, result in enumerate(results)),
            versions=versions(),
            explains=True,
            files_read=files_read(self._surveys) | set(self.files) | self._configuration.files,
            remarks=remarks_on(self._surveys),
            warnings=warnings_in(self._surveys),
            fail_on=self._configuration.fail_on,
            files=tuple(map(str, self.files)),
            skipped=tuple(skipped),
        )

    def _skip(self, whole: Path, reason: str, cause: Cause) -> Skipped:
        if self._has_one_file:
            raise (InputError if cause is Cause.INPUT else Fault)(reason)
        skipped = self._finished[whole] = Skipped(str(whole), reason, cause)
        return skipped

    def _results(self, whole: Path, survey: FileSurvey) -> tuple[ClaimResult, ...]:
        names = self._names or [heading.short_name for heading in survey.headings or ()]
        claims = dict(enumerate(Claim("", name, self.files[whole][0]) for name in names))
        dossiers = dossiers_of(claims, {whole: survey}, self._settings)
        decided = map(decide, dossiers if self._names else map(_unclaimed, dossiers))
        return tuple(self._baseline.applied(self._ignores.applied(result)) for result in decided)


def _unclaimed(dossier: Dossier) -> Dossier:
    """Where nobody has named a declaration, a warning that needs a claim is only a note.

    So is a second answer beside a lazy body, which is the same weakness over again.
    """

    def weighed(findings: Sequence[Finding]) -> Iterator[Finding]:
        warned = {finding.probe for finding in findings if finding.level is Level.WARNING}
        for finding in findings:
            repeats = finding.probe == second_answer.PROBE.id and lazy_body.PROBE.id in warned
            is_noise = finding.level is Level.WARNING and (finding.needs_a_claim or repeats)
            yield replace(finding, level=Level.NOTE) if is_noise else finding

    examinations = (
        replace(examination, findings=tuple(weighed(examination.findings)))
        for examination in dossier.examinations
    )
    return replace(dossier, examinations=tuple(examinations))


def _is_project(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _holds_files(path: Path) -> bool:
    return _is_project(path) or path.is_dir()


def paths_and_names(arguments: Sequence[str], settings: Settings) -> tuple[list[Path], list[str]]:
    """Tells the paths among `explain`'s arguments from the names of declarations.

    After a file, a word is a name, unless it is a folder and the file declares no such thing.
    """
    first, rest = Path(arguments[0]), arguments[1:]

    def is_path(word: str) -> bool:
        if _holds_files(first) or "/" in word or word.lower().endswith((".dfy", ".toml")):
            return True
        if not word or not Path(word).is_dir():
            return False
        try:
            headings = readable_survey(first, settings).headings or ()
        except InputError:
            return True
        return not any(f".{heading.name}".endswith(f".{word}") for heading in headings)

    paths = [word for word in rest if is_path(word)]
    names = [word for word in rest if word not in paths]
    if paths and names:
        raise InputError(f"{names[0]}: there is no such file, and a NAME can follow only one FILE")
    return [first, *map(Path, paths)], names


def _files_of(path: Path, settings: Settings) -> list[Path]:
    if not _holds_files(path):
        return [path]
    if path.is_dir():
        files = list(files_in(path))
    elif path.name == "dafcheck.toml":
        raise InputError(f"{path}: this is found by itself; name its folder, or dfyconfig.toml")
    else:
        read_text(path)
        files = settings.runner.submit(files_of_project, str(path.resolve())).result()
    if not files:
        raise InputError(f"{path}: there is no Dafny file in it, so there is nothing to explain")
    return files
