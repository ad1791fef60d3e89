const LIMIT := 10 // A comment is never printed.
type Small = n: int | 0 <= n < LIMIT witness 1
newtype Byte = n: int | 0 <= n < 256
type Name = string
type Key(==, !new)
datatype Tree<T> = Leaf | Node(left: Tree<T>, value: T, right: Tree<T>) {
  function Size(): nat { match this case Leaf => 0 case Node(l, _, r) => l.Size() + 1 + r.Size() }
  lemma Empty() requires Leaf? ensures Size() == 0 {}
}
codatatype Stream = More(head: int, tail: Stream)

opaque predicate Full(n: Small) { /* nested /* twice */ */ n == LIMIT - 1 }

/** A doc comment. */
lemma {:induction false} Labelled(n: Small, s: Name)
  requires full: Full(n)
  requires s == "// kept" && '"' !in s
  ensures n in {9}
  decreases n
{ reveal full; reveal Full(); }

function Sum(n: nat): (r: nat)
  ensures r >= n
{ if n == 0 then 0 else (assert n > 0; n + Sum(n - 1)) }

function Double(n: nat, by_: nat := 2): nat { by_ * n } by method { return n * by_; }

lemma Generic<T(!new)>(t: Tree<T>, m: map<Key, Byte>, f: T -> bool)
  requires forall x: T {:trigger f(x)} :: f(x)
  ensures && (t.Node? ==> f(t.value))
          && var keys := set k | k in m; keys <= m.Keys
{}

least predicate Reaches(n: int) { n == 0 || Reaches(n - 2) }
least lemma ReachesEven(n: int) requires Reaches(n) ensures n % 2 == 0 {}
greatest predicate Positive(s: Stream) { s.head > 0 && Positive(s.tail) }
lemma HeadIsPositive(s: Stream) requires Positive(s) ensures s.head > 0 {}

method Swap(a: array<int>, ghost bound: int) returns (first: int, ghost count: nat)
  requires 2 <= a.Length <= bound
  modifies a
  ensures a[0] == old(a[1]) && first == a[0]
{ a[0], a[1] := a[1], a[0]; first, count := a[0], 1; }

trait Shape {
  function Area(): int ensures Area() >= 0
}

class Square extends Shape {
  const side: nat
  function Area(): int ensures Area() >= 0 { side * side }
}

class Counter<T> {
  var count: nat
  var unused: int
  ghost var seen: seq<T>
  static const START: nat := 0

  ghost predicate Valid() reads this { count == |seen| }
  constructor() ensures Valid() && count == START { count, seen := 0, []; }
  constructor Of(x: T) ensures seen == [x] { seen := [x]; }
  method Bump() modifies `count ensures count == old(count) + 1 { count := count + 1; }
  method Copy(other: Counter<T>) modifies other`count ensures other.count == old(count)
  { other.count := count; }
  static method Make() returns (c: Counter<T>) ensures fresh(c) && c.Valid() { c := new Counter(); }
  twostate predicate Grew() reads this { count > old(count) }
  twostate lemma Still() requires unchanged(this) ensures !Grew() {}
}

abstract module Machine {
  type State
  predicate Inv(s: State)
  function Step(s: State): State
  lemma Keeps(s: State) requires Inv(s) ensures Inv(Step(s))
}

module Clock refines Machine {
  type State = int
  predicate Inv(s: State) { 0 <= s < 12 }
  function Step(s: State): State { (s + 1) % 12 }
  lemma Keeps(s: State) ensures Step(s) != s {}
}

module Outer {
  module Inner { function Next(n: int): int { n + 1 } }
  import opened Inner
  import C = Clock
  lemma Agrees(n: int) requires 0 <= n < 11 ensures C.Step(n) == Next(n) {}
}
