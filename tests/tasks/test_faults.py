"""No fault loses a finished result, is cached, counts as a wrong answer, or leaves anything."""

import json
import os
import signal
import subprocess
import sys
from itertools import combinations, count

import psutil
import pytest
from processes import PATIENCE, all_end, busy_solver, family, solver_seconds, wait_until

from dafcheck.tasks.submissions import ScoreQueue, Submission
from dafcheck.workers.pool import ATTEMPTS, Pool

NO_DAFNY = {"DOTNET_GCHeapHardLimit": "1"}
""".NET cannot start in one byte, so a run gives only the verdicts that it was handed down."""

_first_holes = count()


def slow(program, holes):
    """With a true assertion, the pigeonhole principle. Z3 needs a second for 7, and fails 12.

    The holes have new numbers each time, so that no earlier proof can be reused.
    """
    first = next(_first_holes)
    pigeons = [f"p{number}" for number in range(holes + 1)]
    housed = " && ".join(f"{first} <= {pigeon} < {first + holes}" for pigeon in pigeons)
    shared = " || ".join(f"{one} == {other}" for one, other in combinations(pigeons, 2))
    claim = f"assert forall {', '.join(pigeons)} :: {housed} ==> {shared};"
    return program.replace("i := 0;", f"{claim}\n  i := 0;")


def outcomes(path):
    return [json.loads(line)["outcome"] for line in path.read_text().splitlines()]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DAFCHECK_CACHE", str(tmp_path / "cache"))
    return lambda: [path for path in (tmp_path / "cache/scores").rglob("*") if path.is_file()]


@pytest.fixture(scope="module")
def single():
    with Pool(1) as pool:
        yield pool


@pytest.fixture
def interrupt(single, row):
    """Scores an answer, and does something to each of the first Z3s that get to work on it."""

    def score(text, act, times=1):
        before = solver_seconds(single.run(os.getpid))
        verdict = ScoreQueue(single).start(Submission.of(row, text, "hints"))
        hit = set()

        def solver():
            found = (busy_solver(pid, before) for pid in single.pids)
            return next((each for each in found if each and each not in hit), None)

        for _ in range(times):
            found = wait_until(lambda: solver() or verdict.done())
            assert found is not True, f"Z3 was never seen at work on it: {verdict.result()}"
            hit.add(found)
            act(found)
        return verdict.result(PATIENCE)

    return score


@pytest.fixture
def start(tmp_path, jsonl, row):
    """Starts `tasks score`. Once the test is over, nothing of it may be left."""
    (scratch := tmp_path / "tmp").mkdir()
    jsonl("rows.jsonl", [row])
    started = []

    def run(texts, *flags, env=None):
        answers = jsonl(f"{len(started)}.jsonl", [{"id": row["id"], "answer": t} for t in texts])
        command = ["tasks", "score", "rows.jsonl", "--answers", answers, "-j1", *flags]
        process = psutil.Popen(
            [sys.executable, "-m", "dafcheck", *command],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(scratch)} | (env or {}),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            # A test run in the background would otherwise hand down a SIGINT that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield run
    for process in started:
        if process.poll() is None:
            process.kill()
            process.communicate()
    assert [*scratch.iterdir(), *tmp_path.rglob("*.draft")] == []


def finish(process, code):
    said = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == code, said
    return said


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_an_answer_whose_z3_is_signalled_still_passes(interrupt, answer, name):
    assert interrupt(slow(answer.passed, 7), lambda z3: z3.send_signal(signal.Signals[name])).passed


def test_an_answer_whose_worker_is_killed_still_passes(interrupt, answer):
    victims = []

    def kill_worker(z3):
        victims.extend([z3.parent(), z3])
        victims[0].kill()

    assert interrupt(slow(answer.passed, 7), kill_worker).passed
    assert all_end(victims)


def test_an_answer_whose_z3_is_always_killed_has_no_reward(interrupt, answer, cache):
    found = interrupt(slow(answer.passed, 12), psutil.Process.kill, ATTEMPTS)
    assert (found.outcome, found.reward, cache()) == ("fault", None, [])


def test_a_corrupt_cache_is_not_believed(runner, row, answer, cache):
    submission = Submission.of(row, answer.unverified, "hints")
    first = ScoreQueue(runner).start(submission).result()
    [entry] = cache()
    entry.write_text(entry.read_text().replace('"unverified"', '"passed"'))
    assert [ScoreQueue(runner).start(submission).result() for _ in range(2)] == [first, first]
    assert (first.outcome, runner.jobs) == ("unverified", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits a process that is running")
def test_a_full_disk_stops_the_run_and_the_next_finishes_it(start, tmp_path, answer):
    texts = [f"{answer.unverified}// {number}" for number in range(6)] + [answer.passed]
    os.mkfifo(tmp_path / "gate.jsonl")
    process = start(texts, "gate.jsonl", "-o", "results.jsonl")
    with (tmp_path / "gate.jsonl").open("w"):
        # Only the parent: .NET cannot start under such a limit.
        processes = wait_until(process.children)
        process.rlimit(psutil.RLIMIT_FSIZE, (1500, 1500))
    said = finish(process, 3)
    assert said.endswith("File too large: 'results.jsonl'\n")
    assert all_end(processes)
    finish(start(texts, "-o", "results.jsonl"), 0)
    assert outcomes(tmp_path / "results.jsonl") == ["unverified"] * 6 + ["passed"]


def test_two_runs_share_a_cache(start, tmp_path, answer, cache):
    texts = [f"{text}// {n}" for n in range(10) for text in (answer.passed, answer.unverified)]
    for process in [start(texts, "-o", name) for name in ("first", "second")]:
        finish(process, 0)
    finish(start(texts, "-o", "third", env=NO_DAFNY), 0)
    assert outcomes(tmp_path / "first") == ["passed", "unverified"] * 10
    assert len({(tmp_path / name).read_text() for name in ("first", "second", "third")}) == 1
    assert len(cache()) == 20


@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGKILL", -signal.SIGKILL)])
def test_an_interrupted_run_keeps_what_was_finished(start, tmp_path, answer, cache, name, code):
    texts = [answer.passed, slow(answer.passed, 12), ""]
    results, journal = tmp_path / "results.jsonl", tmp_path / ".results.jsonl.journal"
    process = start(texts, "-o", results)
    wait_until(lambda: busy_solver(process.pid) and outcomes(results) == ["passed"])
    processes = family(process.pid)
    process.send_signal(signal.Signals[name])
    assert finish(process, code) == ("" if name == "SIGKILL" else "\ndafcheck: interrupted\n")
    assert all_end(processes)
    assert len(cache()) == 2

    said = finish(start(texts, "-o", results, "--no-cache", env=NO_DAFNY), 3)
    assert "Dafny did not start" in said
    assert (outcomes(results), journal.exists()) == (["passed", "fault", "no-code"], False)
