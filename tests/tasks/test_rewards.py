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
    with pytest.raises(InputError, match="the column `output` is missing"):
        trl_reward(completions=[answer.passed], **columns(row, 1))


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


def test_a_fault_is_never_a_wrong_answer(runner, row, answer, monkeypatch):
    monkeypatch.setattr("dafcheck.tasks.submissions.shared_runner", lambda _scheduler: runner)
    runner.poison = "// hit"
    hit = answer.passed + "// hit"
    assert (trl_reward(completions=[hit] * 2, **columns(row, 2)), runner.jobs) == ([None] * 2, 1)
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


def test_a_worker_imports_nothing_heavy():
    code = "import sys, dafcheck.tasks.building.drafts; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "dafcheck.tasks.scorer" in loaded.split()
    assert not {"pydantic", "jinja2", "click", "sqlite3"} & set(loaded.split())
