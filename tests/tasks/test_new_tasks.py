"""Scoring `implementation` and `lemma-proof`, whose rows need no reference."""

import pytest
from guard_cases import all_cases

from dafcheck.errors import InputError
from dafcheck.guard.policy import Policy
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.rows import Row
from dafcheck.tasks.scorer import start_scoring

STUB = "method Abs(x: int) returns (r: int) ensures r >= 0 && r in {x, -x} { assume false; }\n"
LIBRARY = """\
module Math {
  function {:axiom} log(x: real): real
  lemma {:axiom} LogOne() ensures log(1.0) == 0.0
  predicate {:axiom} pos(x: real) ensures x > 0.0
}
import opened Math
"""
GOAL = 'include "../library.dfy"\nlemma Goal() ensures log(1.0) <= 0.0 {}\n'


def scored(pool, code, **row):
    return start_scoring(pool, Problem.of(Row.of(row), Policy.HINTS), code).result()


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        (STUB.replace("assume false;", "r := if x < 0 then -x else x;"), "passed"),
        (STUB, "unfaithful"),
        (STUB.replace("{ assume false; }", ""), "unfaithful"),
        (STUB.replace("assume false;", "r := x;"), "unverified"),
        (STUB.replace("r >= 0 && ", "").replace("assume false;", "r := x;"), "unfaithful"),
    ],
)
def test_an_implementation_is_scored_as_code_whatever_is_allowed(pool, code, outcome):
    assert scored(pool, code, task="implementation", modified_input=STUB).outcome == outcome


@pytest.mark.parametrize(
    ("code", "outcome", "words"),
    [
        (GOAL.replace("{}", "{ LogOne(); }"), "passed", ""),
        (GOAL.replace("{}", "{ LogOne(); }").partition("\n")[2], "passed", ""),
        (GOAL, "unverified", "line 2"),
        (GOAL.replace("{}", ""), "unfaithful", ""),
        (GOAL.replace("{}", "{ assume false; }"), "unfaithful", "assume"),
        (GOAL.replace("{}", "{ var b := pos(0.0); }"), "unfaithful", "`Math.pos`"),
        (GOAL + "ghost function log(x: real): real { 0.0 }", "unfaithful", "log"),
        (GOAL + "function log(x: real): real { 0.0 }", "unfaithful", "log"),
        ('include "other.dfy"\n' + GOAL.replace("{}", "{ LogOne(); }"), "unfaithful", "include"),
    ],
)
def test_a_proof_may_use_the_library_and_nothing_else(pool, code, outcome, words):
    score = scored(pool, code, task="lemma-proof", modified_input=GOAL, library=LIBRARY)
    assert score.outcome == outcome and words in score.reason, score


@pytest.mark.parametrize("output", ["", "lemma L(n: nat) ensures n >= 0 {}"])
def test_a_lemma_that_is_given_with_no_body_must_gain_one(pool, output):
    given = "lemma L(n: nat) ensures n >= 0"
    row = {"task": "lemma-proof", "modified_input": given, "output": output}
    assert "still has no proof" in scored(pool, given, **row).reason
    assert scored(pool, given + " {}", **row).passed


@pytest.mark.parametrize(
    ("task", "case", "words"),
    [
        ("implementation", "a refinement that gives a body may not shadow", "means something else"),
        ("implementation", "a new function may not capture the argument", "now means `B.G`"),
        ("implementation", "a by method half may not reach itself", "can come to run itself"),
        ("implementation", "a method is fixed where an old assume", "makes an assumption after"),
        ("lemma-proof", "a new function may not capture the argument of an axiom in a k", "`B.G`"),
        ("lemma-proof", "a new predicate may not capture a name in an inherited", "`B.P`"),
    ],
)
def test_an_answer_is_refused_what_the_guard_refuses(pool, task, case, words):
    edit = next(one for one in all_cases() if one.name.startswith(case))
    score = scored(pool, edit.after, task=task, modified_input=edit.before)
    assert score.outcome == "unfaithful" and words in score.reason, score


def test_only_the_six_tasks_need_an_output():
    assert Row.of({"task": "lemma-proof", "modified_input": GOAL, "output": None}).output == ""
    with pytest.raises(InputError, match="`output` is missing"):
        Row.of({"task": "single-hint", "modified_input": GOAL})
