type Percent = p: int | 0 <= p <= 100
datatype Dial = Dial(at: int)
function Turn(to: int): Dial { Dial(to) }
function Scale(p: Percent): int { 2 * p }
function Halve(n: int): int { n / 2 }

lemma HandedItsBounds(to: Percent) ensures 0 <= Turn(to).at <= 100 {}

lemma OnlyZero(n: nat) requires n <= 0 ensures Scale(n) == 0 {}

method Mean(x: int, y: int) returns (r: int) requires x == y ensures 2 * r == x + y { r := x; }
