"""The examples in docs/guard.md and docs/code.md are what the guard prints."""

import re
from pathlib import Path

import pytest
from guard_repository import Repository
from manual import ROOT

from dafcheck.guard import Rule, check_edit
from dafcheck.guard.report import as_text

MANUAL = (ROOT / "docs" / "guard.md").read_text(encoding="utf-8")
ON_CODE = (ROOT / "docs" / "code.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### `([a-z-]+)`\n(.*?)(?=^##)", MANUAL, re.DOTALL | re.MULTILINE))
EXAMPLE = re.compile(r"```diff\n(.*?)```\n\n```console\n((?:\$ [^\n]*\n)+)(.*?)```", re.DOTALL)


def output_of(diff, command, pool):
    """Lines that start with `-` are only in the original, and those with `+` only in the edit."""
    for name, other in (("before.dfy", "+"), ("after.dfy", "-")):
        lines = [line[1:] for line in diff.splitlines() if not line.startswith(other)]
        Path(name).write_text("\n".join(lines))
    for name in re.findall(r"\$ touch (\S+)", command):
        Path(name).touch()
    allow = [*re.findall(r"--allow (\S+)", command), "proofs"][0]
    implement = re.findall(r"--implement (\S+)", command)
    verdict = check_edit("before.dfy", "after.dfy", allow=allow, implement=implement, runner=pool)
    return as_text(verdict, allow) + "\n"


def test_the_manual_has_every_rule():
    assert SECTIONS.keys() == set(Rule)


@pytest.mark.parametrize("rule", [rule for rule in Rule if rule is not Rule.FILE_DELETED])
def test_a_rules_example_shows_its_real_output(rule, tmp_path, monkeypatch, pool):
    monkeypatch.chdir(tmp_path)
    diff, command, shown = EXAMPLE.search(SECTIONS[rule]).groups()
    assert output_of(diff, command, pool) == shown and f"[{rule}]" in shown


def test_the_example_of_a_deleted_file_shows_its_real_output(tmp_path, monkeypatch, pool):
    monkeypatch.chdir(tmp_path)
    repository = Repository(tmp_path, pool)
    repository.commit({"goal.dfy": "lemma Goal() ensures 1 < 2 {}"})
    (tmp_path / "goal.dfy").unlink()
    assert as_text(repository.verdict(), "proofs") in SECTIONS[Rule.FILE_DELETED]


@pytest.mark.parametrize("example", EXAMPLE.findall(ON_CODE), ids=lambda one: one[1].strip())
def test_an_example_of_guarding_code_shows_its_real_output(example, tmp_path, monkeypatch, pool):
    monkeypatch.chdir(tmp_path)
    diff, command, shown = example
    assert output_of(diff, command, pool) == shown
