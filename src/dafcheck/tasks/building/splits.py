"""Holding programs out."""

from collections.abc import Iterable

from dafcheck.storage.cache import digest


def held_out(families: Iterable[str], fraction: float, seed: int) -> frozenset[str]:
    """That share of the families, but at least one on each side if there are two."""
    drawn = sorted(set(families), key=lambda family: digest(seed, family))
    return frozenset(drawn[: min(max(1, round(fraction * len(drawn))), len(drawn) - 1)])
