method RoundUp(x: real) returns (r: int)
  ensures r == (x + 1.0).Floor
{
  r := x.Floor + 1;
}
