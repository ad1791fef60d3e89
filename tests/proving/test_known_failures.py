"""A failing proof is tried again only when that could tell something new."""

from dataclasses import replace
from unittest.mock import patch

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import BatchOutcome
from dafcheck.proving.memory import as_part_of
from dafcheck.proving.proofs import failing
from dafcheck.storage.cache import Cache

LIBRARY = "module Lib { function One(): int { 1 }\nlemma Wrong() ensures One() == 2 {} }"


def attempt(library, root, stored, run="", outcome=None):
    """Whether `Wrong` was verified, and its errors' lines. With `outcome`, it ends in that way."""
    texts = {"/lib.dfy": library, "/root.dfy": f'include "lib.dfy" {root}'}
    program, verify = Program(Project("/root.dfy", texts), stored), Program.verify
    assert program.resolve(), program.errors

    def ended(*arguments, **options):
        found = verify(*arguments, **options)
        batches = tuple(replace(one, outcome=outcome or one.outcome) for one in found.failures)
        return replace(found, batches=batches)

    with as_part_of(run), patch.object(Program, "verify", side_effect=ended, autospec=True) as made:
        batches = failing(program, ["Lib.Wrong"]).get("Lib.Wrong", [])
    return made.called, [error.location.line for batch in batches for error in batch.errors]


def attempts(*arguments):
    return [attempt(*each) for each in arguments]


def test_a_failure_is_kept_until_its_module_changes_or_its_errors_move(pool, tmp_path):
    stored = Cache(tmp_path)
    found = pool.run(
        attempts,
        (LIBRARY, "module A {}", stored),
        (LIBRARY, "module B {}", stored),
        (f"\n{LIBRARY}", "", stored),
        (f"\n{LIBRARY}".replace("{ 1 }", "{ 2 }"), "", stored),
    )
    assert found == [(True, [2]), (False, [2]), (True, [3]), (True, [])]


def test_a_time_out_is_remembered_for_one_run_only(pool, tmp_path):
    runs = ("first", "first", "second", "", "")
    each = [(LIBRARY, "", Cache(tmp_path), run, BatchOutcome.TIMED_OUT) for run in runs]
    assert [is_tried for is_tried, _ in pool.run(attempts, *each)] == [True, False, *[True] * 3]
