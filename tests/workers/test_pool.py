"""The pool of warm workers, on real Dafny."""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pool_jobs
import psutil
import pytest
from processes import PATIENCE, all_end, family, wait_until

from dafcheck.dafny.jobs import verify
from dafcheck.dafny.project import Project
from dafcheck.errors import Fault, InputError
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Pool


def lemma(name="True"):
    return Project.of_text(f"lemma {name}(n: nat) ensures n + 1 > 0 {{}}")


@pytest.fixture(scope="module")
def single():
    with Pool(1) as pool:
        yield pool


def warm(pool):
    """Its worker, and that worker's Z3."""
    assert pool.run(verify, lemma()).proved == {"True"}
    processes = family(pool.run(os.getpid))
    assert len(processes) > 1
    return processes


def test_a_pool_needs_a_worker():
    with pytest.raises(InputError, match="at least 1"):
        Pool(0)


def test_a_bug_in_a_job_is_a_fault_and_spares_the_worker(single):
    before = single.run(os.getpid)
    with pytest.raises(Fault, match="a bug in dafcheck: ValueError"):
        single.run(int, "x")
    assert single.run(os.getpid) == before


def test_the_cycles_that_a_job_leaves_are_collected_before_the_next(single):
    single.run(pool_jobs.leave_cycle)
    assert single.run(pool_jobs.cycles_left) == 0


def test_an_overdue_job_is_killed_with_its_solver_and_the_next_goes_on(single):
    processes = warm(single)
    late, waiting = single.submit(pool_jobs.hang, deadline=0.1), single.submit(verify, lemma())
    assert isinstance(late.exception(), Overdue)
    assert all_end(processes)
    assert waiting.result().proved == {"True"}


def test_a_job_that_crashes_twice_fails_alone(single, tmp_path):
    log = tmp_path / "log"
    crashing, waiting = single.submit(pool_jobs.crash, log, 9), single.submit(verify, lemma())
    assert isinstance(crashing.exception(), Crash)
    assert (log.read_text(), waiting.result().proved) == ("xx", {"True"})


def test_one_crash_is_not_put_down_to_the_job(single, tmp_path):
    assert single.run(pool_jobs.crash, tmp_path / "log", 1) == "survived"


def test_a_job_whose_worker_is_killed_is_retried(single, tmp_path):
    processes = warm(single)
    job = single.submit(pool_jobs.hang_once, tmp_path / "mark")
    wait_until((tmp_path / "mark").exists)
    processes[0].kill()
    assert job.result() != processes[0].pid
    assert all_end(processes)


def test_a_job_that_ends_every_worker_is_given_up(single):
    with pytest.raises(Fault, match="worker was killed") as raised:
        single.run(sys.exit)
    assert not isinstance(raised.value, Crash | Overdue)


def test_a_worker_that_grows_too_large_is_replaced_after_its_job(single, monkeypatch):
    processes = warm(single)
    used = sum(process.memory_info().rss for process in processes)
    monkeypatch.setattr("dafcheck.workers.pool.MEMORY_BOUND", used + 10**8)
    assert single.run(pool_jobs.grow, 1) == processes[0].pid
    assert single.run(pool_jobs.grow, 2 * 10**8) == processes[0].pid
    assert all_end(processes)
    assert single.run(os.getpid) != processes[0].pid


def test_a_worker_that_is_large_only_with_garbage_is_kept(single, monkeypatch):
    worker = psutil.Process(single.run(os.getpid))
    bound = 2 * worker.memory_info().rss
    monkeypatch.setattr("dafcheck.workers.pool.MEMORY_BOUND", bound)
    assert single.run(pool_jobs.litter, bound) > bound
    assert single.run(os.getpid) == worker.pid and worker.memory_info().rss < bound


def test_a_job_that_goes_first_overtakes_those_that_wait(single, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    single.submit(gate.read_text, first=True)
    jobs = [single.submit(time.monotonic, first=first) for first in (False, True, False, True)]
    gate.write_text("")
    assert sorted(range(4), key=lambda position: jobs[position].result()) == [1, 3, 0, 2]


def test_a_cancelled_job_never_runs(single, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    single.submit(gate.read_text)
    assert single.submit((tmp_path / "ran").touch).cancel()
    gate.write_text("")
    single.run(os.getpid)
    assert not (tmp_path / "ran").exists()


def test_cancelling_a_running_job_ends_its_worker_and_the_next_goes_on(single, tmp_path):
    processes = warm(single)
    job = single.submit(pool_jobs.hang_once, tmp_path / "mark")
    waiting = single.submit(os.getpid)
    wait_until((tmp_path / "mark").exists)
    assert job.cancel()
    assert all_end(processes)
    assert waiting.result() != processes[0].pid
    assert wait([job], PATIENCE).done == {job}


def test_a_workers_solver_counts_towards_its_memory(single, monkeypatch):
    worker, solver = warm(single)
    bound = worker.memory_info().rss + solver.memory_info().rss // 2
    monkeypatch.setattr("dafcheck.workers.pool.MEMORY_BOUND", bound)
    single.run(os.getpid)
    assert all_end([worker, solver])


def test_each_thread_gets_the_result_of_its_own_job(pool):
    names = [f"Lemma{number}" for number in range(16)]
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(lambda name: pool.run(verify, lemma(name)).proved, names))
    assert found == [{name} for name in names]
    assert len(pool.pids) <= pool.size


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_its_own_workers_and_spares_its_parents(single):
    before = single.run(os.getpid)
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def in_child():
        theirs.send((single.pids, single.run(os.getppid)))
        single.close()

    child = context.Process(target=in_child, daemon=True)
    child.start()
    assert ours.poll(PATIENCE)
    assert ours.recv() == ([], child.pid)
    child.join()
    assert single.run(os.getpid) == before


def test_closing_fails_what_is_unfinished_and_leaves_no_process(tmp_path):
    with Pool(1) as pool:
        assert pool.pids == []
        processes = warm(pool)
        jobs = [pool.submit(pool_jobs.hang_once, tmp_path / "mark"), pool.submit(os.getpid)]
        wait_until((tmp_path / "mark").exists)
    assert [str(job.exception(0)) for job in jobs] == ["Dafny was stopped before it finished"] * 2
    assert not psutil.pid_exists(processes[0].pid)
    assert all_end(processes)
    with pytest.raises(Fault, match="has been closed"):
        pool.submit(os.getpid)
