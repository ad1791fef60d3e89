datatype Door = Door(open: bool, code: nat, tries: seq<nat>)
datatype Act = Push | Key(digit: nat)
predicate Sound(d: Door) { |d.tries| == 4 && d.code == 77 }
function Fitted(): Door { Door(false, 77, [0, 0, 0, 0]) }
function Do(d: Door, a: Act): Door { if a.Push? then d.(open := true) else d }
function Postage(grams: int): int { if grams >= 500 then 9 else 4 }
function Sum(n: nat): int { if n == 0 then 0 else n + Sum(n - 1) }
predicate Quiet(d: Door) { d.open ==> d.code == 77 }

lemma StartsSound() ensures Sound(Fitted()) {}

lemma OnlyPushes(d: Door, a: Act) requires Sound(d) && a.Push? ensures Sound(Do(d, a)) {}

lemma Heavy(grams: int) requires grams > 500 ensures Postage(grams) == 9 {}

method Next(n: int) returns (r: int) requires n >= 0 ensures r == n + 1 { r := n + 1; }

type Tariff = int -> int
function Quote(tariff: Tariff, grams: int): int { tariff(grams) + 1 }

predicate Admits(barred: bool, misses: nat) { !barred && misses < 3 }
