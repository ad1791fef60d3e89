import json
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from dafcheck.errors import InputError
from dafcheck.tasks import score
from dafcheck.tasks.answers import Answer, score_answers
from dafcheck.tasks.results import ResultsFile, open_results
from dafcheck.tasks.rows import Row
from dafcheck.tasks.submissions import ScoreQueue, Submission


@pytest.fixture
def path(tmp_path):
    return tmp_path / "results.jsonl"


@pytest.fixture
def outcomes(runner, row, path):
    """Scores into `path` as one run would, and counts that run's jobs afresh."""

    def run(*texts, allow="hints", cache=False):
        runner.jobs = 0
        answers = dict(enumerate(Answer(id=row["id"], answer=text) for text in texts))
        with open_results(path) as results:
            queue = ScoreQueue(runner, cache=cache)
            score_answers({row["id"]: Row.of(row)}, answers, queue, results, allow=allow)
        return [json.loads(line)["outcome"] for line in path.read_text().splitlines()]

    return run


def test_identical_answers_are_checked_once_and_each_has_its_line(outcomes, runner, answer):
    fenced = f"Here:\n```dafny\n{answer.unverified}```"
    found = outcomes(fenced, answer.passed, f"Or:\n{fenced}", answer.passed)
    assert (found, runner.jobs) == (["unverified", "passed"] * 2, 2)


def test_threads_that_ask_the_same_share_one_job(runner, row, answer):
    queue, submission = ScoreQueue(runner, cache=False), Submission.of(row, answer.passed, "hints")
    with ThreadPoolExecutor(8) as threads:
        verdicts = list(threads.map(lambda _: queue.start(submission).result(), range(16)))
    assert ({verdict.passed for verdict in verdicts}, runner.jobs) == ({True}, 1)


def test_the_longest_program_of_a_batch_starts_first(runner, row, answer, monkeypatch):
    queue, order = ScoreQueue(runner, cache=False), []
    monkeypatch.setattr(queue, "start", lambda submission: order.append(submission) or submission)
    batch = [Submission.of(row, text, "hints") for text in (answer.unverified, "", answer.passed)]
    assert queue.start_all(batch) == batch
    assert [submission.code for submission in order] == [answer.passed, answer.unverified, None]


def test_answers_to_a_row_that_has_been_slow_go_first(runner, row, answer, monkeypatch):
    queue, sent = ScoreQueue(runner, cache=False), []
    monkeypatch.setattr("dafcheck.tasks.submissions.SLOW_SECONDS", 0)
    queue.start(Submission.of(row, answer.passed, "hints")).result()

    def submit(_function, _problem, code, _stored, *, deadline, first):
        sent.append((code, first))
        return Future()

    monkeypatch.setattr(runner, "submit", submit)
    other = row | {"modified_input": answer.passed}
    batch = [(other, answer.passed), (row, answer.unverified)]
    queue.start_all([Submission.of(*pair, "hints") for pair in batch])
    assert sent == [(answer.unverified, True), (answer.passed, False)]


def test_a_verdict_is_cached_by_content(outcomes, runner, path, row, answer):
    outcomes(answer.passed, cache=True)
    path.unlink()
    row["id"] = "renamed"
    assert (outcomes(answer.passed, cache=True), runner.jobs) == (["passed"], 0)


def test_a_torn_line_costs_only_its_own_result(outcomes, runner, path, answer):
    outcomes(answer.passed, answer.unfaithful)
    whole = path.read_bytes()
    for kept, jobs in ((len(whole) - 9, 1), (40, 2), (3, 2)):
        path.write_bytes(whole[:kept])
        outcomes(answer.passed, answer.unfaithful)
        assert (path.read_bytes(), runner.jobs) == (whole, jobs)
    assert list(path.parent.iterdir()) == [path]


def test_a_verdict_that_could_not_be_written_is_not_lost(outcomes, runner, answer, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    outcomes(answer.unfaithful)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(ResultsFile, "write", full_disk)
        outcomes(answer.passed, answer.unfaithful)
    found = outcomes(answer.passed, answer.unfaithful)
    assert (found, runner.jobs) == (["passed", "unfaithful"], 0)


def test_a_fault_has_no_reward_and_alone_is_retried(outcomes, runner, path, answer):
    hit = answer.passed + "// hit\n"
    runner.poison = "// hit"
    assert outcomes(hit, answer.unverified, cache=True) == ["fault", "unverified"]
    assert json.loads(path.read_text().splitlines()[0])["reward"] is None
    runner.poison = None
    found = outcomes(hit, answer.unverified, cache=True)
    assert (found, runner.jobs) == (["passed", "unverified"], 1)


def test_results_of_another_answer_are_not_trusted(outcomes, answer, caplog):
    outcomes(answer.passed)
    assert outcomes(answer.unverified) == ["unverified"]
    assert "Replaced 1 result of other answers" in caplog.text


def test_results_of_another_row_policy_or_version_are_not_trusted(
    outcomes, runner, row, answer, monkeypatch
):
    outcomes(answer.passed)
    outcomes(answer.passed, allow="proofs")
    assert runner.jobs == 1
    monkeypatch.setattr("dafcheck.tasks.submissions.fingerprint", lambda: "another release")
    outcomes(answer.passed, allow="proofs")
    assert runner.jobs == 1
    for name in ("modified_input", "output"):
        row[name] = row[name].replace("i == n", "i >= n")
    assert outcomes(answer.passed, allow="proofs") == ["unfaithful"]


@pytest.mark.parametrize("text", ["My notes\n", '{"id": "a", "answer": "b"}', '{\n "a": 1\n}\n'])
def test_a_file_that_holds_something_else_is_left_alone(outcomes, path, answer, text):
    path.write_text(text)
    with pytest.raises(InputError, match="holds no results"):
        outcomes(answer.passed)
    assert (path.read_text(), list(path.parent.iterdir())) == (text, [path])


def test_two_runs_cannot_write_one_file(outcomes, path, answer):
    with open_results(path), pytest.raises(InputError, match="another run"):
        outcomes(answer.passed)


def test_the_function_needs_no_id_and_checks_its_arguments(row, answer):
    del row["id"]
    assert score(row, answer.passed).reward == 1
    with pytest.raises(InputError, match="`allow` must be"):
        score(row, answer.passed, allow="specs")
    with pytest.raises(InputError, match="must be a string"):
        score(row, None)


def test_the_command_reads_a_pipe_and_writes_results_in_order(cli, jsonl, row, answer):
    texts = [answer.passed, answer.unfaithful, "", answer.passed + "// \ud800"]
    answers = "".join(json.dumps({"id": row["id"], "answer": text}) + "\n" for text in texts)
    done = cli("tasks", "score", jsonl("rows.jsonl", [row]), "--answers=-", "-j1", stdin=answers)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0, done.stderr
    assert [result["reward"] for result in results[:3]] == [1, 0, 0]
    assert "-  ensures i == n\n+  ensures i >= n" in results[1]["diff"]
    assert results[0]["versions"]["dafny"] == "4.11.0"
    assert done.stderr.startswith("Scored 4 answers: ")


def test_bad_input_is_refused_before_anything_is_written(cli, jsonl, row, path):
    answers = jsonl("answers.jsonl", [{"id": row["id"], "answer": ""}, {"id": "x", "answer": ""}])
    done = cli("tasks", "score", jsonl("rows.jsonl", [row]), "--answers", answers, "-o", path)
    assert (done.returncode, path.exists()) == (2, False)
    assert "answers.jsonl:2: no row has the id 'x'" in done.stderr
