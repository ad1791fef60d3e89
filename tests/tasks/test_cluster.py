"""`--scheduler`, against a real Dask scheduler and workers on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace

import dask_node
import distributed
import pool_jobs
import psutil
import pytest
from processes import PATIENCE, all_end, family, wait_until

import dafcheck
from dafcheck.cli import tasks
from dafcheck.errors import Fault, InputError
from dafcheck.tasks.rewards import compute_score, trl_reward
from dafcheck.workers import runners
from dafcheck.workers.cluster import Cluster
from dafcheck.workers.faults import Overdue


@contextmanager
def node(folder, *scheduler, env=None):
    """Each has a folder and a cache of its own, as it would on another machine."""
    with psutil.Popen(
        [sys.executable, dask_node.__file__, folder, *scheduler],
        cwd=folder,
        env=os.environ | {"DAFCHECK_CACHE": str(folder / "cache")} | (env or {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        address = process.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        yield SimpleNamespace(address=address, process=process)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Of a scheduler with one worker. Tests add the second."""
    with (
        node(tmp_path_factory.mktemp("scheduler")) as scheduler,
        node(tmp_path_factory.mktemp("worker"), scheduler.address),
    ):
        yield scheduler.address


@pytest.fixture(scope="module")
def client(address):
    with distributed.Client(address, set_as_default=False) as client:
        yield client


@pytest.fixture(autouse=True)
def fresh_connections(monkeypatch):
    monkeypatch.setattr(runners, "_clusters", clusters := {})
    yield
    for cluster in clusters.values():
        cluster.close()


