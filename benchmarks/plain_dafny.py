"""The throughput of one `dafny verify` for each answer, estimated from a sample of the answers."""

import random
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from speed import theirs

from dafcheck.tasks.submissions import Submission


@dataclass(frozen=True)
class PlainDafny:
    rate: float
    """Answers a second, with no core ever idle."""
    error: float
    """The rate's standard error, as a share of it. It is 0 where the sample has every answer."""
    verified: dict[int, bool]
    """For each answer of the sample, by position."""

    def __str__(self) -> str:
        rate = f"{self.rate:.2f} answers/s, with a standard error of {self.error:.0%}"
        return f"`dafny verify` on {len(self.verified)} of them: {rate}."


def sampled(answers: Sequence[Submission], size: int, cores: int) -> PlainDafny:
    chosen = random.Random(0).sample(range(len(answers)), min(size, len(answers)))
    with tempfile.TemporaryDirectory() as scratch:
        _, usages = theirs([answers[position] for position in chosen], cores, Path(scratch))
    seconds = [usage.seconds for usage in usages]
    mean, unseen = statistics.mean(seconds), 1 - len(chosen) / len(answers)
    spread = statistics.stdev(seconds) if len(seconds) > 1 else mean
    verified = {position: not usage.code for position, usage in zip(chosen, usages, strict=True)}
    return PlainDafny(cores / mean, spread / mean * (unseen / len(chosen)) ** 0.5, verified)
