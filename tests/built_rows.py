"""Building a data set in a test, and reading its files."""

import json
from contextlib import nullcontext

import pytest

from dafcheck.cli import tasks


def build(runner, programs, folder, *flags):
    """The command, in this process so that it has the warm workers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dafcheck.cli.tasks.build.open_runner", lambda *_: nullcontext(runner))
        tasks.command.main(["build", str(programs), f"-o{folder}", *flags], standalone_mode=False)
    return folder


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def reasons(folder):
    return {each["test_file"]: each["reason"] for each in lines(folder / "skipped.jsonl")}
