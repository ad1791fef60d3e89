module Traits {
  trait Account { function Balance(): nat }
  class Overdrawn extends Account { function Balance(): nat { assume {:axiom} false; -1 } }
  class Honest extends Account { function Balance(): nat { 1 } }
  lemma ThroughTrait(o: Overdrawn) ensures (o as Account).Balance() > 1000 {}
  lemma OfHonestClass(h: Honest) ensures h.Balance() == 1 {}

  trait Ranked { ghost function Rank(other: Ranked?): int ensures other != null ==> other.Rank(null) >= 0 decreases other }
  class Low extends Ranked { ghost function Rank(other: Ranked?): int decreases other { 0 } }
  class High extends Ranked { ghost function Rank(other: Ranked?): int decreases other { 9 } }

  trait Oracle { lemma Anything() ensures false }
  lemma Unimplemented(o: Oracle) ensures false { o.Anything(); }
}

abstract module Interface {
  lemma Fails(n: int) ensures n * n > n {}
  lemma Open(n: int) ensures n > 0
}
module Filled refines Interface {
  lemma Open(n: int) { assume {:axiom} false; }
}
abstract module Client {
  import X : Interface
  lemma Borrows(n: int) ensures n * n > n > 0 { X.Fails(n); X.Open(n); }
}

module Patterns {
  const Limit := 3
  const Other := 3
  predicate IsLimit(n: int) { match n case Limit => true case _ => false }
}

module Generics {
  type Empty = n: int | false witness *
  datatype Option<T> = None | Some(value: T)
  ghost function Pick<T>(): T
  ghost function Same<T>(x: T): T
  ghost function Picks<T>(): bool { var x := Pick<T>(); true }
  ghost function Pair(): (int, Empty)
  ghost function Maybe(): Option<Empty>
  class Box {
    const content: Empty
    constructor ()
  }
  lemma AtEmpty() ensures false { var e := Pick<Empty>(); }
  lemma AtEmptyInTurn() ensures Picks<Empty>() {}
  lemma AtInt() ensures Pick<int>() == Pick<int>() {}
  lemma GivenOne(e: Empty) ensures Same(e) == e {}
  lemma InTuple() ensures false { var e := Pair().1; }
  lemma InOption() ensures Maybe() == Maybe() {}
  method Constructed() ensures false { var box := new Box(); var e := box.content; }
}

module Host {
  trait {:termination false} Source { ghost function Depth(): int }
  ghost function Deeper(s: Source): int { s.Depth() + 1 }
}
module Plugins {
  import opened Host
  class Loop extends Source { ghost function Depth(): int { Deeper(this) } }
  class Flat extends Source { ghost function Depth(): int { 0 } }
  lemma Circular(l: Loop) ensures false { assert l.Depth() == Deeper(l); }
  lemma Straight(f: Flat) ensures f.Depth() == 0 {}
}

module Fields {
  type Small = n: int | 0 <= n < 9
  class Counter {
    var count: Small
    constructor () ensures 1 < 2 {}
  }
}

module {:z3ArithmeticSolver 6} Marked {
  function {:extern} Now(): int
  lemma {:reviewedByAda} {:isolate_assertions} MadeUp() ensures 1 < 2 {}
  lemma {:auto_generated} Unknown() ensures 1 < 2 {}
  lemma CallsOut() ensures Now() == Now() {}
}

module Derived {
  iterator Ones() yields (n: int) yield ensures n == 1 { yield 1; }
  least predicate Natural(n: int) { n == 0 || Natural(n - 1) }
}
