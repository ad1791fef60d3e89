"""A question about a module is put to Dafny again only when the answer could differ."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.writing import lemma_like
from dafcheck.proving import prover, trial
from dafcheck.proving.attempt import Attempt, ending_of
from dafcheck.proving.ending import Ending
from dafcheck.proving.memory import as_part_of
from dafcheck.storage.cache import NO_CACHE, Cache

LIBRARY = """
module Base { const Least := 0 }
module Lib {
  import Base
  predicate Large(n: nat) { n >= Base.Least }
  lemma Sign(n: int) ensures n * n >= 0 { }
}"""
ENDLESS = """
module Lib {
  ghost predicate P(x: int)
  ghost function F(x: int): int
  ghost function G(x: int): int
  lemma Sign() requires P(0) && forall x {:trigger P(x)} :: P(x) ==> P(F(x)) && P(G(x))
    ensures false { }
}"""


def resolved(library, root, stored):
    texts = {"/p/lib.dfy": library, f"/p/{root}.dfy": f'include "lib.dfy" module {root} {{}}'}
    program = Program(Project(f"/p/{root}.dfy", texts, flags=("--verification-time-limit=1",)))
    assert program.resolve(), program.errors
    program.stored = stored
    return program


def attempted(library, root, stored):
    """How an attempt to prove `Large` always true ends, and whether that took a trial."""
    program = resolved(library, root, stored)
    draft = replace(lemma_like(program["Lib.Large"]), ensures=("Large(n)",))
    with patch.object(prover, "try_edited", wraps=trial.try_edited) as tried:
        return prover.Prover(program).conclude(ending_of(Attempt(draft, "Always"))), tried.called


def retried(library, root, stored, run=""):
    """The same for the proof of `Sign`, and then whether what came of it may be stored."""
    program = resolved(library, root, stored)
    with as_part_of(run), patch.object(trial, "try_edited", wraps=trial.try_edited) as tried:
        [ending] = trial.ask_together(program, [trial.Question(["Lib.Sign"], {})], 0).values()
    return ending, tried.called, trial.trials_were_repeatable(program)


@pytest.mark.parametrize(
    ("library", "attempt", "proof"),
    [
        (LIBRARY, (Ending.PROVED, False), (Ending.PROVED, False)),
        (
            LIBRARY.replace("{ }", "{ assert n > 0; }"),
            (Ending.PROVED, False),
            (Ending.UNPROVED, True),
        ),
        (LIBRARY.replace(":= 0", ":= 1"), (Ending.UNPROVED, True), (Ending.PROVED, True)),
    ],
    ids=["nothing", "a proof", "an import"],
)
def test_another_program_asks_again_only_after_a_change_that_matters(
    pool, tmp_path, library, attempt, proof
):
    stored = Cache(tmp_path)
    assert pool.run(attempted, LIBRARY, "First", stored) == (Ending.PROVED, True)
    assert pool.run(retried, LIBRARY, "First", stored)[:2] == (Ending.PROVED, True)
    assert pool.run(attempted, library, "Second", stored) == attempt
    assert pool.run(retried, library, "Second", stored)[:2] == proof


def retried_in(runs, stored):
    return [retried(ENDLESS, "First", stored, run) for run in runs]


def test_a_time_out_is_remembered_for_its_run_alone(pool, tmp_path):
    found = pool.run(retried_in, ["first", "first", "second"], Cache(tmp_path))
    assert found == [(Ending.TIMED_OUT, is_tried, False) for is_tried in (True, False, True)]


def test_without_a_store_or_a_run_nothing_is_remembered(pool):
    assert [pool.run(attempted, LIBRARY, "First", NO_CACHE)[1] for _ in range(2)] == [True, True]
