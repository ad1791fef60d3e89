"""The example of each rule in docs/guard.md is what the guard prints."""

import re
from pathlib import Path

import pytest
from manual import ROOT

from dafcheck.guard import Rule, check_edit
from dafcheck.guard.report import as_text

MANUAL = (ROOT / "docs" / "guard.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### `([a-z-]+)`\n(.*?)(?=^##)", MANUAL, re.DOTALL | re.MULTILINE))
EXAMPLE = re.compile(
    r"```diff\n(.*?)```\n\n```console\n\$ dafcheck guard (.*?)\n(.*?)```", re.DOTALL
)


def output_of(diff, command, pool):
    """Lines that start with `-` are only in the original, and those with `+` only in the edit."""
    for name, other in (("before.dfy", "+"), ("after.dfy", "-")):
        lines = [line[1:] for line in diff.splitlines() if not line.startswith(other)]
        Path(name).write_text("\n".join(lines))
    allow = [*re.findall(r"--allow (\S+)", command), "proofs"][0]
    implement = re.findall(r"--implement (\S+)", command)
    verdict = check_edit("before.dfy", "after.dfy", allow=allow, implement=implement, runner=pool)
    return as_text(verdict, allow) + "\n"


def test_the_manual_has_every_rule():
    assert SECTIONS.keys() == set(Rule)


@pytest.mark.parametrize("rule", [rule for rule in SECTIONS if EXAMPLE.search(SECTIONS[rule])])
def test_a_rules_example_shows_its_real_output(rule, tmp_path, monkeypatch, pool):
    monkeypatch.chdir(tmp_path)
    diff, command, shown = EXAMPLE.search(SECTIONS[rule]).groups()
    assert output_of(diff, command, pool) == shown and f"[{rule}]" in shown
