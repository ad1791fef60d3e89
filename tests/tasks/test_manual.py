"""The examples in docs/tasks.md and docs/rewards.md, run as they are written."""

import json
import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from manual import ROOT, blocks

from dafcheck.cli.main import dafcheck


@pytest.fixture
def follow(tmp_path, monkeypatch, pool):
    """Runs a page's commands in this process, with the warm workers. It gives the page's Python."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command in ("build", "run"):
        target = f"dafcheck.cli.tasks.{command}.open_runner"
        monkeypatch.setattr(target, lambda *_: nullcontext(pool))

    def run(page):
        for line in blocks(page, "sh")[0].splitlines():
            assert dafcheck.main(shlex.split(line)[1:], standalone_mode=False) == 0
        return blocks(page, "python")

    return run


def test_the_first_commands_lead_to_a_report_where_only_trivial_rows_pass(follow, capsys):
    exec(follow("tasks.md")[0], {})
    results = [json.loads(line) for line in Path("floor/results.jsonl").read_text().splitlines()]
    assert all(result["passed"] == result["trivial"] for result in results)
    assert "pass@1" in capsys.readouterr().out
    assert Path("report.html").read_text().count("<details>") == sum(
        not result["passed"] for result in results
    )


def test_the_trl_example_rewards_the_right_answer(follow, monkeypatch, tmp_path):
    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    rewards = []

    def trainer(model, reward_funcs, args, train_dataset):
        """Calls the reward as GRPO does, with a group of two completions."""
        row = train_dataset[0]
        group = [[{"role": "assistant", "content": row[k]}] for k in ("output", "modified_input")]
        columns = {name: [value] * 2 for name, value in row.items()}
        batch = {"prompts": columns.pop("prompt"), "completions": group, **columns}
        return SimpleNamespace(train=lambda: rewards.extend(reward_funcs(**batch)))

    monkeypatch.setitem(sys.modules, "trl", SimpleNamespace(GRPOConfig=dict, GRPOTrainer=trainer))
    exec(follow("rewards.md")[0], {})
    assert rewards == [1, 0]


def test_the_verl_example_prints_paths_that_exist(follow, capsys):
    exec(follow("rewards.md")[1], {})
    settings = dict(word.split("=") for word in capsys.readouterr().out.split())
    name = settings.pop("custom_reward_function.name")
    assert all(Path(path).is_file() for path in settings.values())
    assert f"def {name}(" in Path(settings["custom_reward_function.path"]).read_text()
