"""Running specifications on concrete values.

`interpreter` evaluates an expression, and says how far the value can be trusted. Its rules are
in `machine`, `calls` and `binders`. `trace` turns its work into hints for Dafny. `values`,
`samples` and `answers` search for small inputs and results that meet or break a contract.
"""
