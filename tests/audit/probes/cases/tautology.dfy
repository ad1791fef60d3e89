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

// warning tautology: no `ensures`
method Silent(n: int) returns (r: int) requires n > 0 { r := n; }

lemma DrainIsSafe(t: Tank) ensures Safe(Drain(t)) {}
