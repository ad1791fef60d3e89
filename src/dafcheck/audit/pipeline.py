"""The audit from end to end: claims, what Dafny says of them, a model's rulings, verdicts."""

from collections.abc import Sequence
from pathlib import Path

from dafcheck.audit.claims import Claim, Claims
from dafcheck.audit.dossiers import contracts_in, dossiers_of, files_read, surveys_for, unclaimed
from dafcheck.audit.report import Report
from dafcheck.audit.settings import Settings
from dafcheck.audit.verdicts import decide, judged
from dafcheck.audit.waivers import Waivers
from dafcheck.toolchain.installation import versions


def audit_claims(
    claims: Claims, settings: Settings, *, domain: str | None = None, only: Sequence[str] = ()
) -> Report:
    """The verdict on each claim, or on those that name a declaration in `only`."""
    chosen = claims.chosen(only)
    domain = domain or claims.domain or claims.default_domain
    waivers = Waivers(claims.path)
    judge = settings.judge(domain)
    waivers.warn_of_unused(claims.claims)

    surveys = surveys_for(chosen.values(), settings)
    dossiers = dossiers_of(chosen, surveys, settings)
    results = judged(dossiers, judge, waivers)
    return Report(
        domain,
        results,
        unclaimed=() if only else unclaimed(surveys, dossiers),
        claims_file=str(claims.path.resolve()) if claims.path else None,
        backend=settings.access.name,
        models=judge.models,
        usage=judge.usage,
        versions=versions(),
        files_read=files_read(surveys),
    )


def explain_file(file: Path, names: Sequence[str], settings: Settings) -> Report:
    """The same with no English and no model, for these declarations or for every contract."""
    declared = contracts_in(file, settings)
    names = names or [heading.short_name for heading in declared]
    claims = dict(enumerate(Claim("", name, file) for name in names))
    surveys = surveys_for(claims.values(), settings)
    results = tuple(map(decide, dossiers_of(claims, surveys, settings)))
    read = files_read(surveys)
    return Report(file.stem, results, versions=versions(), explains=True, files_read=read)
