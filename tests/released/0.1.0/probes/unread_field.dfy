datatype Till = Till(cash: int, sales: nat, log: seq<int>)
function Peek(t: Till): Till { t }
function Audit(t: Till): Till { t.(log := t.log + [t.cash]) }
function Sell(t: Till, price: int): Till { Till(t.cash + price, t.sales + 1, t.log) }
predicate Same(a: Till, b: Till) { a.cash == b.cash && a.sales == b.sales }

lemma SaysLess(t: Till) ensures Same(Peek(t), t) {}

lemma HidesAChange(t: Till) ensures var u := Audit(t); u.cash == t.cash && u.sales == t.sales {}

lemma AboutOneField(t: Till, price: int) ensures Sell(t, price).cash == t.cash + price {}
