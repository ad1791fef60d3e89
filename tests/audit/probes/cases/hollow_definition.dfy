predicate InRange(n: int) { 0 <= n || n <= 9 }
predicate Between(n: int) { 9 < n < 0 }
function Next(n: int): int { n + 1 }
function Fee(level: int, days: int): int { level }
function Swap(p: (int, int)): (int, int) { (p.1, p.0) }
predicate RoundTrips(p: (int, int)) { Swap(Swap(p)) == p }

// defect hollow-definition: `InRange` is true of every argument
lemma Stays(n: int) ensures InRange(Next(n)) {}

// defect hollow-definition: `Between` is false of every argument
// defect impossible-premise: is never true
lemma Never(n: int) requires Between(n) ensures Next(n) == 0 {}

// warning ignored-argument: `Fee` ignores its argument `days`
lemma Free(days: int) ensures Fee(0, days) == 0 {}

lemma IsATheorem(p: (int, int)) ensures RoundTrips(p) {}

predicate Admitted(low: int, high: int) { low >= 0 }

// note ignored-argument: `Admitted` ignores its argument `high`
method Sum(a: int, b: int) returns (r: int) requires Admitted(a, b) ensures r == a + b
{ r := a + b; }

// warning ignored-argument: `Admitted` ignores its argument `high`
method Check(a: int, b: int) returns (r: bool) requires Admitted(a, 0) ensures r == Admitted(b, a)
{ r := b >= 0; }
