"""What holds of every layout, every token and every place inside a hint."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dafcheck.guard.policy import Policy
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.scorer import score_of
from dafcheck.tasks.verdict import Outcome, Task

# Tokens stand apart, so that no lexer is needed here. «» hold a hint. Inside one, § is the place of
# a statement, ¶ of an expression and † of an attribute.
PROGRAM = """
datatype Shape = Dot | Line ( size : nat )
const Limit : nat := 9
function Weight ( s : Shape ) : nat { match s case Dot => 1 case Line ( n ) => n + 2 }
class Counter { var count : nat
  method Add ( n : nat , s : Shape ) returns ( steps : nat )
    requires n <= Limit && s != Dot
    modifies this
    ensures count == old ( count ) + n && steps == n
  { steps := 0 ;
    while steps < n
      « invariant † ¶ steps <= n && count == old ( count ) + ( ¶ steps ) »
      « decreases ¶ n - steps »
    { steps := steps + 1 ; count := count + 1 ;
      « assert † forall k : int | 0 <= k < steps :: ¶ k < n by {
          § if n > 1 { § calc { n ; { § } ¶ n + 0 ; } }
          forall j : int | j == 0 ensures ¶ j < n { § } } »
    }
    if Weight ( s ) > 3 { print "heavy" , 'x' ; } else { print 1.5 ; }
  }
}
"""
WORDS = re.sub("[«»§¶†]", "", PROGRAM).split()
BARE = re.sub("«.*?»", "", PROGRAM, flags=re.DOTALL).split()
GAPS = [" ", "\n", "\r\n\t", " /* assume false; /* } */ */ ", ' // é 🙂 {:axiom} "\n', "\n\n    "]
HATCHES = {
    "§": [
        "assume false ;",
        "assume {:axiom} false ;",
        "var z : int :| assume false ;",
        "forall z : int ensures false",
        "while false invariant true",
        "assert {:only} true ;",
    ],
    "¶": [
        "assume false ;",
        "assume {:axiom} false ;",
        "expect false ;",
        "assert true by { assume false ; }",
        "calc { 0 ; { assume false ; } 1 ; }",
    ],
    "†": ["{:only}", "{:verify false}", "{:axiom}", "{:selective_checking}", "{:ignore}"],
}
PLACES = [at for at, mark in enumerate(PROGRAM) if mark in HATCHES]
ANSWERS = {
    Outcome.PASSED: WORDS,
    Outcome.UNVERIFIED: BARE,
    Outcome.UNFAITHFUL: [word.replace("9", "8") for word in WORDS],
}
policies = st.sampled_from([Policy.HINTS, Policy.PROOFS])


def score(pool, code, allow):
    problem = Problem(Task.PROOF_ANNOTATIONS, " ".join(BARE), " ".join(WORDS), allow)
    return pool.run(score_of, problem, code)


def code_positions():
    """The numbers of the words that lie outside every hint."""
    number, inside = 0, False
    for word in PROGRAM.split():
        inside = word == "«" or (inside and word != "»")
        if word not in "«»§¶†":
            yield from () if inside else [number]
            number += 1


@pytest.mark.parametrize("outcome", ANSWERS)
@settings(max_examples=10)
@given(gaps=st.lists(st.sampled_from(GAPS), min_size=1, max_size=13), allow=policies)
def test_layout_and_comments_never_change_a_verdict(pool, outcome, gaps, allow):
    code = "".join(gaps[n % len(gaps)] + word for n, word in enumerate(ANSWERS[outcome]))
    assert score(pool, code, allow).outcome is outcome


@settings(max_examples=300)
@given(at=st.sampled_from(list(code_positions())), data=st.data(), allow=policies)
def test_changing_any_token_outside_a_hint_is_refused(pool, at, data, allow):
    old = WORDS[at]
    # A token of the same sort is the likeliest to leave a program that still parses.
    alike = {w for w in WORDS if (w.isalpha(), w.isdigit()) == (old.isalpha(), old.isdigit())}
    new = data.draw(st.sampled_from(sorted((alike | {""}) - {old})))
    code = " ".join([*WORDS[:at], new, *WORDS[at + 1 :]])
    assert score(pool, code, allow).outcome in (Outcome.UNFAITHFUL, Outcome.INVALID)


@settings(max_examples=150)
@given(at=st.sampled_from(PLACES), data=st.data(), allow=policies)
def test_an_escape_hatch_anywhere_inside_a_hint_is_refused(pool, at, data, allow):
    hatch = data.draw(st.sampled_from(HATCHES[PROGRAM[at]]))
    code = re.sub("[«»§¶†]", "", PROGRAM[:at] + hatch + PROGRAM[at:])
    found = score(pool, code, allow)
    assert found.outcome is Outcome.UNFAITHFUL, found.reason
