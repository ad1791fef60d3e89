"""Dafny itself: its toolchain, a pool of warm workers, its syntax tree and its verdicts."""
