"""The audit as a library."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from dafcheck.audit.claims import parse_claims, read_claims
from dafcheck.audit.examination import Depth
from dafcheck.audit.judge.methods import Mode
from dafcheck.audit.pipeline import audit_claims, explain_file
from dafcheck.audit.report import Report
from dafcheck.audit.settings import COMPARE_MODEL, INFORMALIZE_MODEL, Settings
from dafcheck.errors import InputError
from dafcheck.models.choice import Access
from dafcheck.storage.files import StrPath
from dafcheck.text import listed
from dafcheck.workers.pool import shared_pool


def audit(
    claims: StrPath | Sequence[Mapping[str, Any]],
    *,
    dfy: StrPath | None = None,
    domain: str | None = None,
    backend: str | None = None,
    base_url: str | None = None,
    replies: StrPath | None = None,
    mode: str = "two-pass",
    informalize_model: str = INFORMALIZE_MODEL,
    compare_model: str = COMPARE_MODEL,
    probes: bool = True,
    cache: bool = True,
) -> Report:
    """Audit a claims file, or a list of the same entries. The options are the command's.

    A claim that has no verdict has the status `error`. Only what spoils them all is raised.
    """
    if mode not in list(Mode):
        raise InputError(f"`mode` must be {listed(Mode, 'or')}, not {mode!r}")
    default = Path(dfy) if dfy else None
    if isinstance(claims, str | PathLike):
        read = read_claims(Path(claims), dfy=default)
    else:
        read = parse_claims(list(claims), "claims", dfy=default)
    settings = Settings(
        shared_pool(),
        Access(backend, base_url, Path(replies) if replies else None),
        Mode(mode),
        Depth.PROBE if probes else Depth.VERIFY,
        informalize_model=informalize_model,
        compare_model=compare_model,
        use_cache=cache,
    )
    return audit_claims(read, settings, domain=domain)


def explain(file: StrPath, *names: str, cache: bool = True) -> Report:
    """Readings and findings for these declarations, or for every contract in the file."""
    return explain_file(Path(file), names, Settings(shared_pool(), use_cache=cache))
