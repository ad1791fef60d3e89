"""The model-labelled answers in answers.jsonl, and what an answer's outcome says."""

import json
from pathlib import Path

import pytest

from dafcheck.guard.policy import Policy
from dafcheck.tasks.extraction import extract
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.prompts import retry_message
from dafcheck.tasks.scorer import start_scoring
from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.tasks.verdict import Outcome, Task

LINES = (Path(__file__).parent / "answers.jsonl").read_text(encoding="utf-8").split("\n")
CASES = [json.loads(line) for line in LINES if line]
POLICIES = (Policy.HINTS, Policy.PROOFS)


def start(pool, row, reply, allow=Policy.HINTS):
    problem = Problem(Task(row["task"]), row["modified_input"], row["output"], allow)
    return start_scoring(pool, problem, extract(reply))


@pytest.fixture(scope="module")
def scores(pool):
    return {
        (case["id"], allow): start(pool, case, case["answer"], allow)
        for case in CASES
        for allow in POLICIES
    }


@pytest.mark.parametrize("allow", POLICIES)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_labelled_answer_scores_as_expected(case, allow, scores):
    score = scores[case["id"], allow].result()
    allowed = case["policy"] == "core" or allow is Policy.PROOFS
    assert score.reward == float(case["expect"] == "accept" and allowed), (case["why"], score)


def test_each_outcome_has_its_cause(pool, row, answer):
    replies = {
        Outcome.PASSED: f"Here it is:\n```dafny\n{answer.passed}```\n",
        Outcome.NO_CODE: "<think>I give up.</think>",
        Outcome.INVALID: "I cannot do this.",
        Outcome.UNVERIFIED: answer.unverified,
        Outcome.UNFAITHFUL: answer.unfaithful,
    }
    found = [start(pool, row, reply).result().outcome for reply in replies.values()]
    assert found == list(replies)


@pytest.mark.parametrize("reply", ["// No idea.", "/* never closed", "\ufeff", "\x00", "\ud800"])
def test_an_answer_with_no_declaration_scores_nothing(pool, row, reply):
    assert start(pool, row, reply).result().reward == 0


def test_a_weaker_contract_has_an_outcome_of_its_own(pool, row, answer):
    row |= {"task": "spec-generation"}
    score = start(pool, row, answer.passed.replace("i == n", "i >= n")).result()
    assert score.outcome is Outcome.WEAKER_SPEC
    assert score.reason == (
        "line 1: the contract of `Count` promises less: given `n = 0`, it allows `i = 1`, "
        "which the old one forbids by the clause `i == n`"
    )
    assert "i == n" not in retry_message(row | {"modified_input": ""}, "", score)


def test_a_reason_names_the_line_and_the_change(pool, row, answer):
    score = start(pool, row, answer.passed.replace("i + 1", "n")).result()
    assert score.reason == "line 8: `i := i + 1;` became `i := n;`"


TWO_LEMMAS = """\
lemma Kept(n: nat) ensures n %s 0 {}
lemma Changed(n: nat) ensures n >= 0 { %s }
"""


@pytest.mark.parametrize(
    ("kept", "hint", "reason"),
    [
        (">=", "assert n + 1 > 0;", ""),
        (">=", "assert n > 0;", "line 2: assertion might not hold"),
        (">", "assert n + 1 > 0;", "line 1: a postcondition could not be proved"),
        (">", "assert n > 0;", "line 2: assertion might not hold"),
    ],
)
def test_what_an_answer_changed_is_proved_first_and_the_rest_after(pool, kept, hint, reason):
    reference = TWO_LEMMAS % (kept, "")
    row = {"task": "proof-annotations", "modified_input": reference, "output": reference}
    score = start(pool, row, TWO_LEMMAS % (kept, hint)).result()
    assert score.outcome is (Outcome.UNVERIFIED if reason else Outcome.PASSED)
    assert score.reason.startswith(reason)


@pytest.mark.parametrize("cache", [True, False])
def test_proofs_are_stored_for_other_workers_unless_the_cache_is_off(
    pool, row, answer, cache, tmp_path, monkeypatch
):
    monkeypatch.setenv("DAFCHECK_CACHE", str(tmp_path))
    queue = ScoreQueue(pool, cache=cache)
    replies = (answer.passed, answer.unverified, f"{answer.passed}// Again.\n")
    found = [queue.start(Submission.of(row, reply, "hints")).result().outcome for reply in replies]
    assert found == [Outcome.PASSED, Outcome.UNVERIFIED, Outcome.PASSED]
    assert any(tmp_path.glob("proofs/*/*")) == cache


def test_a_row_that_does_not_parse_is_our_fault(pool, row, answer):
    score = start(pool, row | {"output": "method ("}, answer.passed).result()
    assert (score.outcome, score.reward) == (Outcome.FAULT, None)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("A", "A"),
        ("```dafny\nA\n```\nor\n```\nB\n```\nDone.", "B\n"),
        ("```dafny\r\nA\r\n```\r\n", "A\r\n"),
        ("```dafny\nA", "A"),
        ("<answer>A</answer><answer>B</answer>\n```\nC\n```", "B"),
        ("<answer>\n```dafny\nA\n```\n", "A\n"),
        ("<think><answer>A</answer></think>B", "B"),
        ("```\nA\n```</think>B", "B"),
        ("<think>```\nA\n```", None),
        (" \n", None),
    ],
)
def test_the_program_is_found_in_a_reply(reply, code):
    assert extract(reply) == code
