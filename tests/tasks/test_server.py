"""`dafcheck serve` and the rewards' client for it, on 127.0.0.1."""

import ast
import http.client
import json
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import Mock

import pytest
from processes import wait_until

from dafcheck.cli import serve
from dafcheck.errors import Fault, InputError
from dafcheck.tasks import rewards, server
from dafcheck.tasks.rewards import compute_score, trl_reward
from dafcheck.tasks.submissions import ScoreQueue


@contextmanager
def serving(runner, capacity=100, token=None):
    """A server in this process, on the warm workers. It gives its address."""
    queue = ScoreQueue(runner, cache=False)
    running = server.http_server(server.Service(lambda _cache: queue, capacity, token))
    with server.listen("127.0.0.1", 0, token) as listener:
        thread = threading.Thread(target=running.run, args=([listener],))
        url = server.url_of(listener)
        thread.start()
        try:
            yield url
        finally:
            running.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def url(pool):
    with serving(pool) as address:
        yield address


def send(url, path, body=None, headers=None):
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()


def health(url):
    return json.loads(send(url, "/health")[1])


def reward(url, row, texts, **options):
    columns = {name: [value] * len(texts) for name, value in row.items()}
    return trl_reward(completions=texts, server=url, **columns, **options)


def test_a_large_batch_goes_in_parts_and_keeps_its_order(runner, row, answer):
    texts = [answer.unverified, answer.passed, "\ud800"] * 200
    with serving(runner, capacity=1000) as url:
        assert reward(url, row, texts) == [0, 1, 0] * 200
        assert (health(url)["scored"], health(url)["waiting"], runner.jobs) == (600, 0, 3)


def test_a_row_with_a_library_and_no_output_scores_alike_by_every_route(url, jsonl, cli):
    stub = "lemma L()\n  ensures P(1)\n{\n}\n"
    proof = stub.replace("{\n", "{\n  Given(1);\n")
    library = "ghost predicate P(n: int)\nlemma {:axiom} Given(n: int)\n  ensures P(n)\n"
    row = {"id": "l", "task": "lemma-proof", "modified_input": stub, "library": library}
    assert reward(url, row, [proof, stub]) == reward(None, row, [proof, stub]) == [1, 0]
    assert compute_score("", proof, json.dumps(row), server=url)["score"] == 1
    other = row | {"library": library.replace("ensures P(n)", "ensures true")}
    assert reward(url, other, [proof]) == [0]

    marked = row | {"id": "m", "meta": '{"unfair": "why"}'}
    jsonl("rows.jsonl", [row, marked])
    jsonl("answers.jsonl", [{"id": id, "answer": proof} for id in "ml"])
    done = cli("tasks", "score", "rows.jsonl", "--answers=answers.jsonl", "--clean", "-j1")
    assert (json.loads(done.stdout)["id"], json.loads(done.stdout)["passed"]) == ("l", True)


def test_the_downloaded_file_needs_only_the_standard_library(url, row, answer, tmp_path):
    source = send(url, "/rewards.py")[1]
    ast.parse(source, feature_version=(3, 10))
    (tmp_path / "rewards.py").write_text(source)
    call = f"rewards.compute_score('', {answer.passed!r}, {row!r}"
    code = f"import rewards; print({call}, server={url!r})['score']); {call})"
    command = [sys.executable, "-E", "-S", "-c", code]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.stdout == "1.0\n"
    assert "No module named 'dafcheck'): pass `server=`" in done.stderr


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "not JSON"),
        (b"\xff{", 400, "not JSON"),
        pytest.param("[" * 100_000, 400, "not JSON", id="deep"),
        ("[]", 400, "must be an object"),
        ("{}", 400, "`answers` is missing"),
        ('{"answers": [], "alow": "proofs"}', 400, "`alow`"),
        ('{"answers": [], "allow": "specs"}', 400, "`allow` must be"),
        ('{"answers": [], "resource_factor": NaN}', 400, "resource factor must be"),
        ('{"answers": [{"row": {}, "answer": 1}]}', 400, "answers[0]: `answer"),
        ('{"answers": [{"row": {}, "answer": ""}]}', 400, "answers[0]: row: the field `task`"),
        pytest.param(json.dumps({"answers": [0] * 5000}), 413, "4,096 answers", id="many"),
    ],
)
def test_a_bad_request_is_told_its_cause(url, body, status, cause):
    found, reply = send(url, "/score", body)
    assert found == status and cause in json.loads(reply)["error"]


