// Division by repeated subtraction.

method Divide(dividend: int, divisor: int) returns (quotient: int, remainder: int)
  requires dividend >= 0 && divisor > 0
  ensures dividend == quotient * divisor + remainder
  ensures 0 <= remainder < divisor
{
  quotient, remainder := 0, dividend;
  while remainder >= divisor
    invariant remainder >= 0 && dividend == quotient * divisor + remainder
    decreases remainder
  {
    quotient, remainder := quotient + 1, remainder - divisor;
  }
}
