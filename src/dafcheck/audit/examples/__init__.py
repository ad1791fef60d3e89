"""Checking a claim's examples against its contract, with Dafny proving each failure.

The main process uses `example` to read them, `drafting` to have a model write them, and `result`
to report them. A worker uses `blind` to make what that model sees, and `checking` for the rest.
"""
