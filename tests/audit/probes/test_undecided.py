"""An attempt that Dafny leaves undecided never makes a finding graver than a proof would."""

from unittest.mock import patch

import pytest

from dafcheck.audit.examination import Depth
from dafcheck.audit.examiner import survey
from dafcheck.dafny.project import Project
from dafcheck.proving.ending import Ending
from dafcheck.proving.prover import Prover
from dafcheck.storage.cache import Cache

SOURCE = """
function Size(n: int): nat { if n < 0 then -n else n }
lemma ByType(n: int) ensures Size(n) >= 0 {}

function Step(n: int): int { n + 1 }
lemma Inferred(n: int) requires Step(n) > 5 ensures Step(n) > 4 {}

predicate Both(n: int) requires n < n { n > 0 }
lemma Unreachable(n: int) ensures n < n ==> Both(n) ensures Step(n) == n + 1 {}

predicate Never(n: int) { n < 0 && n > 0 }
predicate Outer(n: int) { Never(n) && n > 3 }
lemma PassedOn(n: int) ensures Outer(n) || Step(n) == n + 1 {}

lemma Silent(n: int) requires n > 7 ensures n > 7 ==> Step(n) == n + 1 {}

lemma Implied(n: int) ensures Step(n) <= n + 1 ensures Step(n) >= n + 1 {}

class Box { var size: int }
method Zero(box: Box) returns (r: int) ensures r == 0 { r := 0; }

method Single(box: Box) returns (s: seq<int>) ensures |s| == 1 { s := [1]; }
"""


def examined(name, undecided, ending, cache):
    """Examine a declaration, with this ending for each attempt whose text has `undecided`."""
    settle = Prover._try

    def interrupted(prover, attempts):
        cut_short = {attempt: ending for attempt in attempts if undecided in attempt.evidence}
        return settle(prover, [one for one in attempts if one not in cut_short]) | cut_short

    with patch.object(Prover, "_try", interrupted):
        return survey(Project.of_text(SOURCE), [name], Depth.PROBE, cache, "").found[0]


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path)


@pytest.mark.parametrize(
    ("name", "undecided", "words", "level"),
    [
        ("ByType", "any0", "holds with every definition hidden.", "warning"),
        ("Inferred", "SaysNothing(n: int)\n  ensures", "from its premises alone", "warning"),
        ("Unreachable", "Both_IsAlwaysFalse", "`Both`", None),
        ("PassedOn", "Never_IsAlwaysFalse", "`Outer` is false", "note"),
        ("Silent", "IsSilent", "It still holds without", "note"),
        ("Implied", "IsImplied", "It still holds with", "note"),
        ("Zero", "HasOneAnswer", "A body that only returns", "note"),
        ("Single", "assert s == if |s| == 0 then s else s[1..]", "moved last", "note"),
    ],
)
def test_an_undecided_attempt_gives_no_defect_and_no_further_warning(
    pool, cache, name, undecided, words, level
):
    hurried = pool.run(examined, name, undecided, Ending.TIMED_OUT, cache)
    assert hurried.tally.exhausted and not hurried.repeatable
    levels = {finding.level for finding in hurried.findings if words in finding.message}
    assert levels == ({level} if level else set())

    # The time-out was not stored, so this run proves what that one could not.
    patient = pool.run(examined, name, "in no attempt", Ending.TIMED_OUT, cache)
    assert not patient.tally.exhausted and patient.repeatable
    assert grave(hurried) <= grave(patient)


def grave(examination):
    return {(found.probe, found.level) for found in examination.findings if found.level != "note"}
