// Counting from the front, against a definition that recurses from the back.

function Occurrences(s: seq<int>, x: int): nat
{
  if s == [] then 0 else Occurrences(s[..|s| - 1], x) + (if s[|s| - 1] == x then 1 else 0)
}

method Count(s: seq<int>, x: int) returns (count: nat)
  ensures count == Occurrences(s, x)
{
  count := 0;
  for i := 0 to |s|
    invariant count == Occurrences(s[..i], x)
  {
    assert s[..i + 1][..i] == s[..i];  // Z3 does not find this by itself.
    if s[i] == x {
      count := count + 1;
    }
  }
  assert s[..|s|] == s;
}
