datatype Tank = Tank(level: int)
predicate Safe(t: Tank) { 10 <= t.level <= 90 }
function Pour(a: int, b: int): (int, int) { (a - 1, b + 1) }
function Toll(axles: int): int { if axles > 2 then 7 else 3 }

// warning tighter-bound: `t.level >= 10` in place of `t.level >= 5`
// repair: ensures t.level >= 10
lemma Low(t: Tank) requires Safe(t) ensures t.level >= 5 {}

// warning tighter-bound: == a + b` in place of
lemma Conserves(a: int, b: int) ensures Pour(a, b).0 + Pour(a, b).1 <= a + b {}

// warning tighter-bound: <==>
lemma OneWay(axles: int) ensures Toll(axles) == 7 ==> axles > 2 {}

// note tighter-bound: `Toll(axles) < 8` in place of
lemma RoundNumber(axles: int) ensures Toll(axles) < 50 {}

lemma Exact(t: Tank) requires Safe(t) ensures 10 <= t.level <= 90 {}

lemma TightElsewhere(t: Tank) requires Safe(t) ensures t.level > 0 && t.level >= 10 {}

lemma BothWays(axles: int)
  ensures Toll(axles) == 7 ==> axles > 2
  ensures axles > 2 ==> Toll(axles) == 7
{}
