module Stock {
  predicate Fits(n: int) { n < 10 }
  predicate AllFit(items: seq<int>) { forall i | 0 <= i < |items| :: Fits(items[i]) }
  predicate Valid(items: seq<int>) { |items| < 9 && (items != [] ==> Fits(items[0])) }
  function Empty(): seq<int> { [] }
  function Clip(n: int): int { if n < 0 then 0 else n }
}

module Claims {
  import S = Stock

  // warning dead-case: `0 <= i < |items|`, in `AllFit`, never holds
  lemma Unfolded(shelf: seq<int>) requires |shelf| == 0 ensures S.AllFit(shelf) {}

  // warning dead-case: `n < 0` never holds
  lemma RuledOut(n: int) requires n > 0 ensures S.Clip(n) > 0 && (n < 0 ==> S.Clip(n) == 9) {}

  // warning dead-case: `j = -1` makes the left side of its `==>` false
  lemma Free(s: seq<int>)
    requires exists j :: 0 <= j < |s| ==> s[j] < 0
    ensures S.Clip(|s|) == |s|
  {}

  lemma StartsValid() ensures S.Valid(S.Empty()) {}

  lemma BothCases(n: int) ensures n < 0 ==> S.Clip(n) + 1 == 1 ensures n >= 0 ==> S.Clip(n) == n {}
}