@pytest.fixture
def command(tmp_path, monkeypatch, pool):
    """In this process. With no scheduler it has the warm workers; with one, no workers at all."""
    monkeypatch.chdir(tmp_path)

    def open_runner(jobs, scheduler):
        return runners.open_runner(jobs, scheduler) if scheduler else nullcontext(pool)

    for name in ("build", "run"):
        monkeypatch.setattr(f"dafcheck.cli.tasks.{name}.open_runner", open_runner)
    return lambda *words: tasks.command.main([*words, "--no-cache"], standalone_mode=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_build_and_run_write_the_same_bytes_as_on_one_machine(command, address, tmp_path, answer):
    (tmp_path / "programs").mkdir()
    (tmp_path / "programs/count.dfy").write_text(answer.passed)
    for side, flags in {"here": [], "there": ["--scheduler", address]}.items():
        command("build", "programs", "-o", f"{side}/rows", *flags)
        command("run", "here/rows", "--backend", "none", "-o", f"{side}/run", *flags)
    for name in ("rows", "run"):
        assert contents(tmp_path / "there" / name) == contents(tmp_path / "here" / name)
    assert b'"unverified"' in contents(tmp_path / "there/run")["results.jsonl"]


def test_the_rewards_are_the_same_as_on_one_machine(address, row, answer):
    texts = [answer.passed, answer.unverified, answer.unfaithful]
    columns = {name: [value] * len(texts) for name, value in row.items()}
    for options in ({"cache": False}, {"cache": False, "scheduler": address}):
        assert trl_reward(None, texts, **columns, **options) == [1, 0, 0]
        found = compute_score("", f"{answer.unverified}// more", row, **options)
        assert found == {"score": 0, "acc": 0, "outcome": "unverified"}


def test_a_server_scores_on_the_cluster_and_starts_no_worker_of_its_own(address, row, answer):
    command = [sys.executable, "-m", "dafcheck", "serve", "--port=0", "--scheduler", address]
    with psutil.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = server.stdout.readline().split()[2]
            assert compute_score("", answer.passed, row, server=url, cache=False)["score"] == 1
            assert server.children() == []
        finally:
            server.kill()


def test_a_deadline_holds_on_a_cluster(address):
    with Cluster(address) as cluster, pytest.raises(Overdue):
        cluster.submit(pool_jobs.hang, deadline=0.1).result(PATIENCE)


def test_a_worker_killed_in_mid_run_changes_no_result(
    cli, address, client, tmp_path, jsonl, row, answer
):
    texts = [f"{text}// {n}" for n in range(5) for text in vars(answer).values()]
    answers = jsonl("answers.jsonl", [{"id": row["id"], "answer": text} for text in texts])
    score = ("tasks", "score", jsonl("rows.jsonl", [row]), "--answers", answers, "--no-cache")
    with node(tmp_path, address) as victim, Cluster(address) as cluster:
        assert cluster.size == 2
        wait_until(lambda: cluster.submit(os.getppid).result() == victim.process.pid)
        processes = family(victim.process.pid)
        processes[1].suspend()  # Its Dafny: whatever job it takes stays under way.
        with ThreadPoolExecutor(1) as thread:
            run = thread.submit(cli, *score, "--scheduler", address)
            try:
                wait_until(lambda: client.call_stack().get(victim.address))
            finally:
                victim.process.kill()
                processes[1].resume()
    there, here = run.result(), cli(*score, "-j1", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (there.returncode, there.stdout) == (0, here.stdout), there.stderr
    found = [json.loads(line)["outcome"] for line in there.stdout.splitlines()]
    assert found == list(vars(answer)) * 5
    assert all_end(processes)
    imported = {line.rpartition("|")[2].strip() for line in here.stderr.splitlines()}
    assert imported & {"click", "dask", "distributed"} == {"click"}


def test_a_worker_with_other_code_is_refused_even_if_it_joins_late(address, client, tmp_path):
    copy = shutil.copytree(Path(dafcheck.__file__).parent, tmp_path / "other/dafcheck")
    (copy / "patch.py").write_text("# Any change to the code.\n")
    with (
        Cluster(address) as cluster,
        node(tmp_path, address, env={"PYTHONPATH": str(copy.parent)}),
    ):
        with pytest.raises(Fault, match=r"version mismatch: .* has other dafcheck code"):
            Cluster(address)

        def refusal():
            jobs = [cluster.submit(os.getpid) for _ in range(4)]
            return [job.exception() for job in jobs if job.exception()]

        assert "version mismatch" in str(wait_until(refusal)[0])
    wait_until(lambda: len(client.nthreads()) == 1)


def test_another_z3_is_refused_by_name(address, monkeypatch):
    ours = dafcheck.workers.cluster.versions() | {"z3": "4.12.1"}
    monkeypatch.setattr("dafcheck.workers.cluster.versions", lambda: ours)
    with pytest.raises(Fault, match=r"version mismatch: .* has z3 4\.16\.0, not 4\.12\.1"):
        Cluster(address)


def test_jobs_fail_when_no_worker_is_left_and_when_the_scheduler_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr("dafcheck.workers.cluster.WATCH_SECONDS", 0.05)
    with node(tmp_path) as scheduler:
        with node(tmp_path, scheduler.address):
            deserted = Cluster(scheduler.address)
            waiting = deserted.submit(pool_jobs.hang)
        with monkeypatch.context() as patch:
            patch.setattr("dafcheck.workers.cluster.DESERTED_SECONDS", 0)
            with pytest.raises(Fault, match="has had no workers"):
                waiting.result(PATIENCE)
        with pytest.raises(Fault, match="has had no workers"):
            deserted.submit(os.getpid)

        with node(tmp_path, scheduler.address), Cluster(scheduler.address) as orphaned:
            waiting = orphaned.submit(pool_jobs.hang)
            scheduler.process.kill()
            with pytest.raises(Fault, match=r"lost a job|scheduler is gone"):
                waiting.result(PATIENCE)


def test_a_closed_connection_is_made_again(address):
    runners.shared_runner(address).close()
    assert runners.shared_runner(address).submit(abs, -1).result(PATIENCE) == 1


def test_a_scheduler_that_is_not_there_is_a_fault(monkeypatch):
    monkeypatch.setattr("dafcheck.workers.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours, pytest.raises(Fault, match="cannot reach the scheduler"):
        ours.bind(("127.0.0.1", 0))
        Cluster(f"127.0.0.1:{ours.getsockname()[1]}")


@pytest.mark.parametrize("text", ["tcp://127.0.0.1:port", "nonsense://127.0.0.1:1"])
def test_a_malformed_address_is_bad_input(text):
    with pytest.raises(InputError, match="is not a scheduler's address"):
        Cluster(text)


def test_without_dask_a_scheduler_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(Fault, match=r"pip install 'dafcheck\[dask\]'"):
        Cluster("tcp://127.0.0.1:1")
