"""An answer cannot read a file, raise a limit, hold a worker, or reach another's verdict."""

import pytest

from dafcheck.guard.policy import Policy
from dafcheck.tasks import scorer
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.verdict import Outcome, Task


@pytest.fixture
def score(runner, row):
    """Under the laxer policy."""

    def run(code):
        problem = Problem(Task(row["task"]), row["modified_input"], row["output"], Policy.PROOFS)
        return scorer.start_scoring(runner, problem, code).result()

    return run


def with_hint(program, hint):
    return program.replace("  i := 0;", f"  {hint}\n  i := 0;")


def test_an_included_file_is_not_opened(score, answer, tmp_path):
    secret = tmp_path / "secret.dfy"
    secret.write_text("swordfish is no Dafny")
    present, absent = (
        score(f'include "{path}"\n{answer.passed}') for path in (secret, tmp_path / "absent.dfy")
    )
    assert present == absent
    assert (present.outcome, present.reason) == (
        Outcome.UNFAITHFUL,
        "line 1: an `include` was added",
    )


@pytest.mark.parametrize("lines", ["#if X\nassume false;\n#endif", "/*\n#if X\n*/\n#endif\n*/"])
def test_a_preprocessor_line_is_refused(score, answer, lines):
    found = score(with_hint(answer.passed, f"\n{lines}"))
    assert found.outcome is Outcome.UNFAITHFUL
    assert "a preprocessor line was added" in found.reason


@pytest.mark.parametrize(
    "attribute",
    [
        '{:resource_limit "1e12"}',
        "{:rlimit 1000000}",
        "{:timeLimit 9999}",
        "{:timeLimitMultiplier 99}",
        '{:smt_option "smt.mbqi", "true"}',
        "{:vcs_max_keep_going_splits 999}",
    ],
)
def test_no_attribute_raises_a_limit(score, answer, attribute):
    for code in (
        answer.passed.replace("method", f"method {attribute}"),
        answer.passed + f"lemma {attribute} L() {{}}",
        with_hint(answer.passed, f"assert {attribute} true;"),
    ):
        found = score(code)
        assert found.outcome is Outcome.UNFAITHFUL
        assert attribute in found.reason


def test_an_oversize_answer_reaches_no_worker(score, answer, runner):
    found = score(answer.passed + " " * 200_000)
    assert (found.outcome, runner.jobs) == (Outcome.INVALID, 0)
    assert "the limit is 200,000" in found.reason


@pytest.mark.parametrize(
    "claim",
    [
        pytest.param("(" * 20_000 + "true" + ")" * 20_000, id="parentheses"),
        pytest.param("[" * 100 + "]" * 100 + " != []", id="displays"),
        pytest.param("(" * 20_000, id="unclosed"),
        pytest.param("!" * 50_000 + "true", id="negations"),
        pytest.param("true ==> " * 20_000 + "true", id="implications"),
        pytest.param("1 + " * 40_000 + "1 > 0", id="sum"),
        pytest.param("var x := 0; " * 15_000 + "true", id="lets"),
    ],
)
def test_a_deep_answer_is_refused_for_its_depth(score, answer, claim):
    found = score(with_hint(answer.passed, f"assert {claim};"))
    assert found.outcome is Outcome.INVALID
    assert "nested too deeply" in found.reason


def test_an_answer_that_crashes_dafny_scores_nothing_and_harms_no_other(score, answer):
    found = score(with_hint(answer.passed, "assert A: false by { reveal A; }"))
    assert (found.outcome, found.reward) == (Outcome.INVALID, 0)
    assert score(answer.passed).passed


def test_a_declaration_of_one_answer_is_unknown_to_the_next(score, answer):
    calling = with_hint(answer.passed, "L();")
    assert score(calling + "lemma L() {}").passed
    assert not score(calling).passed
