function Square(n: int): int { n * n }

// warning pinned-parameter: the case in which `n` is `1`
lemma Fixed(n: int) requires 0 < n < 2 ensures n == Square(n) {}

lemma OnlyRoot(n: int) requires 0 <= n < 3 && Square(n) == 4 ensures n == 2 {}

// warning tautology: no `ensures`
method Check(ok: bool) requires ok {}
