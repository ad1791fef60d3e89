"""The literal reading, of contracts that real Dafny has resolved."""

from textwrap import dedent

import pytest

from dafcheck.audit.examination import Depth
from dafcheck.audit.examiner import survey
from dafcheck.dafny.project import Project
from dafcheck.reading import LONGEST_DEFINITION, MOST_DEFINITIONS, MOST_NAMED
from dafcheck.storage.cache import Cache

PRELUDE = """
datatype Tree = Leaf | Fork(size: int, next: Tree, marks: seq<int>)
function size(t: Tree): int
function F(n: int): int
const Limit := 5000
"""
PARAMETERS = "p: bool, q: bool, r: bool, x: int, y: int, s: seq<int>, u: set<int>, t: Tree"

CLAUSES = {
    "p && q": "p is true and q is true",
    "&& p": "p is true",
    "p <== q": "if q is true, then p is true",
    "p <==> !q": "p is true exactly when q is false",
    "x > Limit": "x is greater than 5000 (Limit)",
    "0 <= x < |s|": "x is at least 0 and less than the length of s",
    "!(x < y)": "x is not less than y",
    "!(0 <= x)": "x is not at least 0",
    "x !in u": "x is not in u",
    "u <= u": "u is a subset of u",
    "s < s": "s is a proper prefix of s",
    "u !! u !! u": "`u !! u !! u` holds",
    "!t.Leaf?": "t is not of the kind Leaf",
    "size(t) == t.size": "`size(t)` is equal to the size of t",
    "x / 2 == x / y": "x divided by 2 (rounded down) is equal to `x / y`",
    "x - y - 1 == 0": "x minus y minus 1 is 0",
    "x - (y - 1) == 0": "x minus (y minus 1) is 0",
    "x + y * 2 == 0": "x plus (y times 2) is 0",
    "(x + y) * 2 == 0": "(x plus y) times 2 is 0",
    "F(x) + 1 == 0": "`F(x)` plus 1 is 0",
    "F(x + 1) == 0": "`F(x + 1)` is 0",
    "t.next.size == 0": "`t.next.size` is 0",
    "|t.marks| == t.marks[x]": (
        "the length of `t.marks` is equal to the item at index x of `t.marks`"
    ),
    "u == set i /* a note */ |\n i in s": "u is equal to `set i | i in s`",
    "var i :| i in u; i > 0": "`var i :| i in u; i > 0` holds",
    "(p && q) || r": """
        at least one of these:
          - p is true and q is true
          - r is true""",
    "p && (q || r)": """
        all of these:
          - p is true
          - q is true or r is true""",
    "p ==> q && r": """
        if p is true
        then q is true and r is true""",
    "(p ==> q) && r": """
        all of these:
          - if p is true, then q is true
          - r is true""",
    "p ==> q ==> r": """
        if p is true
        then:
          if q is true, then r is true""",
    "(p ==> q) ==> r": """
        if:
          if p is true, then q is true
        then r is true""",
    "!p && q": "p is false and q is true",
    "!(p && q)": """
        this is false:
          p is true and q is true""",
    "p <==> q && r": """
        both of these or neither:
          - p is true
          - q is true and r is true""",
    "forall i | i in s :: i > 0 && p": """
        for every integer i:
          if i is in s
          then i is greater than 0 and p is true""",
    "(forall i | i in s :: i > 0) && p": """
        all of these:
          - for every integer i:
              if i is in s, then i is greater than 0
          - p is true""",
    "exists i <- s :: i > 0": """
        there is an integer i for which:
          i is in s and i is greater than 0""",
    "exists i :: i in s ==> i > 0": """
        there is an integer i for which:
          if i is in s, then i is greater than 0""",
    "forall i: nat :: exists j: int :: j > i": """
        for every non-negative integer i:
          there is an integer j for which:
            j is greater than i""",
    "exists j: int :: forall i: nat :: j > i": """
        there is an integer j for which:
          for every non-negative integer i:
            j is greater than i""",
    "x == if p then 1 else if q then 2 else 3": """
        if p is true, then x is equal to 1
        otherwise, if q is true, then x is equal to 2
        otherwise x is equal to 3""",
    "var z := x + 1; z > y": """
        with z standing for x plus 1:
          z is greater than y""",
    "x == var x := 1; x": "x is equal to `var x := 1; x`",
    "match t case Fork(n, _, _) => n > 0 case _ => p": """
        by the first case that fits t:
          - `Fork(n, _, _)`: n is greater than 0
          - anything else: p is true""",
}

