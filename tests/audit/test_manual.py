"""The examples in docs/audit.md, docs/examples.md and docs/ci.md, run as they are written."""

import json
import re
import shlex
import shutil

import pytest
from manual import blocks
from workspace import EXAMPLES


@pytest.fixture
def bank(space):
    shutil.copytree(EXAMPLES / "bank", space.folder, dirs_exist_ok=True)
    return space


def test_the_guides_commands_succeed_and_print_what_it_shows(space):
    shutil.copytree(EXAMPLES, space.folder / "examples")
    lines = "".join(blocks("audit.md", "sh")).splitlines()
    runs = [space.run(*shlex.split(line)[1:]) for line in lines]
    assert [done.code for done in runs] == [0, 0, 0, 0]
    assert runs[0].out.endswith(blocks("audit.md", "text")[0])


def test_the_page_on_examples_shows_the_files_and_what_their_audit_prints(space):
    folder = shutil.copytree(EXAMPLES / "rounding", space.folder / "examples/rounding")
    assert blocks("examples.md", "dafny")[0] == (folder / "rounding.dfy").read_text("utf-8")
    assert blocks("examples.md", "json")[0] == (folder / "claims.json").read_text("utf-8")
    done = space.run(*shlex.split(blocks("examples.md", "sh")[0])[1:])
    assert (done.code, done.out) == (1, blocks("examples.md", "text")[0])


def test_the_guides_claims_are_audited_and_it_names_every_field(bank):
    bank.write("claims.json", blocks("audit.md", "json")[0])
    report = json.loads(bank.audit("--format", "json").out)
    assert [each["status"] for each in report["results"]] == ["unjudged", "unjudged", "uncovered"]
    section = (EXAMPLES.parent / "docs/audit.md").read_text("utf-8").partition("### JSON")[2]
    assert [name for name in (*report, *report["results"][0]) if f"`{name}`" not in section] == []


def test_the_workflow_reports_first_and_fails_last(bank):
    commands = re.findall(r"run: dafcheck ([^>\n]*)", blocks("ci.md", "yaml")[0])
    codes = [bank.run(*shlex.split(commands[0])).code]
    jobs = bank.runner.jobs
    codes += [bank.run(*shlex.split(each)).code for each in commands[1:]]
    assert (codes, bank.runner.jobs) == ([0, 0, 1], jobs)
    assert len(json.loads((bank.folder / "audit.sarif").read_text())["runs"][0]["results"]) == 2
