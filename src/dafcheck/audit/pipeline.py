"""The audit from end to end: claims, what Dafny says of them, a model's rulings, verdicts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dafcheck.audit.baseline import Baseline
from dafcheck.audit.claims import Claims
from dafcheck.audit.counterexamples import Checker
from dafcheck.audit.dossiers import (
    dossiers_of,
    files_read,
    remarks_on,
    surveys_for,
    unclaimed,
    warnings_in,
)
from dafcheck.audit.drift import Coverage, coverage_of
from dafcheck.audit.explanation import Explanation
from dafcheck.audit.ignores import Ignores
from dafcheck.audit.report import Report
from dafcheck.audit.result import Cause, Dossier
from dafcheck.audit.settings import Settings
from dafcheck.audit.verdicts import judged
from dafcheck.audit.waivers import Waivers
from dafcheck.toolchain.installation import versions


def audit_claims(
    claims: Claims, settings: Settings, *, domain: str | None = None, only: Sequence[str] = ()
) -> Report:
    """The verdict on each claim, or on those that have a name or an id in `only`."""
    chosen = claims.chosen(only)
    domain = domain or claims.domain or claims.default_domain
    files = [claim.file for claim in claims.claims if claim.file]
    configuration = settings.options.configuration_for(next(iter(files), claims.path or Path()))
    baseline, ignores = Baseline(configuration.baseline), Ignores()
    waivers = Waivers(claims.path)
    judge = settings.judge(domain)
    waivers.warn_of_unused(claims.claims)
    coverage = coverage_of(claims.claims)
    if not only:
        chosen |= dict(enumerate(coverage.uncovered, start=len(claims.claims)))

    surveys = surveys_for(chosen.values(), settings)
    dossiers = [_with_source(d, coverage) for d in dossiers_of(chosen, surveys, settings)]
    results = judged(dossiers, judge, waivers, Checker(surveys, settings))
    documents = {claim.source.file for claim in claims.claims if claim.source}
    return Report(
        domain,
        tuple(baseline.applied(ignores.applied(result)) for result in results),
        unclaimed=() if only else unclaimed(surveys, dossiers),
        claims_file=str(claims.path.resolve()) if claims.path else None,
        backend=settings.access.name,
        models=judge.models,
        usage=judge.usage,
        versions=versions(),
        files_read=files_read(surveys) | documents | configuration.files,
        remarks=remarks_on(surveys),
        warnings=warnings_in(surveys),
        fail_on=configuration.fail_on,
    )


def _with_source(dossier: Dossier, coverage: Coverage) -> Dossier:
    """The dossier with what the claim's source document says of it."""
    if dossier.index in coverage.unreadable and not dossier.cause:
        return replace(dossier, error=coverage.unreadable[dossier.index], cause=Cause.INPUT)
    return replace(dossier, drift=coverage.drifted.get(dossier.index))


def explain_file(file: Path, names: Sequence[str], settings: Settings) -> Report:
    """The same with no English and no model, for these declarations or for every contract."""
    return Explanation([file], names, settings).completed()
