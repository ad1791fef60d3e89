"""`dafcheck tasks run`, against a loopback model and real Dafny."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import nullcontext

import pytest
from mock_provider import CutOff, MockProvider, Refusal, Status, in_turn

from dafcheck.cli import tasks
from dafcheck.cli.tasks.run import _label
from dafcheck.errors import Fault, InputError
from dafcheck.models.choice import Access
from dafcheck.tasks import PROMPTS, user_message


@pytest.fixture
def run(tmp_path, monkeypatch, runner, jsonl, row):
    """The command, in this process so that it has the warm workers. It gives the results."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dafcheck.cli.tasks.run.open_runner", lambda *_: nullcontext(runner))
    jsonl("rows.jsonl", [row])

    def invoke(*flags, folder="run"):
        tasks.command.main(["run", "rows.jsonl", "-o", folder, *flags], standalone_mode=False)
        return results(tmp_path / folder)

    return invoke


@pytest.fixture
def mock(monkeypatch, answer):
    with MockProvider(in_turn(answer.passed)) as provider:
        for name, value in provider.environment().items():
            monkeypatch.setenv(name, value)
        yield provider


def results(folder):
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]


def fields(found, *names):
    return [tuple(result[name] for name in names) for result in found]


def test_the_model_gets_the_public_prompts_and_its_reply_is_scored(run, mock, row):
    found = run("--model", "haiku", "--max-tokens", "999")
    assert fields(found, "outcome", "model", "input_tokens") == [
        ("passed", "claude-haiku-5-5", 100)
    ]
    [sent] = mock.requests
    assert (sent.system, sent.user) == (PROMPTS[row["task"]], user_message(row))
    assert sent.body["max_tokens"] == 999


def test_each_sample_has_the_temperature_and_a_seed_of_its_own(run, tmp_path):
    flags = ("--backend", "files", "--replies", "desk", "--samples", "3")
    with pytest.raises(Fault, match="awaited for 3 samples"):
        run(*flags, "--temperature", "0", "--seed", "7")
    sent = [json.loads(path.read_text()) for path in tmp_path.glob("desk/*.request.json")]
    seeds = {request["seed"] for request in sent}
    assert [request["temperature"] for request in sent] == [0] * 3
    assert len(seeds) == 3 and 7 in seeds


def test_results_record_only_the_sampling_that_the_backend_takes(run, mock, capsys):
    found = run("--temperature", "0.5", "--seed", "7")
    assert fields(found, "temperature", "seed") == [(0.5, None)]
    assert mock.requests[0].body["temperature"] == 0.5
    assert "--seed is ignored" in capsys.readouterr().err
    run("--temperature", "1")
    assert len(mock.requests) == 2


@pytest.mark.parametrize(("region", "prefix"), [("eu-west-1", "eu"), ("us-east-1", "us")])
def test_a_bedrock_tier_is_named_as_in_the_users_region(region, prefix):
    label = _label(Access("bedrock", "http://127.0.0.1:1", bedrock_region=region), "haiku")
    assert label == f"{prefix}.anthropic.claude-haiku-5-5"


def test_clean_leaves_out_marked_rows_and_results_carry_the_marks(run, jsonl, row):
    jsonl("rows.jsonl", [row | {"id": "weak", "meta": '{"weak_spec": true}'}, row])
    assert fields(run(), "marks") == [(["weak_spec"],), ([],)]
    assert fields(run("--clean", "--limit", "1"), "id") == [(row["id"],)]


def test_without_a_model_the_answer_is_the_input(run, capsys):
    assert fields(run(), "outcome", "model", "diff") == [("unverified", "none", "")]
    assert "Backend: none, since ANTHROPIC_API_KEY is not set" in capsys.readouterr().err


def test_a_repeated_run_pays_only_for_what_is_new(run, mock, tmp_path):
    first = run("--samples", "2")
    assert (run("--samples", "2", "--no-cache"), len(mock.requests)) == (first, 2)
    assert (len(run("--samples", "3")), len(mock.requests)) == (3, 3)
    next((tmp_path / "run/replies").iterdir()).write_text('{"text": ')
    assert (len(run("--samples", "3")), len(mock.requests)) == (3, 4)
    run("--model", "opus")
    assert len(mock.requests) == 5


def test_recorded_replies_are_replayed_without_a_key(run, mock, monkeypatch):
    first = run("--replies", "kept")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert run("--backend", "anthropic", "--replies", "kept", folder="replay") == first


