"""pass@k, and how far to trust it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Samples:
    """What one model did with one row. A fault is no sample."""

    program: str
    trivial: bool | None
    drawn: int
    passed: int


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float | None
    """None for a single program, which shows no spread."""
    rows: int
    """Those that it rests on."""

    def __str__(self) -> str:
        spread = "" if self.standard_error is None else f" ± {100 * self.standard_error:.1f}"
        return f"{100 * self.value:.1f}{spread}"


def pass_at(k: int, rows: Iterable[Samples]) -> Estimate | None:
    """The chance that one of k samples passes, averaged over the rows that have k or more.

    Rows made from one program succeed and fail together, so the error is clustered by program.
    """
    programs: defaultdict[str, list[float]] = defaultdict(list)
    for row in rows:
        if row.drawn >= k:
            chance = 1 - math.comb(row.drawn - row.passed, k) / math.comb(row.drawn, k)
            programs[row.program].append(chance)
    count = sum(map(len, programs.values()))
    if not count:
        return None
    mean = math.fsum(map(math.fsum, programs.values())) / count
    if len(programs) == 1:
        return Estimate(mean, None, count)
    squares = math.fsum((math.fsum(each) - mean * len(each)) ** 2 for each in programs.values())
    return Estimate(mean, math.sqrt(squares * len(programs) / (len(programs) - 1)) / count, count)
