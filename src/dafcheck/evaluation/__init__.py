"""Running specifications on concrete values.

`interpreter` evaluates an expression, and says how far the value can be trusted. `values`,
`samples` and `answers` search for small inputs and results that meet or break a contract.
"""
