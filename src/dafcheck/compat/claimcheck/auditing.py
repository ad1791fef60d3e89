"""The audit's stages, for claims that may have no code, or code in another language."""

from dafcheck.audit.claims import Claim, Claims
from dafcheck.audit.dossiers import dossiers_of, surveys_for
from dafcheck.audit.report import Report
from dafcheck.audit.result import Cause, Dossier
from dafcheck.audit.settings import Settings
from dafcheck.audit.verdicts import judged
from dafcheck.audit.waivers import Waivers
from dafcheck.dafny.contract import Contract
from dafcheck.errors import InputError


def audited(claims: Claims, settings: Settings, domain: str | None, language: str) -> Report:
    """A report with claimcheck's four statuses: nothing in it is uncovered or waived."""
    domain = domain or claims.domain or claims.default_domain
    judge = settings.judge(domain, language)
    numbered = dict(enumerate(claims.claims))
    settled = {n: found for n in numbered if (found := _without_dafny(n, numbered[n], language))}
    rest = {n: claim for n, claim in numbered.items() if n not in settled}
    examined = dossiers_of(rest, surveys_for(rest.values(), settings), settings)
    dossiers = sorted([*settled.values(), *examined], key=lambda dossier: dossier.index)
    return Report(domain, judged(dossiers, judge, Waivers(None)), usage=judge.usage)


def _without_dafny(index: int, claim: Claim, language: str) -> Dossier | None:
    """The dossier of a claim about which Dafny is not asked."""
    if claim.code == "":
        return Dossier(index, claim, error="its `dafnyCode` is empty or missing", cause=Cause.INPUT)
    if language == "Dafny":
        unnamed = Dossier(index, claim, error="it names no lemma", cause=Cause.INPUT)
        return None if claim.names else unnamed
    if claim.code is None:
        name = claim.lemma_name
        raise InputError(f"only Dafny is read from files; give the code of {name} inline")
    return Dossier(index, claim, (Contract(claim.code, ()),))
