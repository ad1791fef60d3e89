"""Checks what Dafny cannot: that the specification is the one meant, and that edits kept it."""
