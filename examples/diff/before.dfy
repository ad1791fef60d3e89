const Overdraft := 0

predicate Solvent(balance: int) {
  balance >= -Overdraft
}

method Withdraw(balance: int, amount: nat) returns (left: int)
  requires Solvent(balance)
  ensures Solvent(left)
  ensures left == balance || left == balance - amount
{
  left := if Solvent(balance - amount) then balance - amount else balance;
}

method Deposit(balance: int, amount: nat) returns (total: int)
  ensures total >= balance
{
  total := balance + amount;
}

lemma FeeIsCovered(amount: nat)
  ensures amount / 100 <= amount
{}
