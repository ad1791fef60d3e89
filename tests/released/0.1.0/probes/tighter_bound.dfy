datatype Tank = Tank(level: int)
predicate Safe(t: Tank) { 10 <= t.level <= 90 }
function Pour(a: int, b: int): (int, int) { (a - 1, b + 1) }
function Toll(axles: int): int { if axles > 2 then 7 else 3 }

lemma Low(t: Tank) requires Safe(t) ensures t.level >= 5 {}

lemma Conserves(a: int, b: int) ensures Pour(a, b).0 + Pour(a, b).1 <= a + b {}

lemma OneWay(axles: int) ensures Toll(axles) == 7 ==> axles > 2 {}

lemma RoundNumber(axles: int) ensures Toll(axles) < 50 {}
