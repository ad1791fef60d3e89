// note unique-result: only one answer
method double(n: int) returns (double: int) ensures double == 2 * n { double := n + n; }

class Shelf {
  var items: seq<int>

  constructor(given: seq<int>)
    ensures items == given
    ensures forall i | 0 <= i < |items| :: items[i] in given
    ensures |this.items| > 1 ==> items[0] in given
  { items := given; }

  // note unique-result: only one answer
  method count() returns (count: int) ensures count == |items| { count := |items|; }
}

module Model {
  datatype Cipher = Cipher(bits: nat)
  datatype Suite = Suite(Cipher: Cipher)
  datatype Key = Key(size: nat)
}

module ByAlias {
  import Types = Model

  // warning lazy-body: Types.Key(
  // warning second-answer: `suite = Types.Suite(Types.Cipher(1))`
  method Weak(suite: Types.Suite) returns (key: Types.Key)
    ensures key.size <= suite.Cipher.bits
  { key := Types.Key(suite.Cipher.bits); }
}
