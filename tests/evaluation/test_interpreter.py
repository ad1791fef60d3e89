"""The interpreter agrees with Dafny, knows how sure it is, and does a bounded amount of work."""

import os
from collections import Counter

import evaluation_jobs
import pytest
from random_expressions import expressions

from dafcheck.evaluation.concrete import MOST_PARTS, Map, Record
from dafcheck.evaluation.interpreter import PARTS_PER_STEP, STEPS, Certainty
from dafcheck.evaluation.values import LONGEST_TEXT

SEEDS = int(os.environ.get("INTERPRETER_SEEDS", "2"))
"""Set this to 30 or so for a sweep, after a change to the interpreter."""

EXACT, GUESSED, ILL_FORMED, UNSUPPORTED = Certainty

PRELUDE = """
datatype Tree = Leaf | Fork(left: Tree, right: Tree)
datatype Nest = Nest(inner: set<Nest>)
datatype Pair = first(first: int) | Other
datatype Colour = Red | Green
const Unknown: int
const Limit := 1
function Bodiless(n: int): int
function Defaulted(a: int, b: int := 2): int { a + b }
ghost predicate AllSmall(n: int) { forall k: int :: k * k < 100 + n }
function Doubled(n: nat): Tree { if n == 0 then Leaf else var t := Doubled(n - 1); Fork(t, t) }
function Nested(n: nat): Nest {
  if n == 0 then Nest({}) else var t := Nested(n - 1); Nest({t, Nest({t})})
}
function Squared(n: nat): int { if n == 0 then 3 else Squared(n - 1) * Squared(n - 1) }
function Text(n: nat): string { if n == 0 then "a" else Text(n - 1) + Text(n - 1) }
function Bag(n: nat): multiset<int> { if n == 0 then multiset{1} else Bag(n - 1) + Bag(n - 1) }
"""
CERTAINTIES = {
    "forall i | 0 <= i < 9 :: i * i < 70": (EXACT, True),
    "forall i: int :: i * i < 20": (EXACT, False),
    "exists i: int :: i * i == 9": (EXACT, True),
    "forall i <- [7, 8], j <- [i, 9] | j > 7 :: i + j > 15": (EXACT, True),
    "first(3).first == 3": (EXACT, True),
    "{1} !! {2} !! {1}": (EXACT, False),
    "forall i, j | 0 <= i < j && j < 20 :: i < 18": (EXACT, False),
    "forall i :: forall j :: 0 <= i < j < 9 ==> i < 8": (EXACT, True),
    "forall i :: 0 <= i ==> i < 3 ==> i < 1000000 ==> i != 3": (EXACT, True),
    "forall i :: 2 <= i && i * i <= 97 ==> 97 % i != 0": (EXACT, True),
    "forall i :: i - 1 >= 0 && i + 1 < 9 ==> i < 8": (EXACT, True),
    "exists k :: 1000 == k * 7": (EXACT, False),
    "forall x :: x in [7, 8] <==> x in {8, 7, 9} && x < 9": (EXACT, True),
    "|set c | 'a' <= c <= 'z'| == 26": (EXACT, True),
    "exists b: bv8 :: b + 1 == 0 && b < 9": (EXACT, False),
    "forall c: Colour :: c.Red? || c.Green?": (EXACT, True),
    "Defaulted(1) == 3 && Defaulted(b := 5, a := 1) == 6": (EXACT, True),
    "var x :| x in {1, 2} && x > 1; x == 2": (EXACT, True),
    "Squared(8) > 0x1_0000_0000_0000_0000_0000_0000_0000_0000": (EXACT, True),
    "forall i: int :: i * i < 100": (GUESSED, True),
    "forall i: nat | i > 3 :: i < 90": (GUESSED, True),
    "(iset i: int | i > 50) == iset{}": (GUESSED, False),
    "var t := Leaf; exists p: Pair :: !p.first? && !p.Other?": (GUESSED, False),
    "exists b: bv16 :: b + 1 == 0": (GUESSED, False),
    "var x :| x in {1, 2}; x > 0": (GUESSED, True),
    "((x: int) => x) == ((x: int) => x)": (GUESSED, False),
    "AllSmall(0) && AllSmall(0)": (GUESSED, True),
    "[1][1] == 1": (ILL_FORMED, None),
    "2.5 as int == 2": (ILL_FORMED, None),
    "Leaf.left == Leaf": (ILL_FORMED, None),
    "AllSmall(0) ==> 1 / 0 == 1": (UNSUPPORTED, None),
    "Unknown == 1": (UNSUPPORTED, None),
    "match 2 { case Limit => true case _ => false }": (UNSUPPORTED, None),
    "Bodiless(1) == 1": (UNSUPPORTED, None),
    "Leaf < Fork(Leaf, Leaf)": (UNSUPPORTED, None),
    "forall f: int -> int :: f(0) == 0": (UNSUPPORTED, None),
}
HUGE = [
    "Doubled(35) == Doubled(35)",
    "Nested(35) == Nested(35)",
    "Squared(35) > 0",
    "|Text(35)| > 0",
    "|Bag(35)| > 0",
    "|multiset{1}[1 := 1_000_000_000_000]| > 0",
    "|seq(1_000_000_000, i => 0)| > 0",
    "var a := seq(900, i => 0); var b := seq(900, i => a); |{seq(900, i => b)}| > 0",
    "var s := Text(13); forall i, j | 0 <= i < 30 && 0 <= j < 30 :: s == s",
    f"{'9' * 5000} > 0",
]


