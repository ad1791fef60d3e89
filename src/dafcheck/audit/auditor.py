"""An audit, which flows one way: claims, contracts, findings, the two passes, verdicts."""

import difflib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from dafcheck.audit.claims import Claim, Claims
from dafcheck.audit.examination import Depth
from dafcheck.audit.gathering import Gatherer, Progress, as_written
from dafcheck.audit.judge.asking import Asker
from dafcheck.audit.judge.methods import Judge, Mode
from dafcheck.audit.judge.store import Store
from dafcheck.audit.result import Cause, ClaimResult, Report, Status
from dafcheck.audit.verdicts import judged
from dafcheck.audit.waivers import Waivers
from dafcheck.dafny.contract import Contract
from dafcheck.errors import InputError
from dafcheck.models.choice import Access, open_backend
from dafcheck.storage.cache import Cache
from dafcheck.text import listed, printable
from dafcheck.toolchain.installation import versions
from dafcheck.version import __version__
from dafcheck.workers.pool import Runner

DAFNY = "Dafny"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Auditor:
    runner: Runner
    access: Access = field(default_factory=Access)
    mode: Mode = Mode.TWO_PASS
    depth: Depth = Depth.PROBE
    informalize_model: str = "haiku"
    compare_model: str = "sonnet"
    max_tokens: int | None = None
    language: str = DAFNY
    """With any other, inline code goes to the model as it is, and Dafny is not needed."""
    use_cache: bool = True
    progress: Progress = field(default=lambda _stage, _done, _total: None)

    def audit(
        self, claims: Claims, *, domain: str | None = None, only: Sequence[str] = ()
    ) -> Report:
        chosen = _chosen(claims.claims, only)
        domain = domain or claims.domain or _domain_of(claims)
        waivers, judge, gatherer = Waivers(claims.path), self._judge(domain), self._gatherer()
        for name in waivers.orphans(claims.claims):
            said = f"{waivers.path}: the waiver for `{name}` is unused: no claim has that name."
            logger.warning("%s", printable(said))
        results = self._gathered(gatherer, chosen)
        if judge.asker.backend or self.access.replies:
            results = judged(results, judge)
        two_models = self.mode is Mode.TWO_PASS
        return Report(
            domain,
            tuple(map(waivers.applied, results)),
            unclaimed=() if only else gatherer.unclaimed(results),
            claims_file=str(claims.path.resolve()) if claims.path else None,
            backend=self.access.name,
            models=(*([self.informalize_model] if two_models else []), self.compare_model),
            usage=judge.asker.usage,
            versions=versions() if self.language == DAFNY else {"dafcheck": __version__},
            timestamp=_now(),
        )

    def explain(self, file: Path, names: Sequence[str] = ()) -> Report:
        """The same without English, for these declarations or for every contract in the file."""
        gatherer = self._gatherer()
        declared = gatherer.headings(file)
        names = names or [each.short_name for each in declared]
        results = gatherer.gather(list(enumerate(Claim("", name, file) for name in names)))
        return Report(
            file.stem, tuple(results), versions=versions(), timestamp=_now(), explains=True
        )

    def _gathered(
        self, gatherer: Gatherer, claims: Sequence[tuple[int, Claim]]
    ) -> list[ClaimResult]:
        coded = [(n, each) for n, each in claims if each.code != ""]
        if self.language == DAFNY:
            results = gatherer.gather(coded)
        else:
            results = [as_written(n, each, Contract(_inline(each), ())) for n, each in coded]
        found = {each.index: each for each in results}
        return [found.get(n) or _codeless(n, each) for n, each in claims]

    def _gatherer(self) -> Gatherer:
        return Gatherer(self.runner, self.depth, use_cache=self.use_cache, progress=self.progress)

    def _judge(self, domain: str) -> Judge:
        access = self.access
        # Whoever answers through files may be another model each time.
        cache = Cache.named("replies", enabled=self.use_cache and access.name != "files")
        store = Store(access.replies, cache, f"{access.name} {access.base_url}")
        asker = Asker(open_backend(access), store, domain, self.max_tokens, self.progress)
        return Judge(asker, self.mode, self.informalize_model, self.compare_model, self.language)


def _chosen(claims: Sequence[Claim], only: Sequence[str]) -> list[tuple[int, Claim]]:
    def spellings(claim: Claim) -> set[str]:
        return {*claim.names, *(name.rpartition(".")[2] for name in claim.names)}

    known = {name for claim in claims for name in spellings(claim)}
    if unknown := [name for name in only if name not in known]:
        close = difflib.get_close_matches(unknown[0][:200], known, n=1)
        hint = f"; did you mean `{close[0]}`?" if close else ""
        raise InputError(f"no claim names {listed((f'`{n}`' for n in unknown), 'or')}{hint}")
    return [(n, each) for n, each in enumerate(claims) if not only or spellings(each) & set(only)]


def _domain_of(claims: Claims) -> str:
    """It is in every stored reply's key, so it depends on neither a folder nor an order."""
    return min((each.file.stem for each in claims.claims if each.file), default="unknown")


def _codeless(index: int, claim: Claim) -> ClaimResult:
    reason = "its `dafnyCode` is empty or missing"
    return ClaimResult(index, claim, Status.ERROR, error=reason, cause=Cause.INPUT)


def _inline(claim: Claim) -> str:
    if claim.code is None:
        raise InputError(
            f"only Dafny is read from files; give the code of {claim.lemma_name} inline"
        )
    return claim.code


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
