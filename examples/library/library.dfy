// Both methods are right. The contract of one would accept a body that does no work.

const CAP := 20

/** The fine is 2 for each day late, up to the cap. */
method Fine(daysLate: nat) returns (fine: nat)
  ensures fine <= CAP
{
  fine := if 2 * daysLate < CAP then 2 * daysLate else CAP;
}

/** A renewal moves the due day 14 days on, unless the book is reserved: then it stays. */
method Renew(due: nat, reserved: bool) returns (newDue: nat)
  ensures reserved ==> newDue == due
  ensures !reserved ==> newDue == due + 14
{
  newDue := if reserved then due else due + 14;
}