def test_an_oversize_request_is_refused_however_it_is_sent(url):
    body = b" " * (server.MOST_BYTES + 1)
    assert send(url, "/score", body, {"Connection": "close"})[0] == 413
    assert send(url, "/score", iter([body]))[0] == 413
    assert send(url, "/score", b"", {"Content-Length": str(len(body))})[0] == 413


def test_a_refusal_is_raised_and_not_retried(url, row):
    with pytest.raises(InputError, match=r"HTTP 400: answers\[0\]: row: `task`"):
        reward(url, row | {"task": "loops"}, [""])
    with pytest.raises(InputError, match="HTTP 404"):
        reward(url + "/elsewhere", row, [""])
    with pytest.raises(InputError, match="must be an address such as"):
        reward(url.removeprefix("http://"), row, [""])


def test_a_token_is_needed_to_score(runner, row, monkeypatch):
    with serving(runner, token="dummy") as url:
        monkeypatch.setenv("DAFCHECK_TOKEN", "wrong")
        with pytest.raises(InputError, match=r"HTTP 401.*DAFCHECK_TOKEN"):
            reward(url, row, [""])
        monkeypatch.setenv("DAFCHECK_TOKEN", "dummy")
        assert (reward(url, row, [""]), health(url)["status"]) == ([0], "ok")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_any_address_but_loopback_is_refused_without_a_token(host, monkeypatch):
    monkeypatch.setenv("DAFCHECK_TOKEN", " ")
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it tried to bind"))
    with pytest.raises(InputError, match="needs a token"):
        serve.command.main(["--host", host], standalone_mode=False)


def test_a_full_queue_says_so_and_the_client_tries_again(runner, row, answer, monkeypatch):
    held, statuses, post = Future(), [], rewards._post

    def noting(*arguments):
        reply = post(*arguments)
        statuses.append(reply[0])
        return reply

    monkeypatch.setattr(rewards, "_post", noting)
    monkeypatch.setattr(runner, "submit", lambda *_, **__: held)
    with serving(runner, capacity=1) as url, ThreadPoolExecutor(2) as clients:
        first = clients.submit(reward, url, row, [answer.passed])
        wait_until(lambda: health(url)["waiting"] == 1)
        second = clients.submit(reward, url, row, [answer.unverified], patience=0)
        wait_until(lambda: statuses.count(429) > 1)
        monkeypatch.delattr(runner, "submit")
        held.set_exception(Fault("a worker was killed"))
        assert (first.result(), second.result()) == ([1], [0])


def test_a_lasting_fault_or_absence_is_never_a_reward(runner, row, answer, caplog):
    runner.poison = "// hit"
    with serving(runner) as url:
        assert reward(url, row, [answer.passed + "// hit"]) == [None]
        assert "could not score 1 of 1" in caplog.text
        runner.submit = Mock(side_effect=Fault("the scheduler is gone"))
        with pytest.raises(Fault, match=r"was away .* the scheduler is gone"):
            compute_score("", answer.passed, row, server=url, patience=0.1, fault_score=0)


@contextmanager
def command(port):
    arguments = [sys.executable, "-m", "dafcheck", "serve", "-j1", "--port", str(port)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[2]
        finally:
            process.kill()


def test_a_server_that_is_killed_and_restarted_loses_no_answer(row, answer):
    texts = [f"{text}// {n}" for n in range(8) for text in (answer.passed, answer.unverified)]
    with ThreadPoolExecutor(1) as client:
        with command(0) as (_, url):
            rewarded = client.submit(reward, url, row, texts, patience=120)
            wait_until(lambda: health(url)["waiting"])
        assert not rewarded.done()
        with command(url.rpartition(":")[2]) as (process, _):
            assert rewarded.result() == [1, 0] * 8
            process.terminate()
            assert process.wait(30) == 130


def test_the_manual_states_the_servers_limits():
    page = (Path(__file__).parents[2] / "docs/serve.md").read_text("utf-8")
    assert f"{server.MOST_ANSWERS:,} answers or {server.MOST_BYTES >> 20} MiB" in page
