"""How attempts end, and which endings are stored."""

from dataclasses import replace
from unittest.mock import patch

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Batch, BatchOutcome, Verification
from dafcheck.dafny.writing import contract_like, lemma_like
from dafcheck.proving.attempt import Attempt, ask
from dafcheck.proving.ending import Ending
from dafcheck.proving.prover import Prover
from dafcheck.proving.trial import trials_were_repeatable, try_edited
from dafcheck.storage.cache import Cache
from dafcheck.workers.faults import Crash

SOURCE = """
lemma Given(n: int) requires n > 1 ensures n > 0 {}
class Counter<T> {
  var count: nat
  ghost constructor Start(n: nat := 0) requires n < 9 ensures count == n { count := n; }
  method Bump<U(==)>(ghost by': U) returns (r: nat) modifies `count ensures r == old(count) {
    r, count := count, count + 1;
  }
}
"""


def resolved():
    program = Program(Project.of_text(SOURCE))
    assert program.resolve(), program.errors
    return program


def conclude(program, drafts, cache):
    attempts = [Attempt(draft, "Test") for draft in drafts]
    program.stored = cache
    return list(Prover(program).conclude(ask(attempts)).values())


def endings(conclusions, cache, crashing=None):
    program, verify = resolved(), Program.verify

    def fragile(copy, *arguments, **options):
        if crashing and crashing in copy.source().text:
            raise Crash("Dafny crashed")
        return verify(copy, *arguments, **options)

    drafts = [replace(lemma_like(program["Given"]), ensures=(said,)) for said in conclusions]
    with patch.object(Program, "verify", fragile):
        return conclude(program, drafts, cache)


def test_an_attempt_that_dafny_cannot_read_does_not_stop_the_others(pool):
    found = pool.run(endings, ["n > )", "n >= 2", "Unknown(n)", "n > 5"], Cache(None))
    assert found == [Ending.UNRESOLVED, Ending.PROVED, Ending.UNRESOLVED, Ending.UNPROVED]


def test_a_crash_is_traced_to_its_attempt_and_is_not_stored(pool, tmp_path):
    arguments = (["n >= 2", "n > -77"], Cache(tmp_path))
    assert pool.run(endings, *arguments, "77") == [Ending.PROVED, Ending.CRASHED]
    assert pool.run(endings, *arguments) == [Ending.PROVED, Ending.PROVED]


def siblings_without_bodies():
    program = resolved()
    drafts = [contract_like(program[name]) for name in ("Counter.Start", "Counter.Bump")]
    drafts = [replace(draft, attributes=("{:axiom}",), body=None) for draft in drafts]
    checked = [replace(draft, ensures=(*draft.ensures, "assert 1 < 2; true")) for draft in drafts]
    return [draft.written("Twin") for draft in drafts], conclude(program, checked, Cache(None))


def test_a_sibling_of_a_constructor_or_a_method_keeps_its_modifiers_and_its_frame(pool):
    (constructor, method), found = pool.run(siblings_without_bodies)
    assert constructor.startswith("ghost constructor {:axiom} Twin(n: nat)\n  requires n < 9\n")
    assert method.split("\n") == [
        "method {:axiom} Twin<U(==)>(ghost by': U) returns (r: nat)",
        "  modifies `count",
        "  ensures r == old(count)",
    ]
    assert found == [Ending.PROVED, Ending.PROVED]


def repeatable_after(outcome):
    program = resolved()
    verification = Verification((Batch("Given", outcome, False, 0, ()),), ())
    with patch.object(Program, "verify", return_value=verification):
        try_edited(program, {}, ["Given"])
    return trials_were_repeatable(program)


def test_nothing_may_be_stored_after_a_trial_that_the_clock_ended(pool):
    assert pool.run(repeatable_after, BatchOutcome.EXHAUSTED)
    assert not pool.run(repeatable_after, BatchOutcome.TIMED_OUT)
