module Assumed {
  datatype Tank = Tank(level: int)
  ghost predicate Inv(t: Tank) { 0 <= t.level <= 10 }
  function Fill(t: Tank): Tank { Tank(t.level + 1) }

  // defect trust: assume
  lemma FillKeeps(t: Tank) requires Inv(t) ensures Inv(Fill(t)) { assume {:axiom} false; }

  // warning invariant-chain: kept by `FillKeeps`, but that proof rests on an assumption
  lemma NeverOverflows(t: Tank) requires Inv(t) ensures t.level <= 10 {}

  // warning invariant-chain: kept by `FillKeeps`
  lemma NeverNegative(t: Tank) ensures Inv(t) ==> t.level >= 0 {}
}

module AssumedTwice {
  ghost predicate Inv(n: int) { 0 <= n <= 10 }
  // defect trust: axiom
  lemma {:axiom} Low(n: int) ensures 0 <= n * n
  // defect trust: axiom
  lemma {:axiom} High(n: int) ensures n * n <= 10

  // defect trust: axiom
  lemma SquareKeeps(n: int) requires Inv(n) ensures Inv(n * n) { Low(n); High(n); }

  // warning invariant-chain: rests on an assumption in `Low`
  // note invariant-chain: rests on an assumption in `High`
  lemma NeverOverflows(n: int) requires Inv(n) ensures n <= 10 {}
}

module Broken {
  datatype Tank = Tank(level: int)
  ghost predicate Inv(t: Tank) { 0 <= t.level <= 10 }
  function Fill(t: Tank): Tank { Tank(t.level + 1) }
  function Drain(t: Tank): Tank { Tank(t.level / 2) }

  // warning invariant-chain: Tank(10)`, `Fill` gives a state that breaks
  lemma NeverOverflows(t: Tank) requires Inv(t) ensures t.level <= 10 {}
}

abstract module Kernel {
  type Model
  ghost predicate Inv(m: Model)
  function Init(): Model
  function Apply(m: Model): Model
  function Normalize(m: Model): Model

  // warning trust: left for an implementation
  lemma Starts() ensures Inv(Init())

  // warning trust: left for an implementation
  lemma Steps(m: Model) requires Inv(m) ensures Inv(Normalize(Apply(m)))
}

module Counter refines Kernel {
  type Model = int
  ghost predicate Inv(m: Model) { m >= 0 }
  function Init(): Model { 0 }
  function Lower(m: Model): Model { m - 1 }
  function Apply(m: Model): Model { Lower(m) }
  function Normalize(m: Model): Model { if m < 0 then 0 else m }
  lemma Starts() {}
  lemma Steps(m: Model) {}

  // note invariant-chain: established by `Starts` (for `Init`). It is kept by `Steps` (for `Apply` and `Normalize`).
  lemma NeverNegative(m: Model) requires Inv(m) ensures m >= 0 {}
}

module Objects {
  class Gauge {
    var level: int
    ghost predicate Valid() reads this { level >= 0 }
    constructor() ensures Valid() { level := 0; }

    // warning lazy-body: does nothing
    method Raise() requires Valid() modifies this ensures Valid() { level := level + 1; }

    method Set(to: int) modifies this ensures level == to { level := to; }

    // note invariant-chain: by the constructor. It is kept by `Raise`. No contract says that it holds after `Set`.
    lemma NeverNegative() requires Valid() ensures level >= 0 {}
  }
}

// A step may end a mere condition.
module Conditions {
  datatype Stack = Stack(items: seq<int>)
  predicate NonEmpty(s: Stack) { |s.items| > 0 }
  function Pop(s: Stack): Stack requires NonEmpty(s) { Stack(s.items[1..]) }
  function Push(s: Stack): Stack { Stack([0] + s.items) }

  lemma PushFills(s: Stack) ensures NonEmpty(Push(s)) {}

  lemma PopShrinks(s: Stack) requires NonEmpty(s) ensures |Pop(s).items| == |s.items| - 1 {}
}

module AssumingObjects {
  class Gauge {
    var level: int
    ghost predicate Valid() reads this { level >= 0 }

    // defect trust: assume
    method Lower() requires Valid() modifies this ensures Valid() && level == old(level) - 1
    { level := level - 1; assume {:axiom} Valid(); }

    // note invariant-chain: kept by `Lower`, but
    method Raise() requires Valid() modifies this ensures Valid() && level == old(level) + 1
    { level := level + 1; }

    // warning invariant-chain: kept by `Lower`, but that proof rests on an assumption
    method Read() returns (r: nat) requires Valid() ensures r == level { r := level; }
  }
}
