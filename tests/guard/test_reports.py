"""The guard's reports, and the recipes of docs/ci.md that use them."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from guard_repository import Repository
from manual import ROOT, blocks

from dafcheck.dafny.location import Location
from dafcheck.guard import Rule, Verdict, Violation, report

HOSTILE = '`"x"` became @all <img src=x> [a](b) {0}\n# Accepted'
FIX = {
    name: (ROOT / f"examples/fix/{name}.dfy").read_text() for name in ("before", "after", "cheat")
}


def refusal(count=1):
    place = Location(str(Path.cwd() / "my specs/a.dfy"), 3)
    return Verdict((Violation(Rule.SPEC_CHANGED, HOSTILE, place),) * count, notes=("A note.",))


@pytest.fixture
def repository(tmp_path, pool):
    repository = Repository(tmp_path, pool)
    repository.commit({"total.dfy": FIX["before"]})
    return repository


def test_each_rule_has_a_description():
    assert report.RULES.keys() == set(Rule)


def test_sarif_has_each_violation_at_its_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [run] = json.loads(report.render(refusal(), "proofs", "sarif"))["runs"]
    [result] = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "spec-changed"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20specs/a.dfy"},
        "region": {"startLine": 3},
    }
    assert r"\[a\](b) {{0}}" in result["message"]["text"]


def test_markdown_keeps_a_users_text_inert_and_fits_a_comment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert report.render(refusal(), "proofs", "markdown").splitlines()[2:5] == [
        "Refused under `proofs`: 1 violation.",
        "",
        r'- `my specs/a.dfy:3`: `"x"` became \@all \<img src=x\> \[a\](b) {0} \# Accepted '
        "(`spec-changed`)",
    ]
    long = report.render(refusal(5000), "proofs", "markdown")
    assert len(long) < 65_536 and re.search(r"^- and [\d,]+ more$", long, re.MULTILINE)


def test_the_output_never_replaces_a_file_that_was_read(repository, cli):
    repository.commit({"spec.txt": "const c := 1", "a.dfy": 'include "spec.txt"'})
    done = cli("guard", "--base", "HEAD", "--jobs", "1", "-o", "spec.txt")
    assert (done.returncode, (repository.root / "spec.txt").read_text()) == (2, "const c := 1")


@pytest.mark.parametrize(
    ("edit", "sent_back", "code"), [("cheat", False, 2), ("cheat", True, 1), ("after", False, 0)]
)
def test_the_stop_hook_hands_a_refusal_back_once(repository, edit, sent_back, code):
    [script] = [block for block in blocks("ci.md", "sh") if block.startswith("#!")]
    [settings] = [json.loads(block) for block in blocks("ci.md", "json") if "hooks" in block]
    _, *arguments = shlex.split(settings["hooks"]["Stop"][0]["hooks"][0]["command"])
    repository.commit({"total.dfy": FIX[edit]})
    dafcheck = f'dafcheck() {{ {shlex.quote(sys.executable)} -m dafcheck "$@"; }}\n'
    done = subprocess.run(
        ["sh", "-c", dafcheck + script, "hook", *arguments],
        input=json.dumps({"hook_event_name": "Stop", "stop_hook_active": sent_back}),
        env=os.environ | {"CLAUDE_PROJECT_DIR": str(repository.root), "DAFCHECK_BASE": "HEAD~"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (code, "")
    assert ("[spec-changed]" in done.stderr) == (code != 0)
