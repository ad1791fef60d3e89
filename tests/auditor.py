"""The settings with the pipeline's two calls as methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dafcheck.audit.claims import Claims
from dafcheck.audit.pipeline import audit_claims, explain_file
from dafcheck.audit.report import Report
from dafcheck.audit.result import Dossier
from dafcheck.audit.settings import Settings
from dafcheck.audit.verdicts import judged
from dafcheck.audit.waivers import Waivers
from dafcheck.dafny.contract import Contract


@dataclass(frozen=True)
class Auditor(Settings):
    language: str | None = None
    """If given, inline code goes to the model as it is, which keeps Dafny out of a test."""

    def audit(self, claims: Claims, *, domain: str | None = None) -> Report:
        if not self.language:
            return audit_claims(claims, self, domain=domain)
        judge = self.judge(domain := domain or claims.default_domain, self.language)
        numbered = enumerate(claims.claims)
        dossiers = [Dossier(n, claim, (Contract(claim.code or "", ()),)) for n, claim in numbered]
        results = judged(dossiers, judge, Waivers(None))
        access = self.access.name
        return Report(domain, results, backend=access, models=judge.models, usage=judge.usage)

    def explain(self, file: Path, names: Sequence[str] = ()) -> Report:
        return explain_file(file, names, self)
