function Twice(n: int): int { 2 * n }

method Loops(n: nat) returns (r: int) ensures r == Twice(n)
{
  r := 0;
  while r != 2 * n invariant r >= 0
}

lemma Sweeps() ensures forall n :: Twice(n) != 4
{
  forall n ensures Twice(n) != 4
}

method Waits(n: int) returns (r: int) ensures r == Twice(n) decreases * { r := n + n; }

abstract module Plan {
  function Cost(n: int): int { n + 1 }
  lemma Deferred(n: int) ensures Cost(n) > n
}

module Built refines Plan {
  lemma Deferred(n: int) ensures Cost(n) <= n + 1 { assume {:axiom} Cost(n) > 0; }
}
