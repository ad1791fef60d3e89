"""Dafny checks the situation with which a model disputes a claim."""

import json

import fake_judge
import pytest
from auditor import Auditor

from dafcheck.audit.claims import read_claims
from dafcheck.audit.examination import Depth
from dafcheck.audit.examples.result import Standing
from dafcheck.audit.result import Cause, Status
from dafcheck.models.choice import Access

PROGRAM = """\
method Larger(a: int, b: int) returns (r: int)
  ensures r >= a
  ensures r >= b
{ r := if a < b then b else a; }

class Tank {
  var level: int
  constructor(start: int) ensures level == start { level := start; }
  method Fill() requires level < 5 modifies this { level := 9; }
}
"""
TOO_LARGE = {"given": {"a": "1", "b": "2"}, "reject": {"r": "3"}}
TOO_SMALL = {"given": {"a": "1", "b": "2"}, "reject": {"r": "1"}}
MISNAMED = {"given": {"x": "1"}}
MATCH = None


@pytest.fixture
def audit(pool, tmp_path):
    (tmp_path / "a.dfy").write_text(PROGRAM)

    def run(backend="files", **claim):
        claim = {
            "requirement": f"The larger. {fake_judge.WRONG}",
            "lemmaName": "Larger",
            "file": "a.dfy",
            **claim,
        }
        (tmp_path / "claims.json").write_text(json.dumps([claim]))
        auditor = Auditor(pool, Access(backend, replies=tmp_path / "replies"), depth=Depth.VERIFY)
        return auditor.audit(read_claims(tmp_path / "claims.json")).results[0]

    def answered(first, second=MATCH, rounds=4, **claim):
        requests, model = [], fake_judge.offering(first, second)
        while (result := run(**claim)).cause is Cause.AWAITED and len(requests) < rounds:
            requests += fake_judge.answer_files(tmp_path / "replies", model)
        return result, requests

    answered.replay = lambda: run("none")
    return answered


@pytest.mark.parametrize(
    ("example", "standing"), [(TOO_LARGE, Standing.PROVED), (MISNAMED, Standing.UNDECIDED)]
)
def test_a_dispute_that_is_not_refuted_costs_two_calls(audit, example, standing):
    result, requests = audit(example)
    assert (result.status, result.judgement.standing) == (Status.DISPUTED, standing)
    assert [request["pass"] for request in requests] == ["informalize", "compare"]


@pytest.mark.parametrize(
    ("second", "standing"), [(TOO_LARGE, Standing.PROVED), (TOO_SMALL, Standing.REFUTED)]
)
def test_a_refuted_reply_is_asked_for_once_more_with_the_fact(audit, second, standing):
    result, [_, _, again] = audit(TOO_SMALL, second)
    assert "`ensures r >= b` forbids `r = 1`" in again["user"]
    assert (result.status, result.judgement.standing) == (Status.DISPUTED, standing)
    assert audit.replay().judgement == result.judgement


def test_a_dispute_is_not_withdrawn_in_silence(audit):
    result, _ = audit(TOO_SMALL, MATCH)
    assert result.status is Status.CONFIRMED
    assert "withdrew when Dafny refuted its counter-example" in result.notes[0]


def test_a_refuted_dispute_stands_while_there_is_no_second_reply(audit):
    result, _ = audit(TOO_SMALL, rounds=2)
    assert result.cause is Cause.AWAITED
    replayed = audit.replay()
    assert (replayed.status, replayed.judgement.standing) == (Status.DISPUTED, Standing.REFUTED)


def test_a_clause_that_the_model_did_not_see_refutes_nothing(audit):
    result, requests = audit(TOO_SMALL, clause={"ensures": 1})
    assert (result.status, len(requests)) == (Status.DISPUTED, 2)
    assert result.judgement.standing is not Standing.REFUTED


def test_the_second_pass_is_told_how_to_build_an_object(audit):
    result, [blind, second] = audit({"given": {"this": "new Tank(5)"}}, lemmaName="Fill")
    [item] = fake_judge.items_of(second["user"])
    assert item["objects"] == ["class Tank {", "  constructor(start: int)", "}"]
    assert "constructor" not in blind["user"]
    assert result.judgement.standing is Standing.PROVED
