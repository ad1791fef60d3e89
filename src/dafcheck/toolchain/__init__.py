"""Finding and installing .NET, Dafny, Z3 and the bridge to them."""
