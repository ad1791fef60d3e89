"""`spec-generation`: an equivalent contract passes, and a refusal says why."""

import json
from pathlib import Path

import pytest

from dafcheck.guard.policy import Policy
from dafcheck.tasks.extraction import extract
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.scorer import score_of
from dafcheck.tasks.verdict import Task

LINES = (Path(__file__).parent / "misjudged.jsonl").read_text(encoding="utf-8").splitlines()
ANSWERS = [case for case in map(json.loads, LINES) if case["expect"] != "unfair-row"]
POWER = "function P(n: nat): nat { if n == 0 then 1 else 2 * P(n - 1) }\n"
SWAP = "method M(a: array<int>) requires a.Length == 2 modifies a @ { a[0], a[1] := a[1], a[0]; }"
SWAPPED = "ensures multiset(a[..]) == old(multiset(a[..]))"
LOOP = "{ r := 1; for i := 0 to n invariant r == P(i) && r > 0 { r := 2 * r; } %s }"


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case["name"])
def test_an_answer_that_was_misjudged_scores_as_it_is_labelled(pool, case):
    problem = Problem(
        Task(case["task"]), case["modified_input"], case["output"], Policy(case["allow"])
    )
    score = pool.run(score_of, problem, extract(case["answer"], case["modified_input"]))
    assert score.passed == (case["expect"] == "accept"), score


@pytest.mark.parametrize(
    ("program", "reference", "answer", "reason"),
    [
        (
            "method M(s: seq<int>) returns (r: seq<int>) @ { r := s; }",
            "ensures forall i :: 0 <= i < |r| ==> r[i] in s",
            "ensures multiset(r) == multiset(s)",
            "",
        ),
        (
            "method M(s: seq<int>) returns (r: int) @ { assert s[0] in s; r := 1 / s[0]; }",
            "requires |s| > 0 && forall x :: x in s ==> x > 0",
            "requires |s| > 0 && forall i :: 0 <= i < |s| ==> s[i] > 0",
            "",
        ),
        (
            POWER + "method M(n: nat) returns (r: int, free: int) @ " + LOOP % "free := 0;",
            "ensures r > 0",
            "ensures r == P(n)",
            "",
        ),
        (
            POWER
            + "class C { var v: int method M(n: nat) returns (r: int) modifies this @ "
            + LOOP % "v := r;"
            + " }",
            "ensures v > 0",
            "ensures v == r == P(n)",
            "",
        ),
        (
            POWER + "class C { var v: int ghost var g: int method M(n: nat) returns (r: int) "
            "modifies this @ " + LOOP % "v := r; g := 0;" + " }",
            "ensures g == 0",
            "ensures v == r == P(n)",
            "could not be proved",
        ),
        (
            "method M(n: int) returns (r: int, ghost g: int) @ { r, g := n, 0; }",
            "ensures g == 0",
            "ensures r == n",
            "`g = 1`, which the old one forbids by the clause `g == 0`",
        ),
        (
            "method M() returns (a: array<int>) @ { a := new int[0]; }",
            "ensures fresh(a)",
            "ensures a.Length == 0",
            "the contract of `M`",
        ),
        (SWAP, SWAPPED, "ensures a[0] == old(a[1])", "afterwards, which the old one forbids"),
        (
            "method M(n: int) returns (r: int) @ { r := n; }",
            "requires n >= 0",
            "requires n > 0 ensures r == n",
            "the old one accepts `n = 0`, which fails `n > 0`",
        ),
        (
            "method M(n: int) returns (r: int) @ { r := 0; assume n == 0; }",
            "ensures r == n",
            "ensures r == 0",
            "promises less",
        ),
        (
            "method M(n: int) returns (r: int) @ { assume n > 0; r := n; }",
            "requires n > 0 ensures r > 0",
            "ensures n > 0 && r == n",
            "each input has a result",
        ),
        (
            "method M(n: int) returns (r: int) @ { assume false; }",
            "ensures r > n",
            "ensures r == n + 1",
            "",
        ),
        (
            "lemma Bad() ensures false method M(n: int) returns (r: int) @ { r := 0; Bad(); }",
            "ensures r == n * n",
            "ensures n == 0 && r == 0",
            "each input has a result",
        ),
        (
            "method M(s: seq<int>, n: nat) returns (r: int) @ { r := s[0]; assert r in s[..n]; }",
            "requires 0 < n <= |s| && forall x :: x in s[..n] ==> x > 0 ensures r > 0",
            "requires 0 < n <= |s| && s[0] > 0 ensures r > 0",
            "",
        ),
    ],
)
def test_a_contract_is_compared_by_its_meaning(pool, program, reference, answer, reason):
    given, output, code = (program.replace("@", clauses) for clauses in ("", reference, answer))
    score = pool.run(score_of, Problem(Task.SPEC_GENERATION, given, output), code)
    assert score.outcome == ("weaker-spec" if reason else "passed") and reason in score.reason, (
        score
    )