DECLARATIONS = {
    """
    datatype Cart = Cart(total: nat) | Empty
    type Quantity = q: int | 1 <= q <= 99 witness 1
    // Not a word of this comment is read.
    predicate Large(c: Cart) { c.Cart? && c.total > 10 }
    lemma It(c: Cart, n: Quantity) requires Large(c) ensures c.total > n
    """: """
    For every Cart c and every Quantity n (limited to `1 <= n <= 99`):
      if `Large(c)` holds, then the total of c is greater than n

    Where:
      - Cart has these kinds of value:
          - Cart, with a non-negative integer total
          - Empty
      - Quantity is any integer q for which:
          q is at least 1 and at most 99
      - `Large(c)`, for every Cart c:
          by definition, it holds exactly when:
            c is of the kind Cart and the total of c is greater than 10""",
    """
    method It(b: array<int>) returns (n: nat)
      requires b.Length > 0
      modifies b
      ensures b[0] == old(b[0]) && b[0] == old(b)[0] && n == old(n)
    """: """
    For every array b (of integers):
      a call is allowed only if the length of b is greater than 0
      the call returns a non-negative integer n
      of what already exists, the call may change only the items of b
      when it returns:
        all of these:
          - the item at index 0 of b is equal to the pre-call value of the item at index 0 of b
          - the item at index 0 of b is equal to the item at index 0 of `old(b)`
          - n is equal to `old(n)`""",
    """
    class Stack { var data: array<int>  constructor It() ensures fresh(data) }
    """: """
    For every call:
      the call creates a new Stack (this object)
      the call changes no existing object
      when it returns:
        data was created during the call

    Where:
      - Stack is a class
      - data is a field of Stack, an array (of integers)""",
    """
    class Stack { method It() decreases * }
    """: """
    For every Stack (this object):
      the call changes no existing object
      the call may run forever
      nothing else is promised

    Where:
      - Stack is a class""",
    """
    class {:autocontracts} Stack { ghost predicate Valid() { true } method It() ensures true {} }
    """: """
    For every Stack (this object):
      when it returns:
        true
      an attribute makes Dafny add clauses, which are not read here

    Where:
      - Stack is a class""",
    """
    function It(n: int): (r: nat) requires n != 0 ensures r >= n { if n < 0 then 0 else n }
    """: """
    For every integer n:
      `It(n)` may be used only if n is not 0
      `It(n)` gives a non-negative integer r
      this is promised:
        r is at least n
      by definition:
        if n is less than 0, then the result is 0
        otherwise the result is n""",
}


def readings(pool, text, names):
    result = pool.run(survey, Project.of_text(text), names, Depth.READ, Cache(None), "")
    assert not result.errors
    return [each.reading for each in result.found]


def reading(pool, text):
    return readings(pool, text, ["It"])[0]


@pytest.fixture(scope="module")
def clause_readings(pool):
    """From one program, without the line that lists the parameters or the definitions."""
    lemmas = [f"lemma L{at}({PARAMETERS}) ensures {code}" for at, code in enumerate(CLAUSES)]
    found = readings(pool, PRELUDE + "\n".join(lemmas), [f"L{at}" for at in range(len(lemmas))])
    bodies = (dedent(each.partition("\n")[2].partition("\n\n")[0]) for each in found)
    return dict(zip(CLAUSES, bodies, strict=True))


@pytest.mark.parametrize("code", CLAUSES)
def test_a_clause_is_read_literally(clause_readings, code):
    assert clause_readings[code] == dedent(CLAUSES[code]).strip()


def test_clauses_that_differ_in_grouping_or_scope_read_differently(clause_readings):
    assert len(set(clause_readings.values())) == len(CLAUSES)


@pytest.mark.parametrize("code", DECLARATIONS, ids=range(len(DECLARATIONS)))
def test_a_declaration_is_read_with_its_definitions(pool, code):
    assert reading(pool, code).startswith(dedent(DECLARATIONS[code]).strip())


def test_a_long_conjunction_is_one_flat_list(pool):
    text = reading(pool, f"lemma It(x: int) ensures {' && '.join(f'x > {n}' for n in range(300))}")
    assert text.split("\n")[2:] == [f"    - x is greater than {n}" for n in range(300)]


def test_what_is_nested_too_deeply_is_quoted(pool):
    text = reading(pool, f"lemma It(p: bool) ensures {' ==> '.join(['p'] * 100)}")
    assert text.endswith(f"`{' ==> '.join(['p'] * 90)}` holds")


def test_definitions_past_the_cap_are_named_and_then_counted(pool):
    last = MOST_DEFINITIONS + MOST_NAMED + 1
    constants = "".join(f"const C{n}: int := C{n + 1}\n" for n in range(last))
    text = reading(pool, f"{constants}const C{last}: int\nlemma It() ensures C0 > 0")
    *_, last_read, unread = text.split("\n")
    assert last_read == f"  - C{MOST_DEFINITIONS - 1} is C{MOST_DEFINITIONS}"
    assert f"it also uses C{MOST_DEFINITIONS}, " in unread
    assert unread.endswith(f"C{last - 2} and 2 more")


def test_a_long_function_is_left_out_whole(pool):
    body = "".join(f"if x == {n} then 1 else " for n in range(LONGEST_DEFINITION))
    text = reading(pool, f"function Long(x: int): int {{ {body}0 }} lemma It() ensures Long(1) > 0")
    assert text.endswith(f"- Long is too long to read here (over {LONGEST_DEFINITION} lines)")


def test_a_long_predicate_is_read(pool):
    body = " && ".join(f"x > {n}" for n in range(200))
    text = reading(pool, f"predicate Long(x: int) {{ {body} }} lemma It() ensures Long(1)")
    assert text.endswith("- x is greater than 199")


def test_a_clause_that_a_refinement_restates_is_read_once(pool):
    text = """
    abstract module Plan { lemma It(n: nat) ensures n >= 0 }
    module Real refines Plan { lemma It(n: nat) ensures n >= 0 {} }
    """
    [read] = readings(pool, text, ["Real.It"])
    assert read == "For every non-negative integer n:\n  n is at least 0"
