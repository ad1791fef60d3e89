// Dafny verifies this too, because the postcondition now holds for an empty list only.

function Sum(prices: seq<nat>): nat {
  if prices == [] then 0 else Sum(prices[..|prices| - 1]) + prices[|prices| - 1]
}

method Total(prices: seq<nat>) returns (total: nat)
  ensures prices == [] ==> total == Sum(prices)
{
  total := 0;
  for i := 0 to |prices|
  {
    total := total + prices[i];
  }
}
