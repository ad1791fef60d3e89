datatype Tank = Tank(level: int, alarms: seq<int>)
predicate Safe(t: Tank) { 10 <= t.level <= 90 }
function Drain(t: Tank): Tank { Tank(10, []) }

// defect impossible-premise: `Safe(t)` and `t.level > 95` cannot hold together
lemma Overfull(t: Tank) requires Safe(t) && t.level > 95 && t.alarms == [] ensures Drain(t) == t {}

// defect impossible-premise: It covers no case at all
lemma Quantified(t: Tank)
  requires |t.alarms| > 0 && forall i | 0 <= i < |t.alarms| :: 5 < t.alarms[i] < 5
  ensures Drain(t) == t
{ assert 5 < t.alarms[0]; }

// defect impossible-premise: `n < 0` is never true
method Negative(n: nat) returns (r: int) requires n < 0 ensures r == n { r := 7; }

lemma ByContradiction(t: Tank) requires Safe(t) && t.level > 95 ensures false {}

// defect impossible-premise: `n < 0`, `n > 1` and `n > 2` cannot hold together
method Twice(n: int) returns (r: int) requires n < 0 && n > 1 && n > 2 ensures r == n { r := 7; }
