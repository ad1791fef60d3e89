"""A release's rows and run folders. `test_reports.py` scores its answers and reports on them."""

import shlex

from mock_provider import MockProvider
from released import pins


def test_a_run_is_resumed_with_the_same_results_and_no_request(release, space, monkeypatch):
    _, *arguments = shlex.split((release / "run.txt").read_text("utf-8"))
    with MockProvider(lambda *_: "This was paid for twice.") as mock:
        for name, value in mock.environment().items():
            monkeypatch.setenv(name, value)
        done = space.run(*arguments, *mock.flags())
    assert done.code == 0, done.err
    assert mock.requests == []
    then, now = (pins.read(each / "run/results.jsonl") for each in (release, space.folder))
    assert pins.losses(then, now) == []


def test_a_run_finds_the_reply_files_that_were_written_for_it(release, space):
    flags = ("--task", "termination", "--backend", "files", "--replies", "requests")
    done = space.run("tasks", "run", "rows", "-o", "again", *flags)
    assert done.code == 0, done.err
    assert {each["outcome"] for each in pins.read(space.folder / "again/results.jsonl")} == {
        "passed"
    }


def test_the_same_programs_and_seed_give_the_same_rows(release, space):
    done = space.run("tasks", "build", "corpus", "-o", "again", "--jobs", "1")
    assert done.code == 0, done.err
    then, now = (
        {path.name: pins.read(path) for path in folder.glob("*.jsonl")}
        for folder in (release / "rows", space.folder / "again")
    )
    assert then and pins.losses(then, now) == []
