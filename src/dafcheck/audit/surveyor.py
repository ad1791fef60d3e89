"""`survey_files` for one file that is filled in step by step. Only the probes' tests use this."""

from collections.abc import Sequence
from types import SimpleNamespace

from dafcheck.audit.examination import Depth
from dafcheck.audit.settings import Settings
from dafcheck.audit.surveys import survey_files
from dafcheck.dafny.project import Project
from dafcheck.workers.pool import Runner


class FileSurvey(SimpleNamespace):
    def __init__(self, project: Project) -> None:
        super().__init__(project=project, names=[])


class Surveyor:
    def __init__(self, runner: Runner, depth: Depth, *, use_cache: bool) -> None:
        self._settings = Settings(runner, depth=depth, use_cache=use_cache)

    def complete(self, files: Sequence[FileSurvey], _progress: object) -> None:
        wanted = {n: (file.project, file.names) for n, file in enumerate(files)}
        for n, surveyed in survey_files(wanted, self._settings):
            vars(files[n]).update(vars(surveyed))
