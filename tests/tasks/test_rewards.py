import importlib.util
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dafcheck.errors import Fault, InputError
from dafcheck.tasks import rewards
from dafcheck.tasks.rewards import compute_score, trl_reward
from dafcheck.tasks.submissions import shared_queue
from dafcheck.tasks.verdict import Outcome


def columns(row, count):
    return {name: [value] * count for name, value in row.items()}


def test_trl_completions_may_be_text_or_messages(row, answer):
    completions = [
        answer.passed,
        [{"role": "assistant", "content": answer.unfaithful}],
        [{"role": "assistant", "content": [{"type": "text", "text": answer.passed}]}],
        [{"role": "assistant", "content": None}, {"role": "tool", "content": answer.passed}],
    ]
    found = trl_reward(prompts=[""] * 4, completions=completions, state=7, **columns(row, 4))
    assert found == [1.0, 0.0, 1.0, 0.0]


def test_a_missing_column_is_named(row, answer):
    del row["output"]
    with pytest.raises(InputError, match="`output`"):
        trl_reward(completions=[answer.passed], **columns(row, 1))
    del row["task"]
    with pytest.raises(InputError, match="the column `task` is missing"):
        trl_reward(completions=[answer.passed], **columns(row, 1))


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"completions": [""], "task": "implementation"}, "`task` must be a list, not of type str"),
        ({"completions": "x"}, "`completions` must be a list"),
        ({}, "nothing to score: pass `completions="),
        ({"completions": ["", ""]}, "its length is 1, and that of `completions` is 2"),
    ],
)
def test_a_call_of_the_wrong_shape_says_what_is_wrong(row, given, said):
    with pytest.raises(InputError, match=said):
        trl_reward(**columns(row, 1) | given)


def test_a_conversation_is_scored_by_the_assistants_last_program(row, answer):
    def said(code):
        return {"role": "assistant", "content": f"```dafny\n{code}```"}

    call = {"type": "function", "function": {"name": "check", "arguments": {"code": answer.passed}}}
    encoded = {"function": {"name": "check", "arguments": json.dumps({"code": answer.passed})}}
    tool, done = {"role": "tool", "content": "ok"}, {"role": "assistant", "content": "It verifies."}
    completions = [
        [said(answer.unverified), tool, said(answer.passed), tool, done],
        [said(answer.passed), tool, said(answer.unverified), tool, done],
        [{"role": "assistant", "content": "", "tool_calls": [call]}, tool, done],
        [{"role": "assistant", "tool_calls": [encoded]}, tool, done],
    ]
    assert trl_reward(completions=completions, **columns(row, 4)) == [1, 0, 1, 1]


def test_a_row_of_another_data_set_has_no_reward(row, answer):
    mixed = {name: [None, value] for name, value in row.items()} | {"task": ["math", row["task"]]}
    assert trl_reward(completions=["42", answer.passed], **mixed) == [None, 1]


def test_each_outcome_can_have_its_own_reward(row, answer):
    staged = {"passed": 2, "unverified": 0.25, "no_code": -1}
    texts = [answer.passed, answer.unverified, answer.unfaithful, ""]
    found = trl_reward(completions=texts, outcome_rewards=staged, **columns(row, 4))
    assert found == [2, 0.25, 0, -1]
    found = compute_score("", answer.unverified, row, outcome_rewards=staged)
    assert found == {"score": 0.25, "acc": 0, "outcome": "unverified"}
    assert {*rewards.REWARDED_OUTCOMES, "fault"} == set(Outcome)


@pytest.mark.parametrize("wrong", [{"verified": 1}, {"fault": 0}, {"passed": "1"}, [1]])
def test_rewards_that_could_never_apply_are_refused(row, wrong):
    with pytest.raises(InputError, match="reward"):
        compute_score("", "", row, outcome_rewards=wrong)


def test_verls_batch_manager_passes_lists(row, answer):
    found = compute_score(
        data_sources=["dafcheck"] * 2,
        solution_strs=[answer.unverified, answer.passed],
        ground_truths=[json.dumps(row)] * 2,
        extra_infos=[None, {}],
        outcome_rewards={"unverified": 0.5},
    )
    assert [result["score"] for result in found] == [0.5, 1]


@pytest.mark.parametrize(
    ("typo", "meant"), [("alow", "allow"), ("server_url", "server"), ("rewards", "outcome_rewards")]
)
def test_a_keyword_that_is_nearly_ours_is_warned_of(row, typo, meant):
    with pytest.warns(UserWarning, match=f"`{typo}`. Did you mean `{meant}`"):
        compute_score("", "", row, **{typo: "x"})
    with pytest.warns(UserWarning, match=f"`{typo}`. Did you mean `{meant}`"):
        trl_reward(completions=[""], **columns(row, 1), **{typo: "x"})


@pytest.mark.filterwarnings("error")
def test_the_trainers_own_keywords_are_not_warned_of(row):
    theirs = dict.fromkeys(["reward_router_address", "reward_model_tokenizer", "trainer_state"])
    assert compute_score("", "", row, **theirs)["score"] == 0
    assert trl_reward(completions=[""], score=[3], **theirs, **columns(row, 1)) == [0]


def test_jobs_caps_the_workers(row):
    assert shared_queue(None, True, 3) is shared_queue(None, True, 3)
    assert shared_queue(None, True, 3).runner.size == 3
    with pytest.raises(InputError, match="at least 1"):
        compute_score("", "", row, jobs=0)


def test_verl_loads_the_reward_from_its_file_and_calls_it_from_threads(row, answer):
    spec = importlib.util.spec_from_file_location("custom_module", rewards.__file__)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(
            lambda text: module.compute_score("dafcheck", text, json.dumps(row), extra=1),
            [answer.passed, answer.unfaithful] * 2,
        )
    right = {"score": 1.0, "acc": 1.0, "outcome": "passed"}
    assert list(found) == [right, {"score": 0.0, "acc": 0.0, "outcome": "unfaithful"}] * 2


def test_a_ground_truth_may_be_the_program_itself(row, answer):
    assert compute_score("", answer.passed, row.pop("output"), row)["score"] == 1


def test_a_fault_is_never_a_wrong_answer(runner, row, answer, monkeypatch, caplog):
    monkeypatch.setattr("dafcheck.tasks.submissions.shared_runner", lambda _scheduler: runner)
    runner.poison = "// hit"
    hit = answer.passed + "// hit"
    assert (trl_reward(completions=[hit] * 2, **columns(row, 2)), runner.jobs) == ([None] * 2, 1)
    assert "could not score 2 of 2 answers" in caplog.text
    with pytest.raises(Fault, match="could not be scored"):
        compute_score("", hit, row)
    assert compute_score("", hit, row, fault_score=0.5)["outcome"] == "fault"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_scores_and_leaves_its_parent_able_to(row, answer):
    assert compute_score("", answer.passed + "// before", row)["score"] == 1
    if not (child := os.fork()):
        try:
            os._exit(int(compute_score("", answer.passed + "// child", row)["score"]) + 6)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert compute_score("", answer.passed + "// after", row)["score"] == 1


def test_a_worker_that_scores_imports_nothing_heavy():
    code = "import sys, dafcheck.workers.worker, dafcheck.tasks.scorer; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "dafcheck.tasks.scorer" in loaded.split()
    assert not {"pydantic", "jinja2", "click", "sqlite3"} & set(loaded.split())
