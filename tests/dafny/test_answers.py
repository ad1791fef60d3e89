"""Z3's answers, kept under their queries."""

from dataclasses import replace

import pytest

from dafcheck.dafny.answers import Answer, Answers, Query, forget
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import BatchOutcome
from dafcheck.storage.cache import NO_CACHE, Cache
from dafcheck.workers.pool import Pool

SOURCE = """
function Sum(n: nat): nat { if n == 0 then 0 else n + Sum(n - 1) }
lemma Grows(n: nat) ensures Sum(n) >= n {}
lemma Wrong(n: nat) ensures Sum(n) > n {}
"""
QUERY = Query("ab12", resource_limit=1000, seconds=3, own_limits="")


def resolved(text, stored=NO_CACHE):
    program = Program(Project.of_text(text), stored)
    assert program.resolve(), program.errors
    return program


def afresh(text, stored, options):
    """The verification, as a new worker would make it."""
    forget()
    return resolved(text, stored).verify(**options)


def queries(text):
    return resolved(text).queries()


def solved(verification):
    return {batch.declaration for batch in verification.batches if not batch.recalled}


def through_a_view(text):
    view = resolved(text).seen_from("/other.dfy")
    return view.verify(["Grows"]).proved


def test_a_view_outlives_the_program_that_it_was_made_from(pool):
    assert pool.run(through_a_view, SOURCE) == {"Grows"}


def in_two_orders(text):
    """The batches of a new worker, with the last lemma taken in its turn and taken first."""
    return [afresh(text, NO_CACHE, {"first": first}).batches for first in ([], ["Wrong"])]


def test_the_order_of_the_proofs_changes_no_batch(pool):
    usual, hurried = pool.run(in_two_orders, SOURCE)
    assert (usual[-1].declaration, hurried[0].declaration) == ("Wrong", "Wrong")
    assert set(usual) == set(hurried)


def test_a_failure_is_placed_alike_whether_or_not_its_model_is_fetched(pool):
    text = """method Abs(x: int) returns (y: int) ensures y >= 0 {
      if x > 9 { return x; } else if x < 0 { return x; }
      y := x;
    }"""
    alone, among = (pool.run(afresh, text, NO_CACHE, {"error_limit": n}) for n in (1, 2))
    [error] = alone.failures[0].errors
    assert (error.location.line, error.related[0].location.line) == (2, 1)
    assert among.failures[0].errors == (error,)


def test_a_stored_proof_gives_the_same_batch_and_a_failure_is_tried_again(pool, tmp_path):
    first, second = (pool.run(afresh, SOURCE, Cache(tmp_path), {}) for _ in "12")
    assert first == second
    assert (solved(first), solved(second)) == ({"Sum", "Grows", "Wrong"}, {"Wrong"})
    assert second.errors


