"""How the files of a project are shared out among jobs."""

from dafcheck.audit.examination import Depth
from dafcheck.audit.settings import Settings
from dafcheck.audit.surveys import survey_files
from dafcheck.dafny.project import Project


class OneWorker:
    """A runner that notes how many files each job has."""

    size = 1

    def __init__(self, pool):
        self._pool, self.jobs = pool, []

    def submit(self, function, requests, *arguments, **options):
        self.jobs.append(len(requests))
        return self._pool.submit(function, requests, *arguments, **options)


def test_claims_in_many_files_of_a_project_share_jobs_and_keep_their_own_results(pool, tmp_path):
    (tmp_path / "dfyconfig.toml").write_text("")
    for n in range(8):
        (tmp_path / f"{n}.dfy").write_text(f"module M{n} {{ lemma L() ensures {n} != 5 {{}} }}")
    wanted = {n: (Project.of_file(tmp_path / f"{n}.dfy"), ["L"]) for n in range(8)}

    def surveyed():
        runner = OneWorker(pool)
        surveys = survey_files(wanted, Settings(runner, depth=Depth.VERIFY))
        return {n: survey.found["L"] for n, survey in surveys}, runner.jobs

    found, jobs = surveyed()
    assert jobs == [4, 4]
    assert [found[n].heading.name for n in range(8)] == [f"M{n}.L" for n in range(8)]
    assert [n for n in found if found[n].failures] == [5]
    assert surveyed() == (found, [])
