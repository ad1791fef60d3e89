"""The resource limit in proportion to the reference's."""

import json

import pytest

from dafcheck.errors import InputError
from dafcheck.tasks import score
from dafcheck.tasks.rewards import compute_score

EASY = "method M(x: bv32, y: bv32) returns (r: int)\n  ensures r == 1\n{\n  r := 1;\n}\n"
SPLIT = "(x & 0x1f) * (y & 0x1f) == (x & 0x1f) * (y & 0x1c) + (x & 0x1f) * (y & 3)"
COSTLY = EASY.replace("1;\n", f"1;\n  assert {SPLIT};\n")
"""Z3 needs a few million units for this assertion."""


def row_with(reference):
    return {"id": "m", "task": "proof-annotations", "modified_input": EASY, "output": reference}


def test_a_right_answer_that_costs_far_more_than_the_reference_runs_out():
    assert score(row_with(EASY), COSTLY).passed
    assert score(row_with(EASY), EASY, resource_factor=1).passed
    assert compute_score("", COSTLY, row_with(EASY), resource_factor=10)["outcome"] == "timeout"


def test_the_limit_follows_the_reference():
    assert score(row_with(COSTLY), COSTLY, resource_factor=1).passed
    assert score(row_with(EASY), COSTLY, resource_factor=1e6).passed


def test_a_reference_that_fails_is_no_measure():
    failing = EASY.replace("1;\n", "1;\n  assert x == y;\n")
    assert score(row_with(failing), COSTLY, resource_factor=1).passed


def test_results_record_the_factor(cli, jsonl):
    jsonl("rows.jsonl", [row_with(EASY)])
    jsonl("answers.jsonl", [{"id": "m", "answer": ""}])
    done = cli("tasks", "score", "rows.jsonl", "--answers=answers.jsonl", "--resource-factor=4")
    assert json.loads(done.stdout)["resource_factor"] == 4


@pytest.mark.parametrize("factor", [0.5, "10", True, float("nan"), float("inf")])
def test_a_factor_that_is_no_number_of_at_least_one_is_refused(factor):
    with pytest.raises(InputError, match="at least 1"):
        score(row_with(EASY), EASY, resource_factor=factor)
