datatype Tank = Tank(level: int, alarms: seq<int>)
predicate Safe(t: Tank) { 10 <= t.level <= 90 }
function Drain(t: Tank): Tank { Tank(10, t.alarms) }
function Spare(t: Tank): (r: int) ensures r != 0 { if t.level == 0 then 1 else t.level }

lemma Length(t: Tank) ensures |Drain(t).alarms| >= 0 {}

lemma Echo(t: Tank) requires Safe(t) ensures Safe(t) {}

lemma ByPostcondition(t: Tank) ensures Spare(t) != 0 {}

lemma Commutes(a: int, b: int) ensures a + b == b + a {}

method Silent(n: int) returns (r: int) requires n > 0 { r := n; }

lemma Same(t: Tank) ensures Drain(t) == Drain(t) {}

ghost predicate Any(n: int)

lemma Chained(t: Tank, u: Tank) requires u == Drain(t) == t ensures u.level == t.level {}
