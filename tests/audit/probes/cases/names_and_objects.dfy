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

module Boxes {
  datatype Box<T> = Box(content: T)
}

module ByQualifiedGeneric {
  import Boxes

  // warning tautology: holds whatever the method does
  // warning lazy-body: only returns
  // warning second-answer: allows
  method Packs(given: Boxes.Box<int>) returns (box: Boxes.Box<seq<int>>)
    ensures |box.content| + given.content >= given.content
  { box := Boxes.Box([given.content]); }
}

abstract module Rules {
  predicate Allowed(n: nat) { n >= 0 }
  function Next(n: nat): nat
}

abstract module ByAbstractImport {
  import R : Rules

  // warning hollow-definition: `Allowed` is true of every argument
  lemma Steps(n: nat) ensures R.Allowed(n) {}
}
