"""A small row with answers to it, and a runner that counts its jobs or fails them."""

import json
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from dafcheck.errors import Fault

PROVED = """\
method Count(n: nat) returns (i: nat)
  ensures i == n
{
  i := 0;
  while i < n
    invariant i <= n
  {
    i := i + 1;
  }
}
"""
UNPROVED = PROVED.replace("    invariant i <= n\n", "")


@pytest.fixture
def row():
    return {
        "id": "count__li",
        "task": "loop-invariants",
        "modified_input": UNPROVED,
        "output": PROVED,
        "meta": '{"trivial": false}',
    }


@pytest.fixture
def answer():
    """One for each outcome."""
    return SimpleNamespace(
        passed=PROVED,
        unverified=UNPROVED,
        unfaithful=UNPROVED.replace("i == n", "i >= n"),
    )


@pytest.fixture
def jsonl(tmp_path):
    """Writes records to a file in the test's folder."""

    def write(name, records):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


class Watched:
    """The shared pool, but for the jobs that have `poison` in an argument."""

    def __init__(self, pool):
        self.pool, self.size = pool, pool.size
        self.jobs = 0
        self.poison, self.failure = None, Fault("a worker was killed")

    def submit(self, function, *arguments, **options):
        self.jobs += 1
        if self.poison and any(self.poison in str(argument) for argument in arguments):
            future = Future()
            future.set_exception(self.failure)
            return future
        return self.pool.submit(function, *arguments, **options)


@pytest.fixture
def runner(pool):
    return Watched(pool)
