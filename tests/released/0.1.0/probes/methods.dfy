method Cap(x: int, top: nat) returns (r: int) ensures r <= top
{ r := if x < top then x else top; }

method Rectify(a: array<int>) modifies a ensures forall i | 0 <= i < a.Length :: a[i] >= 0
{ forall i | 0 <= i < a.Length { a[i] := if a[i] < 0 then 0 else a[i]; } }

method Larger(s: seq<int>) returns (r: nat)
  requires |s| == 2
  ensures r < 2 && s[r] >= s[0] && s[r] >= s[1]
{ r := if s[0] < s[1] then 1 else 0; }

method Negate(a: array<int>) modifies a ensures forall i | 0 <= i < a.Length :: a[i] == -old(a[i])
{ forall i | 0 <= i < a.Length { a[i] := -a[i]; } }

class Meter {
  var reading: int
  var history: seq<int>

  method Advance() modifies `reading ensures reading >= old(reading) { reading := reading + 1; }

  method Estimate() returns (r: int) ensures r > reading { r := reading + 1; }

  method Reset() returns (r: seq<int>) modifies this ensures reading == 0 && r == [old(reading)]
  { r, reading := [reading], 0; }
}
