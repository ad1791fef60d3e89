predicate InRange(n: int) { 0 <= n || n <= 9 }
predicate Between(n: int) { 9 < n < 0 }
function Next(n: int): int { n + 1 }
function Fee(level: int, days: int): int { level }
function Swap(p: (int, int)): (int, int) { (p.1, p.0) }
predicate RoundTrips(p: (int, int)) { Swap(Swap(p)) == p }

lemma Stays(n: int) ensures InRange(Next(n)) {}

lemma Never(n: int) requires Between(n) ensures Next(n) == 0 {}

lemma Free(days: int) ensures Fee(0, days) == 0 {}
