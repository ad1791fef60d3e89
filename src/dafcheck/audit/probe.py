"""What a probe is. Each file in `probes/` defines one, under the name `PROBE`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dafcheck.audit.finding import Finding, Level, Place, Weakening
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Attempt, Inquiry, ask
from dafcheck.proving.ending import Ending


@dataclass(frozen=True)
class Probe:
    """One way to show, with a proof and no English, what a contract fails to say."""

    id: str
    summary: str
    weakening: Weakening
    inquiry: Callable[[Subject], Inquiry[list[Finding]]]
    rank: int
    """Findings of one level are listed by rank. Stored replies depend on that order."""
    decisive: bool = False
    """Whether it can find a defect. These run first, and after a defect the others are skipped."""
    assumes_premises: bool = True
    """Whether its proofs assume the contract's premises, and so mean nothing if those conflict."""

    def finding(
        self,
        place: Place,
        message: str,
        *proofs: Attempt,
        level: Level = Level.WARNING,
        repair: str = "",
    ) -> Finding:
        evidence = "\n\n".join(proof.evidence for proof in proofs)
        return Finding.at(place, self.id, level, self.weakening, message, evidence, repair)


def unless_excused(excuses: Iterable[Attempt]) -> Inquiry[Level | None]:
    """The level of a finding that any of these attempts would show to be harmless.

    It is None if one is proved. An undecided one might have been, so that leaves only a note.
    """
    endings = (yield from ask(excuses)).values()
    if Ending.PROVED in endings:
        return None
    return Level.WARNING if all(ending.is_decided for ending in endings) else Level.NOTE
