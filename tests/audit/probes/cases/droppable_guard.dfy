datatype Door = Door(open: bool, code: nat, tries: seq<nat>)
datatype Act = Push | Key(digit: nat)
predicate Sound(d: Door) { |d.tries| == 4 && d.code == 77 }
function Fitted(): Door { Door(false, 77, [0, 0, 0, 0]) }
function Do(d: Door, a: Act): Door { if a.Push? then d.(open := true) else d }
function Postage(grams: int): int { if grams >= 500 then 9 else 4 }
function Sum(n: nat): int { if n == 0 then 0 else n + Sum(n - 1) }
predicate Quiet(d: Door) { d.open ==> d.code == 77 }

lemma StartsSound() ensures Sound(Fitted()) {}

// warning droppable-guard: without `a.Push?`, a premise that leaves out `d = Fitted()` and `a = Key(0)`
// repair: requires Sound(d)
lemma OnlyPushes(d: Door, a: Act) requires Sound(d) && a.Push? ensures Sound(Do(d, a)) {}

// warning droppable-guard: with `grams >= 500` in place of `grams > 500`
// repair: requires grams >= 500
lemma Heavy(grams: int) requires grams > 500 ensures Postage(grams) == 9 {}

// warning droppable-guard: without `n < 100`
lemma {:induction false} Recursive(n: nat) requires n < 100 ensures 2 * Sum(n) - n == n * n
{ if n > 0 { Recursive(n - 1); } }

// note droppable-guard: without `n >= 0`, a premise that leaves out `n = -1`
method Next(n: int) returns (r: int) requires n >= 0 ensures r == n + 1 { r := n + 1; }

lemma AssumesTheInvariant(d: Door, k: nat) requires Sound(d) ensures Do(d, Key(k)) == d {}

lemma IsSilentOtherwise(d: Door) requires Sound(d) && d.open ensures Quiet(d) {}

lemma NeedsItsGuard(grams: int) requires grams < 500 ensures Postage(grams) == 4 {}

type Tariff = int -> int
function Quote(tariff: Tariff, grams: int): int { tariff(grams) + 1 }

// warning droppable-guard: without `grams != 7`
lemma Marked(tariff: Tariff, grams: int) requires grams != 7
  ensures Quote(tariff, grams) - 1 == tariff(grams) {}

predicate Admits(barred: bool, misses: nat) { !barred && misses < 3 }

// warning droppable-guard: misses >= 3
lemma LocksOut(barred: bool, misses: nat) requires misses > 3 ensures !Admits(barred, misses) {}
