"""pass@k, and the difference between two models, with errors that are clustered by program.

Rows made from one program succeed and fail together, so they do not count as independent.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

_NORMAL_95 = 1.959964
_STUDENT_95 = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}
"""By degrees of freedom, where the series in `_student_95` is not yet accurate."""


@dataclass(frozen=True)
class RowSamples:
    """What one model did with one row. A fault is no sample."""

    program: str
    trivial: bool | None
    drawn: int
    passed: int
    passed_at_once: int = 0
    """At their first attempt."""
    marked: bool = False
    """As weak or unfair."""

    def chance(self, k: int) -> float:
        """That one of k samples passes. The row must have k or more."""
        return 1 - math.comb(self.drawn - self.passed, k) / math.comb(self.drawn, k)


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


@dataclass(frozen=True)
class Difference:
    """One model's pass@k less a baseline's, on the rows for which both have k samples."""

    rows: int
    programs: int
    baseline: float
    other: float
    difference: float
    standard_error: float | None
    interval: tuple[float, float] | None
    """Of 95%. It and the error are None for a single program."""


def pass_at(k: int, rows: Iterable[RowSamples]) -> Estimate | None:
    """The chance that one of k samples passes, averaged over the rows that have k or more."""
    values = [(row.program, row.chance(k)) for row in rows if row.drawn >= k]
    return _clustered_mean(values) if values else None


def paired_difference(k: int, pairs: Iterable[tuple[RowSamples, RowSamples]]) -> Difference | None:
    """Each pair is one row, as the baseline and as the other model answered it.

    The difference is taken row by row, so that how hard a row is cancels out.
    """
    chances = [
        (baseline.program, baseline.chance(k), other.chance(k))
        for baseline, other in pairs
        if min(baseline.drawn, other.drawn) >= k
    ]
    if not chances:
        return None
    programs, baselines, others = zip(*chances, strict=True)
    clusters, interval = len(set(programs)), None
    gain = _clustered_mean([(program, other - baseline) for program, baseline, other in chances])
    if gain.standard_error is not None:
        margin = _student_95(clusters - 1) * gain.standard_error
        interval = (max(-1.0, gain.value - margin), min(1.0, gain.value + margin))
    return Difference(
        rows=gain.rows,
        programs=clusters,
        baseline=math.fsum(baselines) / gain.rows,
        other=math.fsum(others) / gain.rows,
        difference=gain.value,
        standard_error=gain.standard_error,
        interval=interval,
    )


def _clustered_mean(values: list[tuple[str, float]]) -> Estimate:
    """Each value comes after the program that its row was made from."""
    programs: defaultdict[str, list[float]] = defaultdict(list)
    for program, value in values:
        programs[program].append(value)
    count = len(values)
    mean = math.fsum(map(math.fsum, programs.values())) / count
    if len(programs) == 1:
        return Estimate(mean, None, count)
    squares = math.fsum((math.fsum(own) - mean * len(own)) ** 2 for own in programs.values())
    return Estimate(mean, math.sqrt(squares * len(programs) / (len(programs) - 1)) / count, count)


def _student_95(freedom: int) -> float:
    """How many standard errors a 95% interval spans each way, by the Cornish-Fisher series."""
    z = _NORMAL_95
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return _STUDENT_95.get(freedom) or sum(term / freedom**n for n, term in enumerate(terms))
