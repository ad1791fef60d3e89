// The place of an array's largest element.

method IndexOfMaximum(a: array<int>) returns (best: nat)
  requires a.Length > 0
  ensures best < a.Length
  ensures forall k :: 0 <= k < a.Length ==> a[k] <= a[best]
{
  best := 0;
  var i := 1;
  while i < a.Length
    invariant best < i <= a.Length
    invariant forall k :: 0 <= k < i ==>
      a[k] <= a[best]
  {
    if a[i] > a[best] {
      best := i;
    }
    i := i + 1;
  }
}
