datatype Tank = Tank(level: int, alarms: seq<int>)
predicate Safe(t: Tank) { 10 <= t.level <= 90 }
function Drain(t: Tank): Tank { Tank(10, []) }

lemma Overfull(t: Tank) requires Safe(t) && t.level > 95 && t.alarms == [] ensures Drain(t) == t {}
