function Twice(n: int): int { 2 * n }

// defect trust: rests on an `assume`
lemma Assumed(n: int) ensures Twice(n) > n { assume {:axiom} n > 0; }

// defect trust: {:axiom}
lemma {:axiom} Granted(n: int) ensures Twice(n) != 4

// defect trust: `Granted`
lemma Borrowed() ensures Twice(2) != 4 { Granted(2); }

// defect trust: switches verification off
lemma {:verify false} Unchecked(n: int) ensures Twice(n) == n {}

// warning trust: extern
method {:extern} {:axiom} Foreign(n: int) returns (r: int) ensures r == Twice(n)

lemma Neighbour(n: int) ensures Twice(n) == n + n {}

// defect trust: It has no body, so nothing proves its contract.
lemma Promised(n: int) ensures Twice(n) != 6

// defect trust: the contract of `Promised`, which has no body to prove it.
lemma Relies() ensures Twice(3) != 6 { Promised(3); }

// defect trust: which has no body to prove it, through `Relies`.
lemma ReliesInTurn() ensures Twice(3) != 6 { Relies(); }

class Cell { var value: int }
function Look(c: Cell): int reads * { c.value }

// warning trust: may rest on `reads *`
method Clear(c: Cell) modifies c ensures Look(c) == 0 { c.value := 0; }

// defect trust: rests on `reads *`
method Flip() returns (r: int) ensures r == 2
{ var c := new Cell; c.value := 0; assert Look(c) == 0; c.value := 1; assert Look(c) == 1; r := 1; }

type Positive = n: int | n > 0 witness 1
function Under(n: Positive): nat ensures Under(n) < n { 0 }
predicate Counted(n: int) { n <= 0 || (n < 90 && Counted(n - 1)) }

// defect trust: automatic induction
lemma Strays(n: Positive) requires Counted(n) requires Under(n) >= 0
  ensures Counted(n) && Twice(n) == 7
{ assert Counted(0); }

lemma StaysWithin(n: nat) requires Counted(n + 1) ensures Counted(n) {}

// defect trust: calls it under a let
function Circular(n: int): int ensures var k := 0; Circular(n) == n { n + 1 }

function Split(s: seq<int>): (seq<int>, seq<int>)
  ensures var (low, high) := Split(s); multiset(low) + multiset(high) == multiset(s)
{
  if s == [] then ([], []) else
  assert s == [s[0]] + s[1..];
  var (low, high) := Split(s[1..]);
  if s[0] < 0 then ([s[0]] + low, high) else (low, [s[0]] + high)
}

// defect trust: rests on an `expect`
method Hopes(n: int) returns (r: int) ensures r == Twice(n) { expect n == 0; r := 0; }

method Tests(n: int) returns (r: int) ensures r == Twice(n) { r := n + n; expect r < 100, "big"; }

// defect trust: at which Dafny can lose a goal
lemma Splits(n: int) ensures Twice(n) > 0
{ assert {:split_here} n * 1 == n; assert {:isolate "paths"} n * 1 == n; }

lemma SplitsHonestly(n: int) ensures Twice(n) - n == n { assert {:split_here} n * 1 == n; }

type Empty = n: int | false witness *
type Large = n: int | n > 99 witness *

// defect trust: a value of `Empty`
lemma Conjures(n: int) ensures Twice(n) == 1 { var (e: Empty, _) := (0, 0); }

lemma Unpacks(n: int) ensures Twice(n) % 2 == 0 { var (large: Large, _) := (100, 0); }
