// A function that recurses upwards, and a lemma about it.

function Sum(low: int, high: int): int
  decreases high - low
{
  if low >= high then 0 else low + Sum(low + 1, high)
}

lemma {:induction false} SumExtends(low: int, high: int)
  requires low <= high
  ensures Sum(low, high + 1) == Sum(low, high) + high
  decreases high - low
{
  if low < high {
    SumExtends(low + 1, high);
  }
}