def test_a_proof_serves_only_under_limits_that_it_fits_in(pool, tmp_path):
    def under(limit):
        options = {"names": ["Grows"], "resource_limit": limit}
        return pool.run(afresh, SOURCE, Cache(tmp_path), options).batches[-1]

    used = under(10**7).resources
    assert under(used + 1).recalled
    assert under(used // 10).outcome is BatchOutcome.EXHAUSTED


def test_a_probes_failure_is_recalled_under_the_same_limit_only(pool, tmp_path):
    def under(limit, as_probe=True):
        options = {"names": ["Wrong"], "resource_limit": limit, "as_probe": as_probe}
        batch = pool.run(afresh, SOURCE, Cache(tmp_path), options).batches[-1]
        assert batch.outcome is BatchOutcome.FAILED
        return batch.recalled

    assert [under(10**6), under(10**6), under(10**7)] == [False, True, False]
    assert not under(10**6, as_probe=False)


@pytest.mark.parametrize("outcome", [BatchOutcome.TIMED_OUT, BatchOutcome.ABANDONED])
def test_what_the_clock_or_a_fault_decided_is_not_kept(tmp_path, outcome):
    answers = Answers(Cache(tmp_path), failures=True)
    answers.keep(QUERY, Answer(outcome, 5, 0.1))
    assert answers.recall(QUERY) is None
    assert not list(tmp_path.iterdir())


def test_a_slow_proof_does_not_serve_under_a_shorter_time_limit(tmp_path):
    answers = Answers(Cache(tmp_path), failures=False)
    answers.keep(QUERY, Answer(BatchOutcome.PROVED, 5, 2.0))
    assert answers.recall(QUERY)
    assert answers.recall(QUERY._replace(seconds=1)) is None


def test_what_a_store_said_never_reaches_a_caller_who_does_not_use_it(tmp_path):
    Cache(tmp_path).put(QUERY.hash, ["proved", 5, 0.1])
    assert Answers(Cache(tmp_path), failures=False).recall(QUERY)
    assert Answers(NO_CACHE, failures=False).recall(QUERY) is None


def test_a_query_changes_with_its_meaning_and_its_limit_but_not_with_names_or_layout(pool):
    before = pool.run(queries, SOURCE)
    moved = "// New.\nfunction Other(): int { 1 }\n" + SOURCE.replace("Sum", "Total")
    assert pool.run(queries, moved)["Grows"] == before["Grows"]
    for old, new in [("n + Sum", "2 * n + Sum"), ("lemma G", 'lemma {:resource_limit "9"} G')]:
        assert pool.run(queries, SOURCE.replace(old, new))["Grows"] != before["Grows"]


def test_named_queries_are_skipped_under_any_limit_of_the_caller(pool):
    known = pool.run(queries, SOURCE)
    options = {"skip": [*known["Sum"], *known["Wrong"]], "resource_limit": 10**6}
    verification = pool.run(afresh, SOURCE, NO_CACHE, options)
    assert (verification.verified, verification.proved) == (True, {"Grows"})
    assert verification.skipped == len(options["skip"])


def test_what_failed_before_can_be_tried_first(pool):
    options = {"first": ["Wrong"], "stop_at_failure": True}
    assert solved(pool.run(afresh, SOURCE, NO_CACHE, options)) == {"Wrong"}


def test_every_worker_sends_the_same_query_for_a_program_with_large_numbers(pool):
    bounds = range(1, 9)
    text = "".join(f"predicate P{n}(x: int) {{ x < {n}_000_000_000_000 }}\n" for n in bounds)
    text += f"lemma L() ensures {' && '.join(f'P{n}(0)' for n in bounds)} {{}}"
    with Pool(1) as other:
        assert other.run(queries, text) == pool.run(queries, text)


def alone_and_with_all(text, name):
    program = resolved(text)
    return program.queries([name])[name], program.queries()[name]


def test_a_proofs_query_does_not_depend_on_what_else_is_verified(pool):
    text = """
    class Pipe {
      var a: bool  var b: int  var c: bool
      constructor () { c := true; b := 1; a := false; }
    }
    method Drain(pipe: Pipe) modifies pipe { pipe.a := pipe.c; pipe.b := 0; }
    """
    text = "method First(pipe: Pipe) modifies pipe { pipe.c := true; pipe.b := 2; }" + text
    alone, with_all = pool.run(alone_and_with_all, text, "Drain")
    assert alone == with_all


def warnings(project):
    program = Program(project)
    assert program.resolve()
    return [warning.render("a.dfy") for warning in program.warnings], program.warnings_are_errors


def test_warnings_are_kept_and_fail_a_project_that_does_not_allow_them(pool):
    project = Project.of_text("method M() {\n  assume false;\n}")
    [warning], are_errors = pool.run(warnings, project)
    assert warning.startswith("a.dfy(2,2): Warning: assume statement has no {:axiom}")
    assert are_errors
    assert pool.run(warnings, replace(project, flags=("--allow-warnings",))) == ([warning], False)
