function Twice(n: int): int { 2 * n }

// defect trust: rests on an `assume`
lemma Assumed(n: int) ensures Twice(n) > n { assume {:axiom} n > 0; }

// defect trust: {:axiom}
lemma {:axiom} Granted(n: int) ensures Twice(n) != 4

// defect trust: `Granted`
lemma Borrowed() ensures Twice(2) != 4 { Granted(2); }

// defect trust: switches verification off
lemma {:verify false} Unchecked(n: int) ensures Twice(n) == n {}

// warning trust: extern
method {:extern} {:axiom} Foreign(n: int) returns (r: int) ensures r == Twice(n)

lemma Neighbour(n: int) ensures Twice(n) == n + n {}
