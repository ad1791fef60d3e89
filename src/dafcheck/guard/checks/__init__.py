"""The checks of an edit that resolves. Each takes a `ResolvedEdit` and yields violations."""
