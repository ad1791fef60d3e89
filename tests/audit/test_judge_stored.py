"""Recorded replies of both formats outlive new prompts, new probes and reworded findings."""

import shutil
from dataclasses import replace

import pytest
from fake_judge import answer_files, judge
from mock_provider import MockProvider, Status
from released.pins import HERE

from dafcheck.audit.claims import read_claims
from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.judge.methods import Judge, Judgement
from dafcheck.audit.judge.question import question_of
from dafcheck.audit.pipeline import audit_claims
from dafcheck.audit.settings import Settings
from dafcheck.dafny.location import Location
from dafcheck.models.choice import Access

RELEASE = HERE / "0.1.0"
NEW = Finding("new", Level.WARNING, Weakening.NONE, "It is odd.", Location("a", 1), released=None)


class Project:
    """The released project in which every probe has a finding."""

    def __init__(self, pool):
        self.settings = Settings(pool, Access("none"))
        report = audit_claims(read_claims(RELEASE / "probes" / "claims.json"), self.settings)
        self.domain = report.domain
        self.dossiers = [one for one in report.results if one.contracts and not one.failures]

    def rule(self, access, change=lambda findings: findings, **more):
        def changed(dossier):
            examined = (replace(e, findings=change(e.findings)) for e in dossier.examinations)
            return replace(question_of(replace(dossier, examinations=tuple(examined))), **more)

        settings = replace(self.settings, access=access, use_cache=False)
        return settings.judge(self.domain).rule(list(map(changed, self.dossiers)))


@pytest.fixture(scope="module")
def project(pool):
    return Project(pool)


@pytest.fixture(scope="module", params=["format 1", "format 2"])
def recorded(request, project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replies")
    if request.param == "format 1":
        return shutil.copytree(RELEASE / "probes" / "replies", folder, dirs_exist_ok=True)
    for _ in range(3):
        project.rule(Access("files", replies=folder))
        answer_files(folder)
    return folder


def reworded(findings):
    return tuple(replace(finding, message=finding.message + " Really.") for finding in findings)


def demoted(findings):
    return tuple(replace(finding, level=Level.NOTE) for finding in findings)


def joined(findings):
    return (NEW, *findings)


def widened(findings):
    """A probe finds more than it did, and cannot tell that this finding is new."""
    return (*findings, replace(NEW, probe="lazy-body", released="It is odd."))


@pytest.mark.parametrize("backend", ["none", "files"])
@pytest.mark.parametrize("change", [reworded, demoted, joined, widened])
def test_replies_outlive_a_new_prompt_and_changed_findings(
    project, recorded, monkeypatch, backend, change
):
    before = project.rule(Access("none", replies=recorded))
    files = set(recorded.rglob("*"))
    monkeypatch.setattr(Judge, "_prompt", lambda _self, name: f"A new {name} prompt.")
    after = project.rule(Access(backend, replies=recorded), change)
    assert [ruling.comparison for ruling in after] == [ruling.comparison for ruling in before]
    assert all("the prompt has changed" in ruling.out_of_date for ruling in after)
    if change in (joined, widened):
        assert all("the findings have changed" in ruling.out_of_date for ruling in after)
    assert set(recorded.rglob("*")) == files


def test_a_reply_does_not_outlive_its_requirement_or_its_examples(project, recorded):
    for more in ({"requirement": "Another."}, {"examples": ("f(1) == 2",)}):
        assert not any(project.rule(Access("none", replies=recorded), **more))


def test_a_live_model_is_asked_again_about_a_new_finding_and_not_for_a_new_prompt(
    project, recorded, monkeypatch, tmp_path
):
    folder = shutil.copytree(recorded, tmp_path / "copy")
    with MockProvider(lambda *_: Status(400)) as mock:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
        access = Access("anthropic", mock.url, folder)
        failed = project.rule(access, joined)
        assert all(isinstance(ruling, Judgement) and ruling.out_of_date for ruling in failed)
        mock.answer = judge
        assert not any("findings" in ruling.out_of_date for ruling in project.rule(access, joined))
        mock.requests.clear()
        monkeypatch.setattr(Judge, "_prompt", lambda _self, name: f"A new {name} prompt.")
        project.rule(access, joined)
        assert not mock.requests
