"""The list of probes, and what becomes of one that raises."""

import re
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest

from dafcheck.audit import examiner, inquiries
from dafcheck.audit.examination import Depth
from dafcheck.audit.finding import Level
from dafcheck.audit.probes import catalogue, dead_case
from dafcheck.dafny.project import Project
from dafcheck.storage.cache import Cache
from dafcheck.workers.faults import Crash

MANUAL = Path(__file__).parents[3] / "docs" / "probes.md"
SOURCE = """
function Fee(level: int, days: int): int { level }
lemma Secret(level: int) ensures Fee(level, 1) == level {}
"""


def examined_with_a_probe_that_raises(error):
    def inquiry(_):
        yield []
        raise error

    probes = [replace(dead_case.PROBE, id="faulty", inquiry=inquiry), *catalogue.PROBES]
    with patch.object(inquiries, "inquire", lambda subject: catalogue.inquire(subject, probes)):
        return examiner.survey(Project.of_text(SOURCE), ["Secret"], Depth.PROBE, Cache(None), "")


def test_a_probe_that_raises_leaves_a_note_and_the_others_keep_their_findings(pool):
    [examination] = pool.run(examined_with_a_probe_that_raises, KeyError("Secret")).found
    found, note = examination.findings
    assert (found.probe, found.level) == ("ignored-argument", Level.WARNING)
    assert (note.probe, note.level) == ("broken-probe", Level.NOTE)
    assert "`faulty`" in note.message and "KeyError" in note.message
    assert "Secret" not in note.message
    assert not examination.repeatable


def test_a_fault_of_dafny_is_not_taken_for_a_bug_in_a_probe():
    def inquiry(_):
        yield []
        raise Crash("Dafny crashed")

    with pytest.raises(Crash):
        running = catalogue.inquire(None, [replace(dead_case.PROBE, inquiry=inquiry)])
        next(running)
        running.send({})


def test_the_manual_lists_every_probe_and_no_other():
    listed = re.findall(r"^\| \[`([a-z-]+)`\]\(#\1\) \|", MANUAL.read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(catalogue.SUMMARIES)


def test_no_two_probes_have_the_same_rank():
    assert len({probe.rank for probe in catalogue.PROBES}) == len(catalogue.PROBES)
