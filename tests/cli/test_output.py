"""Where output goes: never over an input, and never as a command to a CI system."""

import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from dafcheck.audit.reports import FORMATS

COMMANDS = "x\n \t::error::a\n##[error]b ##vso[task.complete]c ##teamcity[buildProblem]"
OBEYED = re.compile(r"^\s*::|##(vso|teamcity)?\[", re.MULTILINE)


@pytest.mark.parametrize("form", FORMATS)
def test_no_users_text_becomes_a_ci_command(space, form):
    space.write("a.dfy", "lemma L() ensures forall n: nat\n  :: n >= 0 {}")
    space.claim("L", COMMANDS, None, requirement=COMMANDS)
    done = space.audit("--format", form, "--no-probes")
    assert "error" in done.out and "teamcity" in done.err
    assert not OBEYED.search(done.out + done.err)
    if form == "json":
        assert json.loads(done.out)["results"][0]["requirement"] == COMMANDS
    if form == "junit":
        case = ElementTree.fromstring(done.out)[0][0]
        assert "##vso[" in case.get("name") and case.get("time") == "0"


def test_a_usage_error_holds_no_ci_command(space):
    done = space.run("doctor", COMMANDS)
    assert done.code == 2 and "teamcity" in done.err
    assert not OBEYED.search(done.err)


@pytest.mark.parametrize("target", ["b.dfy", "spare.dfy", "dfyconfig.toml", "link.txt", "hard.txt"])
def test_a_report_overwrites_no_source_under_any_name(space, target):
    space.write("a.dfy", 'include "b.dfy"\nlemma L() ensures One() == 1 {}')
    included = space.write("b.dfy", "function One(): nat { 1 }")
    space.write("spare.dfy", "// Mine.")
    space.write("dfyconfig.toml", 'includes = ["a.dfy"]')
    (space.folder / "link.txt").symlink_to(included)
    (space.folder / "hard.txt").hardlink_to(included)
    space.claim("L")
    before = (space.folder / target).read_bytes()
    assert space.audit("--no-probes", "-o", target).code == 2
    assert (space.folder / target).read_bytes() == before


def test_a_closed_pipe_is_no_finding_and_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "dafcheck", "--version"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_plain_text_in_a_file_named_for_another_format_is_pointed_out(space):
    space.write("a.dfy", "lemma L() ensures 1 < 2 {}")
    space.claim("L")
    page = space.folder / "report.html"
    assert "has plain text" in space.audit("--no-probes", "-o", page).err
    assert "has plain text" not in space.audit("--no-probes", "-o", page, "--format", "html").err


@pytest.mark.parametrize("command", ["audit", "init"])
def test_a_document_of_requirements_in_the_wrong_place_leads_to_the_right_one(space, command):
    done = space.run(command, space.write("needs.md", "# Needs\n\n- REQ-1: It holds.\n"))
    assert done.code == 2 and "--from" in done.err


def test_a_lost_body_is_named_once(space):
    heading = "method F(x: int) returns (r: int)\n  ensures r > x\n"
    sides = space.write("a.dfy", heading + "{ r := x + 1; }"), space.write("b.dfy", heading)
    assert "`method F` lost its body [" in space.run("guard", *sides, "--allow", "code").out
