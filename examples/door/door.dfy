// A door that is opened by badge. One predicate has || where && was meant,
// and one lemma leaves out the very case that its requirement is about.

datatype Door = Open | Shut

predicate OfficeHours(hour: int) { 8 <= hour || hour < 18 }

function Swipe(revoked: bool, failures: nat): Door {
  if revoked || failures >= 3 then Shut else Open
}

function CleaningHour(floor: nat): int { 17 + floor }

/** A revoked badge never opens the door. */
lemma RevokedNeverOpens(failures: nat)
  ensures Swipe(true, failures) == Shut
{}

/** After three failed attempts, a badge no longer opens the door. */
lemma LockedAfterThree(revoked: bool, failures: nat)
  requires failures > 3
  ensures Swipe(revoked, failures) == Shut
{}

/** Every floor is cleaned in office hours. */
lemma CleanedInOfficeHours(floor: nat)
  ensures OfficeHours(CleaningHour(floor))
{}
