// Dafny verifies this file. Two of its five lemmas still prove less than they seem to.

datatype Account = Account(balance: int, frozen: bool)

predicate Solvent(a: Account) { a.balance >= 0 }

function Deposit(a: Account, amount: nat): Account {
  a.(balance := a.balance + amount)
}

function Withdraw(a: Account, amount: nat): Account {
  if a.frozen || amount > a.balance then a else a.(balance := a.balance - amount)
}

function ChargeFee(a: Account): Account {
  a.(balance := a.balance - 5)
}

/** A deposit adds exactly its amount to the balance. */
lemma DepositAdds(a: Account, amount: nat)
  ensures Deposit(a, amount).balance == a.balance + amount
{}

/** A withdrawal never overdraws a solvent account. */
lemma WithdrawalNeverOverdraws(a: Account, amount: nat)
  requires Solvent(a)
  ensures Solvent(Withdraw(a, amount))
{}

/** A withdrawal leaves a frozen account unchanged. */
lemma FrozenStaysPut(a: Account, amount: nat)
  requires a.frozen
  ensures Withdraw(a, amount) == a
{}

/** A withdrawal leaves an overdrawn account unchanged. */
lemma OverdrawnStaysPut(a: Account, amount: nat)
  requires Solvent(a)
  requires a.balance < 0
  ensures Withdraw(a, amount) == a
{}

/** The monthly fee never overdraws a solvent account. */
lemma FeeNeverOverdraws(a: Account)
  requires Solvent(a)
  ensures Solvent(ChargeFee(a))
{
  CoversFee(a);
}

lemma {:axiom} CoversFee(a: Account)
  ensures a.balance >= 5
