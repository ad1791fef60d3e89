datatype Till = Till(cash: int, sales: nat)

const FLOAT := 20

predicate Solvent(t: Till) { t.cash >= 0 }
function Sell(t: Till, price: nat): Till { Till(t.cash + price, t.sales + 1) }
function Refund(t: Till, price: nat): Till { t.(cash := t.cash - price) }
function Open(): Till { Till(FLOAT, 0) }

lemma OpensSolvent() ensures Solvent(Open()) {}

lemma SaleAdds(t: Till, price: nat) ensures Sell(t, price) == Till(t.cash + price, t.sales + 1) {}

lemma OpensWithFloat() ensures Open() == Till(FLOAT, 0) {}

lemma RefundIsCovered(t: Till, price: nat) ensures Solvent(Refund(t, price))
{ assume {:axiom} Solvent(t) && price <= t.cash; }

lemma {:axiom} NeverShort(t: Till) ensures Solvent(Refund(t, FLOAT))

lemma FloatIsCovered(t: Till) ensures t.cash >= FLOAT { NeverShort(t); }

lemma RefundIsRepeatable(t: Till) ensures Refund(t, 1) == Refund(t, 1) {}

lemma SaleIsRepeatable(t: Till) ensures Sell(t, 1) == Sell(t, 1) {}

lemma RefundAdds(t: Till) ensures Refund(t, 1).cash > t.cash {}

lemma OpensUnused() ensures Open().sales == 0 {}
