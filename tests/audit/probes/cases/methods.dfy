// warning lazy-body: only returns `r = 0`
// warning second-answer: Given `x = 0` and `top = 0`, its contract allows `r = 0`, and also allows `r = -1`
method Cap(x: int, top: nat) returns (r: int) ensures r <= top
{ r := if x < top then x else top; }

// warning lazy-body: only fills `a` with `0`
// warning second-answer: `a = [0]` afterwards, and also allows `a = [1]` afterwards
method Rectify(a: array<int>) modifies a ensures forall i | 0 <= i < a.Length :: a[i] >= 0
{ forall i | 0 <= i < a.Length { a[i] := if a[i] < 0 then 0 else a[i]; } }

// warning second-answer: afterwards
method Bump(a: array<int>) requires a.Length > 0 modifies a ensures a[0] == old(a[0]) + 1
{ a[0] := a[0] + 1; }

// warning second-answer: `r = [0]`, and also allows `r = [1]`
method Push<T>(s: seq<T>, x: T) returns (r: seq<T>) ensures |r| == |s| + 1 { r := s + [x]; }

// warning second-answer: Given `s = [0, 0]` and `x = 0`
method First(s: seq<int>, x: int) returns (r: nat)
  requires x in s
  ensures r < |s| && s[r] == x && forall i | 0 < i < r :: s[i] != x
{
  r := 0;
  while s[r] != x invariant r < |s| && x in s[r..] && x !in s[..r] decreases |s| - r { r := r + 1; }
}

// note second-answer: `r = 0`, and also allows `r = 1`
method Larger(s: seq<int>) returns (r: nat)
  requires |s| == 2
  ensures r < 2 && s[r] >= s[0] && s[r] >= s[1]
{ r := if s[0] < s[1] then 1 else 0; }

// note unique-result: only one answer
method Negate(a: array<int>) modifies a ensures forall i | 0 <= i < a.Length :: a[i] == -old(a[i])
{ forall i | 0 <= i < a.Length { a[i] := -a[i]; } }

// note unique-result: only one answer
method LazyIsRight(x: int) returns (r: int) ensures r + x == x { r := 0; }

class Meter {
  var reading: int
  var history: seq<int>

  // warning lazy-body: does nothing
  // warning second-answer: Whatever it leaves in `reading`, its contract also allows that with 1 added
  method Advance() modifies `reading ensures reading >= old(reading) { reading := reading + 1; }

  // warning second-answer: also allows that with 1 added
  method Estimate() returns (r: int) ensures r > reading { r := reading + 1; }

  // note unique-result: only one answer
  method History() returns (r: seq<int>) ensures r == history { r := history; }

  // note second-answer: Whatever it leaves in `history`
  method Reset() returns (r: seq<int>) modifies this ensures reading == 0 && r == [old(reading)]
  { r, reading := [reading], 0; }
}

// No sample has a second answer, since none has one of these words in it.
// warning lazy-body: only returns `r = []`
// warning second-answer: without its last element
method Words(s: seq<int>) returns (r: seq<string>)
  ensures |r| <= |s| && forall i | 0 <= i < |r| :: r[i] in ["One", "Two"]
{ r := if |s| > 0 then ["One"] else []; }

// note second-answer: also allows
method Listed(s: set<int>) returns (r: seq<int>) ensures multiset(r) == multiset(s)
{
  r := [];
  var rest := s;
  while rest != {} invariant multiset(r) + multiset(rest) == multiset(s) {
    var x :| x in rest;
    r, rest := r + [x], rest - {x};
  }
}
