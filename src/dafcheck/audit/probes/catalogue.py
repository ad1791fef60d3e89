"""Finding the probes in this package, and running them all on one declaration."""

import importlib
import logging
import pkgutil
from collections.abc import Sequence
from pathlib import Path

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probe import Probe
from dafcheck.audit.probes import impossible_premise
from dafcheck.errors import Fault
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Inquiry, together

BROKEN = "broken-probe"
"""Stands in the place of a probe's id in the note which says that the probe raised."""

logger = logging.getLogger(__name__)


def _scan() -> list[Probe]:
    names = (file.name for file in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = (importlib.import_module(f"{__package__}.{name}") for name in names)
    probes = [module.PROBE for module in modules if hasattr(module, "PROBE")]
    return sorted(probes, key=lambda probe: (probe.rank, probe.id))


PROBES = _scan()
SUMMARIES = {"trust": "The proof rests on something that is not proved"}
"""What each probe finds, by its id. `trust` runs before the others, on all claims at once."""
SUMMARIES |= {probe.id: probe.summary for probe in PROBES}


def inquire(subject: Subject, probes: Sequence[Probe] = PROBES) -> Inquiry[list[Finding]]:
    """The findings of the decisive probes and, unless one is a defect, those of the rest."""
    found = yield from _run([probe for probe in probes if probe.decisive], subject)
    if any(finding.probe == impossible_premise.PROBE.id for finding in found):
        # From impossible premises everything follows. A defect in a definition may be the cause.
        standing = {probe.id for probe in probes if not probe.assumes_premises}
        return [
            finding
            for finding in found
            if finding.probe in (impossible_premise.PROBE.id, BROKEN)
            or (finding.probe in standing and finding.level is Level.DEFECT)
        ]
    if any(finding.level is Level.DEFECT for finding in found):
        return found
    return found + (yield from _run([probe for probe in probes if not probe.decisive], subject))


def _run(probes: list[Probe], subject: Subject) -> Inquiry[list[Finding]]:
    results = yield from together(_contained(probe, subject) for probe in probes)
    return [finding for findings in results for finding in findings]


def _contained(probe: Probe, subject: Subject) -> Inquiry[list[Finding]]:
    """A probe's findings, or a note if it raises, so that the other probes' are not lost."""
    try:
        return (yield from probe.inquiry(subject))
    except Fault:
        raise
    except Exception as error:
        logger.debug("the probe %s broke", probe.id, exc_info=True)
        # The exception's own words may name the declaration, which a judge must not learn.
        message = (
            f"The probe `{probe.id}` did not finish, because of a bug in dafcheck "
            f"({type(error).__name__}). Run with DAFCHECK_DEBUG=1 to see the traceback."
        )
        return [Finding.at(subject.declaration, BROKEN, Level.NOTE, Weakening.NONE, message)]
