function Twice(n: int): int { 2 * n }

lemma Assumed(n: int) ensures Twice(n) > n { assume {:axiom} n > 0; }

lemma {:axiom} Granted(n: int) ensures Twice(n) != 4

lemma Borrowed() ensures Twice(2) != 4 { Granted(2); }

lemma {:verify false} Unchecked(n: int) ensures Twice(n) == n {}

method {:extern} {:axiom} Foreign(n: int) returns (r: int) ensures r == Twice(n)

lemma Promised(n: int) ensures Twice(n) != 6

lemma Relies() ensures Twice(3) != 6 { Promised(3); }

lemma ReliesInTurn() ensures Twice(3) != 6 { Relies(); }

class Cell { var value: int }
function Look(c: Cell): int reads * { c.value }

method Clear(c: Cell) modifies c ensures Look(c) == 0 { c.value := 0; }

method Flip() returns (r: int) ensures r == 2
{ var c := new Cell; c.value := 0; assert Look(c) == 0; c.value := 1; assert Look(c) == 1; r := 1; }

type Positive = n: int | n > 0 witness 1
function Under(n: Positive): nat ensures Under(n) < n { 0 }
predicate Counted(n: int) { n <= 0 || (n < 90 && Counted(n - 1)) }

lemma Strays(n: Positive) requires Counted(n) requires Under(n) >= 0
  ensures Counted(n) && Twice(n) == 7
{ assert Counted(0); }

function Circular(n: int): int ensures var k := 0; Circular(n) == n { n + 1 }

method Hopes(n: int) returns (r: int) ensures r == Twice(n) { expect n == 0; r := 0; }

lemma Splits(n: int) ensures Twice(n) > 0
{ assert {:split_here} n * 1 == n; assert {:isolate "paths"} n * 1 == n; }

type Empty = n: int | false witness *
type Large = n: int | n > 99 witness *

lemma Conjures(n: int) ensures Twice(n) == 1 { var (e: Empty, _) := (0, 0); }
