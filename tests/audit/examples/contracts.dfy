function Up(x: real): int { (x + 1.0).Floor }

method Ceil(x: real) returns (r: int)
  ensures r == Up(x)
{ r := Up(x); }

function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }

method Total(s: seq<int>, skip: nat := 0) returns (r: int)
  requires skip <= |s|
  ensures r == Sum(s[skip..])
{ r := Sum(s[skip..]); }

method Divide(a: nat, b: nat) returns (q: int, r: int)
  requires b > 0
  ensures q == a / b
  ensures r == a % b
{ q, r := a / b, a % b; }

method Keep<T(==)>(s: seq<T>, x: T) returns (r: seq<T>)
  ensures forall y :: y in r ==> y in s && y != x
{ r := []; }

method Bump(a: array<int>, b: array<int>)
  requires a != b
  modifies a
  ensures forall i :: 0 <= i < a.Length ==> a[i] == old(a[i]) + 1
{ forall i | 0 <= i < a.Length { a[i] := a[i] + 1; } }

method Same(a: array<int>) returns (r: array<int>)
  ensures r == a
{ r := a; }

method Corner(m: array2<int>) returns (r: int)
  requires m.Length0 > 0 && m.Length1 > 0
  ensures r == m[0, m.Length1 - 1]
{ r := m[0, m.Length1 - 1]; }

opaque function Half(n: int): int
  ensures Half(n) * 2 <= n
{ n / 2 }

predicate IsSmall(n: int) { n < 10 }

method Apply(f: int -> int, x: int) returns (r: int)
  ensures r == f(f(x))
{ r := f(f(x)); }

method Above(n: int) returns (r: bool)
  ensures r <==> forall s: seq<int> :: |s| > n
{ r := n < 0; var none: seq<int> := []; assert |none| == 0; }

function {:axiom} Magic(): int ensures false
function Broken(): int ensures Broken() == 1 { 2 }

module Bank {
  type Amount = n: int | 0 < n <= 100 witness 1
  datatype Account = Account(balance: int) {
    function Doubled(): int { 2 * balance }
  }
  function Init(): Account { Account(0) }
  function Deposit(a: Account, n: Amount): Account { a.(balance := a.balance + n) }
  function Withdraw(a: Account, n: Amount): Account { if n <= a.balance then Account(a.balance - n) else a }
}

module Proofs {
  import B = Bank
  lemma Safe(a: B.Account, n: B.Amount)
    requires a.balance >= 0
    ensures B.Withdraw(a, n).balance >= 0
  {}
}

class Counter {
  var count: int
  constructor(start: int) ensures count == start { count := start; }
  method Add(n: int) modifies this ensures count == old(count) + n { count := count + n; }
  method Grow()
    requires count < 10
    modifies this
    ensures count > old(count)
  { count := count + 1; }
}

lemma Named(x: real) ensures var up := Up(x); up as real >= x {}

// These have no bodies, since only their contracts matter.
method Gcd(a: nat, b: nat) returns (g: nat)
  ensures g > 0 && a % g == 0 && b % g == 0
  ensures forall d :: d > 0 && a % d == 0 && b % d == 0 ==> d <= g
method IsCube(n: int) returns (r: bool) ensures r <==> exists k: int :: Cube(k) == n
function Cube(k: int): int { k * k * k }
method Has(s: string, p: string) returns (r: bool) ensures r <==> exists u, v :: s == u + p + v
method Size(s: set<int>) returns (r: int)
  ensures forall t :: t <= s ==> |t| <= r
  ensures exists t :: t <= s && |t| == r
ghost function SumOf(s: set<int>): int { if s == {} then 0 else var x :| x in s; x + SumOf(s - {x}) }
method AddUp(s: set<int>) returns (r: int) ensures r == SumOf(s)
method Rows(m: seq<seq<int>>) returns (r: int)
  ensures forall i, j :: 0 <= i < |m| && 0 <= j < |m[i]| ==> m[i][j] <= r

function Split(s: string, line: string): seq<string> {
  if s == [] then [line] else if s[0] == '\n' then [line] + Split(s[1..], "") else Split(s[1..], line + [s[0]])
}
method Lines(s: string) requires |Split(s, "")| >= 2

function Onto<T>(s: seq<T>, done: seq<T>): seq<T> {
  if |s| == 0 then done + [] else Onto(s[1..], [s[0]] + done)
}
predicate Distinct<T(==)>(s: seq<T>) { forall x: T | x in s :: multiset(s)[x] == 1 }
method Reversed(s: seq<int>) returns (r: seq<int>)
  requires Distinct(s)
  ensures r == Onto(s, []) + Onto([], [])
