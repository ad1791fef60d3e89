// Finding a key in a sorted array.

predicate Sorted(a: array<int>)
  reads a
{
  forall i, j :: 0 <= i < j < a.Length ==> a[i] <= a[j]
}

method BinarySearch(a: array<int>, key: int) returns (index: int)
  requires Sorted(a)
  ensures -1 <= index < a.Length
  ensures index >= 0 ==> a[index] == key
  ensures index < 0 ==> key !in a[..]
{
  var low, high := 0, a.Length;
  while low < high
    invariant 0 <= low <= high <= a.Length
    invariant key !in a[..low] && key !in a[high..]
  {
    var middle := low + (high - low) / 2;
    if a[middle] < key {
      low := middle + 1;
    } else if key < a[middle] {
      high := middle;
    } else {
      return middle;
    }
  }
  return -1;
}
