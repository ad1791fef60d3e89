// A class. Its one assert is not needed, so the row that lacks it is trivial.

class Stack<T> {
  var items: seq<T>

  constructor ()
    ensures items == []
  {
    items := [];
  }

  method Push(item: T)
    modifies this
    ensures items == old(items) + [item]
  {
    items := items + [item];
  }

  method Pop() returns (item: T)
    requires items != []
    modifies this
    ensures old(items) == items + [item]
  {
    item, items := items[|items| - 1], items[..|items| - 1];
    assert |items| == |old(items)| - 1;
  }
}
