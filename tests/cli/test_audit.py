"""`dafcheck audit` and `explain`: the examples, the exit codes and where output goes."""

import json

import pytest
from fake_judge import answer_files
from workspace import EXAMPLES

SOURCE = """
    function Up(n: nat): nat { n + 1 }
    lemma Good(n: nat) ensures Up(n) == n + 1 {}
    lemma Empty(n: nat) requires n < 0 ensures Up(n) == 0 {}
"""
STORIES = {
    "bank": {"OverdrawnStaysPut": ["impossible-premise"], "FeeNeverOverdraws": ["trust"]},
    "door": {
        "LockedAfterThree": ["droppable-guard"],
        "CleanedInOfficeHours": ["hollow-definition"],
    },
    "library": {"Fine": ["lazy-body", "second-answer"]},
}
FILES = ("--backend", "files", "--replies", "replies")


@pytest.fixture
def project(space):
    space.write("a.dfy", SOURCE)
    return space


@pytest.mark.parametrize("name", STORIES)
def test_each_example_tells_its_story_with_no_model(space, name):
    done = space.run("audit", EXAMPLES / name / "claims.json", "--exit-zero", "--format", "json")
    found = {
        result["lemmaName"]: [f["probe"] for f in result["findings"] if f["level"] != "note"]
        for result in json.loads(done.out)["results"]
    }
    assert {claim: probes for claim, probes in found.items() if probes} == STORIES[name]
    assert done.code == 0
    assert done.err == "Using --backend none, since ANTHROPIC_API_KEY is not set.\n"


@pytest.mark.parametrize(
    ("names", "flags", "code"),
    [
        (["Good"], ["--backend", "none"], 0),
        (["Good"], [], 3),
        (["Good"], ["--exit-zero"], 3),
        (["Good", "Empty"], [], 1),
        (["Good", "Empty"], ["--exit-zero"], 0),
        (["Good", "Empty"], ["--backend", "none", "--only", "Good"], 0),
        ([None], [], 1),
        (["Empty"], [*FILES, "--exit-zero"], 3),
        (["Empty", "Gone"], FILES, 2),
        (["Good"], ["--only", "Gone"], 2),
        (["Good"], ["--backend", "files"], 2),
        (["Good"], ["--format", "yaml"], 2),
        (["Good"], ["-o", "nowhere/report.txt"], 2),
    ],
)
def test_the_exit_code(project, names, flags, code):
    project.claim(*names)
    assert project.run("audit", "claims.json", *flags).code == code


def test_recorded_replies_replay_with_no_key_until_a_claim_changes(project):
    project.claim("Good")
    for _ in range(2):
        assert project.run("audit", "claims.json", *FILES).code == 3
        assert answer_files(project.folder / "replies")
    assert project.run("audit", "claims.json", *FILES).code == 0
    replay = project.run("audit", "claims.json", "--replies", "replies")
    assert (replay.code, replay.out.split("\n")[0]) == (0, "confirmed: Good  It holds.")
    project.claim("Good", requirement="It grows.")
    stale = project.run("audit", "claims.json", "--replies", "replies")
    assert stale.code == 3
    assert "replies lacks a reply" in stale.err


@pytest.mark.parametrize("target", ["claims.json", "a.dfy", "waivers.json"])
def test_a_report_never_overwrites_an_input(project, target):
    project.claim("Good")
    project.write("waivers.json", "\t")
    before = (project.folder / target).read_bytes()
    assert project.audit("-o", target).code == 2
    assert (project.folder / target).read_bytes() == before


def test_the_real_command_reads_standard_input_and_writes_a_file(project, cli):
    claims = json.dumps([{"requirement": "Ça tient.", "lemmaName": "Empty", "file": "a.dfy"}])
    done = cli("audit", "-", "-j", "1", "-o", "report.txt", stdin=claims, env={"LC_ALL": "C"})
    assert (done.returncode, done.stdout) == (1, "")
    assert "  requirement: Ça tient.\n" in (project.folder / "report.txt").read_text("utf-8")


def test_explain_reads_every_contract_and_needs_no_model(project):
    done = project.run("explain", "a.dfy")
    assert (done.code, done.err) == (1, "")
    assert done.out.startswith("Good  a.dfy:2\n  For every non-negative integer n:\n")
    assert done.out.endswith("2 contracts: 1 with a defect, 1 with no finding.\n")
    assert project.run("explain", "a.dfy", "Good").code == 0
    assert project.run("explain", "a.dfy", "Gone").code == 2
    assert project.run("explain", "gone.dfy").code == 2


@pytest.mark.parametrize("form", ["json", "markdown", "html", "sarif", "junit"])
def test_explain_has_every_format(project, form):
    done = project.run("explain", "a.dfy", "--format", form, "--exit-zero")
    assert done.code == 0
    assert "It covers no case at all" in done.out
