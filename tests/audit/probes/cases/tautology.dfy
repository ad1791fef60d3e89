datatype Tank = Tank(level: int, alarms: seq<int>)
predicate Safe(t: Tank) { 10 <= t.level <= 90 }
function Drain(t: Tank): Tank { Tank(10, t.alarms) }
function Spare(t: Tank): (r: int) ensures r != 0 { if t.level == 0 then 1 else t.level }

// defect tautology: holds with every definition hidden
lemma Length(t: Tank) ensures |Drain(t).alarms| >= 0 {}

// defect tautology: only repeats a premise
lemma Echo(t: Tank) requires Safe(t) ensures Safe(t) {}

// warning tautology: functions' `ensures`
lemma ByPostcondition(t: Tank) ensures Spare(t) != 0 {}

// warning tautology: a fact of mathematics
lemma Commutes(a: int, b: int) ensures a + b == b + a {}

// warning tautology: or of types
lemma Counted(t: Tank) ensures |t.alarms| + 1 > 0 {}

// warning tautology: or of types
lemma NeverOverdrawn(balance: nat) ensures balance >= 0 {}

// warning tautology: no `ensures`
method Silent(n: int) returns (r: int) requires n > 0 { r := n; }

lemma DrainIsSafe(t: Tank) ensures Safe(Drain(t)) {}

// defect tautology: only compares something with itself
lemma Same(t: Tank) ensures Drain(t) == Drain(t) {}

// defect tautology: `n > 0` only repeats a premise
lemma Positive(n: int) requires n > 0 ensures n > 0 {}

// warning tautology: a fact of mathematics
lemma Reflexive(s: set<int>) ensures s <= s {}

// note tautology: a fact of mathematics
lemma Elimination(a: bool, b: bool) requires a && b ensures a {}

ghost predicate Any(n: int)

// warning tautology: a fact of mathematics
lemma Duality() ensures (forall n :: Any(n)) <==> !exists n :: !Any(n) {}

// warning tautology: follows from its premises alone
lemma Chained(t: Tank, u: Tank) requires u == Drain(t) == t ensures u.level == t.level {}

// defect tautology: holds with every definition hidden
lemma IdlePremise(t: Tank) requires Drain(t).level > 0 ensures |Drain(t).alarms| >= 0 {}

// warning tautology: holds with every definition hidden
lemma Regroup(t: Tank) ensures 2 * (Drain(t).level + 1) == 2 * Drain(t).level + 2 {}

lemma Regrouped(t: Tank) ensures 2 * (Drain(t).level + 1) == 22 { Regroup(t); }

// note tautology: a fact of mathematics
lemma Remainder(n: int) requires n % 5 == 3 ensures (2 * n) % 5 == 1 {}

module Algebra {
  // note tautology: a fact of mathematics
  lemma Associates(a: int, b: int, c: int) ensures (a + b) + c == a + (b + c) {}
}

// note tautology: functions' `ensures`
lemma SpareIsNotZero(t: Tank) ensures Spare(t) != 0 {}

lemma SpareOfEmpty() ensures Spare(Tank(0, [])) == 1 { SpareIsNotZero(Tank(0, [])); }

// note tautology: functions' `ensures`
lemma Corollary(t: Tank, n: int) requires n == 0 ensures Spare(t) != n {}