@pytest.fixture(scope="module")
def evaluated(pool):
    texts = [*CERTAINTIES, *HUGE]
    found = pool.run(evaluation_jobs.evaluations, [("bool", text) for text in texts], PRELUDE)
    return dict(zip(texts, found, strict=True))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_dafny_agrees_on_random_expressions(pool, seed):
    cases = expressions(seed, depth=1 + seed % 3)
    verdicts = pool.run(evaluation_jobs.verdicts, cases)
    assert [pair for pair in zip(cases, verdicts, strict=True) if "disagrees" in pair[1]] == []
    tally = Counter((certainty, opinion) for certainty, _, opinion in verdicts)
    assert tally[EXACT, "agrees"] > 0.6 * len(cases)
    assert tally[EXACT, "undecided"] < 0.1 * len(cases)
    assert tally[ILL_FORMED, "agrees"] > 0


@pytest.mark.parametrize("text", CERTAINTIES)
def test_a_value_comes_with_its_certainty(evaluated, text):
    evaluation, _ = evaluated[text]
    assert (evaluation.certainty, evaluation.value) == CERTAINTIES[text]
    assert bool(evaluation.reason) == (evaluation.value is None)


@pytest.mark.parametrize("text", HUGE, ids=lambda text: text[:40])
def test_work_on_huge_values_is_given_up_within_the_budget(evaluated, text):
    evaluation, steps = evaluated[text]
    assert evaluation.certainty is UNSUPPORTED
    assert steps <= STEPS + MOST_PARTS // PARTS_PER_STEP


def test_membership_of_a_type_looks_inside_a_value(pool):
    cases = {
        ("seq<nat>", (0, 1)): True,
        ("seq<nat>", (0, -1)): False,
        ("map<int, Byte>", Map.of([(1, 256)])): False,
        ("(bv4, char)", Record.tuple_of([15, "a"])): True,
        ("(bv4, char)", Record.tuple_of([16, "a"])): False,
        ("List", Record("Nil", (), ())): True,
        ("List", Record("Dot", (), ())): False,
    }
    assert pool.run(evaluation_jobs.memberships, list(cases)) == list(cases.values())


def test_a_sample_that_is_built_from_itself_stays_short(pool):
    text = """
    datatype Count = Count(n: int)
    function Zero(): Count { Count(0) }
    function Next(a: Count, b: Count, c: Count): Count { Count(a.n + 1) }
    lemma L(c: Count) ensures Next(c, c, c).n > c.n {}
    """
    assert 100 < pool.run(evaluation_jobs.longest_sample, text, "L") <= LONGEST_TEXT
