type Percent = p: int | 0 <= p <= 100
datatype Dial = Dial(at: int)
function Turn(to: int): Dial { Dial(to) }
function Scale(p: Percent): int { 2 * p }
function Halve(n: int): int { n / 2 }

// warning narrow-type: `to: Percent` leaves out `to = -1`, which `Turn` accepts and for which the conclusion is false
lemma HandedItsBounds(to: Percent) ensures 0 <= Turn(to).at <= 100 {}

// warning narrow-type: `to: nat` leaves out `to = -1`
lemma HandedItsSign(to: nat) ensures Turn(to).at >= 0 {}

// warning pinned-parameter: `n` is `0`
lemma OnlyZero(n: nat) requires n <= 0 ensures Scale(n) == 0 {}

// warning pinned-parameter: `x` is `5`
method Squeezed(x: int) returns (r: int) requires 4 < x < 6 ensures r == 2 * x { r := 10; }

// warning pinned-parameter: `x` equals `y`
method Mean(x: int, y: int) returns (r: int) requires x == y ensures 2 * r == x + y { r := x; }

lemma AsItsFunctionAsks(p: Percent) ensures Scale(p) == p + p {}

lemma ACount(n: nat) ensures Halve(2 * n) == n && Turn(n).at == n {}

lemma OpenlyOneCase(n: int) requires n == 1 ensures Halve(n) + n == 1 {}