def test_a_further_attempt_is_told_why_the_last_failed(run, mock, answer):
    mock.answer = in_turn(answer.unfaithful, answer.unverified, answer.unverified, answer.passed)
    found = run("--attempts", "5")
    assert fields(found, "outcome", "attempts", "output_tokens") == [("passed", 4, 80)]
    _, second, third, fourth = (request.user for request in mock.requests)
    assert "ensures i >= n" in second and "(unfaithful)" in second
    assert "postcondition could not be proved" in third and third == fourth
    assert (run("--attempts", "5"), len(mock.requests)) == (found, 4)


def test_requests_overlap_up_to_the_limit_and_results_keep_the_rows_order(
    run, mock, jsonl, row, answer
):
    together, slots = threading.Barrier(3, timeout=20), threading.Semaphore(3)

    def in_threes(*_):
        if not slots.acquire(blocking=False):
            return Status(400, "too many at once")
        together.wait()
        slots.release()
        return answer.passed

    mock.answer = in_threes
    jsonl("rows.jsonl", [row | {"id": name} for name in "cab"])
    assert [each["id"] for each in run("--samples", "2", "--concurrency", "3")] == list("ccaabb")


def test_a_model_fault_has_no_reward_and_alone_is_asked_again(run, mock, answer, tmp_path, caplog):
    mock.answer = in_turn(Status(400, "try later"), answer.passed)
    with pytest.raises(Fault, match="count__li: anthropic: HTTP 400: try later"):
        run("--samples", "2", "--concurrency", "1")
    assert fields(results(tmp_path / "run"), "outcome", "reward") == [
        ("fault", None),
        ("passed", 1),
    ]
    assert (fields(run("--samples", "2"), "reward"), len(mock.requests)) == ([(1,), (1,)], 3)
    assert not caplog.text


def test_a_reply_is_kept_though_it_could_not_be_scored(run, mock, runner, answer):
    mock.answer, runner.poison = in_turn(answer.passed + "// unlucky"), "// unlucky"
    with pytest.raises(Fault):
        run("--attempts", "3")
    runner.poison = None
    assert (fields(run("--attempts", "3"), "outcome"), len(mock.requests)) == ([("passed",)], 1)


def test_a_refusal_and_a_cut_off_reply_fail_and_are_marked(run, mock, answer, capsys):
    mock.answer = in_turn(Refusal("I will not."), CutOff(f"```dafny\n{answer.passed[:60]}"))
    found = run("--samples", "2", "--concurrency", "1")
    assert fields(found, "outcome", "stop") == [("no-code", "refused"), ("invalid", "cut off")]
    tasks.command.main(["report", "run"], standalone_mode=False)
    assert "cut off at the token limit, scored as they stand: 1" in capsys.readouterr().out


def test_files_are_awaited_attempt_by_attempt(run, answer, tmp_path):
    flags = ("--backend", "files", "--replies", "desk", "--attempts", "2")
    for text in (answer.unverified, answer.passed):
        with pytest.raises(Fault, match="replies are awaited for 1 sample"):
            run(*flags)
        assert results(tmp_path / "run") == []
        asked = (tmp_path / "desk").glob("*.request.json")
        replies = (path.with_name(path.name.replace("request", "reply")) for path in asked)
        [reply] = (path for path in replies if not path.exists())
        reply.write_text(text)
        with pytest.raises(InputError, match=reply.name):
            run(*flags)
        reply.write_text(json.dumps({"answer": text}))
    assert fields(run(*flags), "outcome", "attempts", "input_tokens") == [("passed", 2, None)]


def test_the_limit_counts_rows_of_each_chosen_task(run, jsonl, row):
    kinds = ("loop-invariants", "single-hint", "proof-annotations")
    jsonl("rows.jsonl", [row | {"id": f"{k}{n}", "task": k} for n in (1, 2) for k in kinds])
    found = run("--limit", "1", "--task", kinds[0], "--task", kinds[1])
    assert fields(found, "id") == [("loop-invariants1",), ("single-hint1",)]
    with pytest.raises(InputError, match="none of the rows is of the task termination"):
        run("--task", "termination")


def test_an_interrupted_run_does_not_wait_for_the_model_and_keeps_its_replies(
    run, mock, answer, tmp_path
):
    stalled, release = threading.Event(), threading.Event()

    def second_stalls(*_):
        if len(mock.requests) == 2:
            stalled.set()
            release.wait(60)
        return answer.passed

    mock.answer = second_stalls
    command = "-m dafcheck tasks run rows.jsonl -o run --samples 2 --concurrency 1 -j1"
    with subprocess.Popen([sys.executable, *command.split()], cwd=tmp_path) as process:
        assert stalled.wait(60)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 130
    release.set()
    assert (fields(run("--samples", "2"), "passed"), len(mock.requests)) == ([(True,)] * 2, 3)
