"""The workflows of docs/ci.md."""

import json
import os
import subprocess
import sys

import pytest
import yaml
from guard_repository import Repository
from manual import ROOT, blocks

WORKFLOWS = blocks("ci.md", "yaml")


def steps_of(workflow):
    [job] = yaml.safe_load(workflow)["jobs"].values()
    return job["steps"]


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=["audit", "pull request"])
def test_a_workflow_passes_actionlint(workflow):
    done = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=["audit", "pull request"])
def test_no_failure_skips_the_deciding_step_or_the_saving_of_the_cache(workflow):
    steps = steps_of(workflow)
    deciding = [step for step in steps if step.get("run", "").startswith("dafcheck ")][-1]
    assert "--exit-zero" not in deciding["run"] and "continue-on-error" not in deciding
    saving = [step for step in steps if "cache/save" in step.get("uses", "")]
    assert all(step["if"] == "${{ !cancelled() }}" for step in (deciding, *saving))
    assert all(step["continue-on-error"] for step in steps if "upload" in step.get("uses", ""))


def test_a_pull_request_that_weakens_a_contract_gets_a_comment_and_fails(tmp_path, pool):
    repository = Repository(tmp_path / "repository", pool)
    for side in ("before", "after"):
        repository.commit({"bank.dfy": (ROOT / "examples/diff" / f"{side}.dfy").read_text()})
    env = os.environ | {"RUNNER_TEMP": str(tmp_path), "DAFCHECK_JOBS": "1"}
    commands = [step.get("run", "") for step in steps_of(WORKFLOWS[1])]
    codes = [
        subprocess.run(
            ["sh", "-c", f'"$0" -m {command}', sys.executable], cwd=repository.root, env=env
        ).returncode
        for command in commands
        if command.startswith("dafcheck ")
    ]
    assert codes == [0, 1]
    assert "### Weaker: `Withdraw`" in (tmp_path / "diff.md").read_text()
    assert json.loads((tmp_path / "guard.sarif").read_text())["runs"][0]["results"]
