module Stock {
  predicate Fits(n: int) { n < 10 }
  predicate AllFit(items: seq<int>) { forall i | 0 <= i < |items| :: Fits(items[i]) }
  predicate Valid(items: seq<int>) { |items| < 9 && (items != [] ==> Fits(items[0])) }
  function Empty(): seq<int> { [] }
  function Clip(n: int): int { if n < 0 then 0 else n }
}

module Claims {
  import S = Stock

  lemma Unfolded(shelf: seq<int>) requires |shelf| == 0 ensures S.AllFit(shelf) {}

  lemma RuledOut(n: int) requires n > 0 ensures S.Clip(n) > 0 && (n < 0 ==> S.Clip(n) == 9) {}

  lemma Free(s: seq<int>)
    requires exists j :: 0 <= j < |s| ==> s[j] < 0
    ensures S.Clip(|s|) == |s|
  {}
}
