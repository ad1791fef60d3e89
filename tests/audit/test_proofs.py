"""Verifying what a claim rests on, and not doing so twice."""

import os

import pytest

from dafcheck.storage.cache import cache_folder

MAIN = """
    include "lib.dfy"
    lemma Sound(n: nat) ensures Up(n) > n { Fine(n); }
    lemma Leans(n: nat) ensures Up(n) > n + 5 { Broken(n); }
    lemma SoundNot(n: nat)
      ensures Up(n) == n
    {}
"""
LIBRARY = """
    function Up(n: nat): nat { n + 1 }
    lemma Fine(n: nat) ensures Up(n) > n {}
    lemma Broken(n: nat) ensures Up(n) > n + 5 {}
"""
TWO = """
    function Up(n: nat): nat { n + 1 }
    function Twice(n: nat): nat { 2 * n }
    lemma Rises(n: nat) ensures Up(n) == n + 1 {}
    lemma Doubles(n: nat) ensures Twice(n) == n + n {}
"""


@pytest.fixture
def mixed(space):
    space.write("a.dfy", MAIN)
    space.write("lib.dfy", LIBRARY)
    space.claim("Sound", "Leans", "SoundNot")
    return space


@pytest.fixture
def two(space, monkeypatch):
    monkeypatch.setenv("DAFCHECK_CACHE", str(space.folder / "cache"))
    space.write("a.dfy", TWO)
    space.claim("Rises", "Doubles")
    return space


def stored():
    return {path for path in (cache_folder() / "audit").rglob("*") if path.is_file()}


def test_a_failure_counts_only_for_the_claims_that_rest_on_it(mixed):
    assert mixed.statuses("--no-probes") == ["unjudged", "verify-failed", "verify-failed"]
    assert mixed.audit("--no-probes", "--only", "Sound").code == 0


def test_a_failure_shows_its_route_and_the_clause_that_was_not_proved(mixed):
    done = mixed.audit("--no-probes")
    assert done.code == 1
    assert "(through Leans -> Broken) --> lib.dfy:3" in " ".join(done.out.split())
    clause = "a.dfy:5: this is the postcondition that could not be proved\n    5 | ensures Up(n)"
    assert clause in done.out


def test_an_edit_to_an_included_file_is_not_hidden_by_the_cache(mixed):
    assert mixed.statuses("--no-probes")[0] == "unjudged"
    before = (mixed.folder / "lib.dfy").stat()
    mixed.edit("lib.dfy", "n + 1", "n + 0")
    os.utime(mixed.folder / "lib.dfy", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert mixed.statuses("--no-probes") == ["verify-failed", "verify-failed", "unjudged"]


def test_a_missing_solver_is_our_fault_and_no_verdict(mixed, cli):
    done = cli("audit", "claims.json", "--exit-zero", env={"DAFCHECK_Z3": "no-such-z3"})
    assert (done.returncode, done.stdout) == (3, "")
    assert "DAFCHECK_Z3 is 'no-such-z3'" in done.stderr


def test_a_repeat_gives_the_same_report_and_runs_no_job(two):
    first = two.results()
    assert two.runner.jobs == 1
    assert two.results() == first
    assert two.runner.jobs == 1
    before = stored()
    assert two.results("--no-cache") == first
    assert (two.runner.jobs, stored()) == (2, before)


def test_an_edit_proves_again_only_what_reaches_it(two, pool):
    def asks_z3(name):
        before = pool.seconds_spent["z3"]
        assert two.statuses("--only", name) == ["unjudged"]
        return pool.seconds_spent["z3"] > before

    two.results()
    two.edit("a.dfy", "function Twice(n: nat): nat { 2 * n }", "// Moved down.\n\n")
    two.edit("a.dfy", "lemma Doubles", "function Twice(n: nat): nat { n * 2 }\nlemma Doubles")
    assert not asks_z3("Rises")
    assert asks_z3("Doubles")
    assert two.results()[0]["location"]["line"] == 5


def test_a_damaged_cache_is_a_miss(two):
    first = two.results("--no-probes")
    for path in stored():
        path.write_bytes(path.read_bytes()[:-9])
    assert two.results("--no-probes") == first
    assert two.runner.jobs == 2
