"""The examples in docs/tasks.md, docs/runs.md and docs/rewards.md, run as they are written."""

import json
import shlex
import sys
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet
import pytest
from manual import ROOT, blocks

from dafcheck.cli.main import dafcheck
from dafcheck.tasks.rows import read_rows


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


def test_the_reports_in_the_manual_are_real(follow, jsonl, pool, monkeypatch, capsys):
    follow("runs.md")
    floor, comparison = blocks("runs.md", "text")
    assert floor in capsys.readouterr().out
    rows = read_rows([Path("rows")]).values()
    jsonl("answers.jsonl", [{"id": row.id, "answer": row.output} for row in rows])
    monkeypatch.setattr("dafcheck.cli.tasks.score.Pool", lambda _: nullcontext(pool))
    for line in (
        "score rows --answers answers.jsonl -o reference.jsonl",
        "report floor reference.jsonl",
    ):
        dafcheck.main(["tasks", *line.split()], standalone_mode=False)
    assert comparison in capsys.readouterr().out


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


def test_the_verl_settings_name_a_reward_that_scores_the_rows(follow):
    follow("rewards.md")
    settings = dict(word.split("=") for word in blocks("rewards.md", "text")[0].split())
    module = import_module(settings["reward.custom_reward_function.path"].removeprefix("pkg://"))
    reward = getattr(module, settings["reward.custom_reward_function.name"])
    for files in ("data.train_files", "data.val_files"):
        row = pyarrow.parquet.read_table(settings[files]).to_pylist()[0]
        truth = row["reward_model"]["ground_truth"]
        scored = reward(
            data_source=row["data_source"],
            solution_str=json.loads(truth)["output"],
            ground_truth=truth,
            extra_info=row["extra_info"],
        )
        assert scored["score"] == 1


def test_the_staged_example_gives_part_of_the_reward(row, answer):
    exec(blocks("rewards.md", "python")[1], names := {})
    columns = {name: [value] * 2 for name, value in row.items()}
    assert names["staged"](completions=[answer.unverified, ""], **columns) == [0.2, -0.2]
