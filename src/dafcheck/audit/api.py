"""The audit as a library."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from dafcheck.audit.claims import Claims, parse_claims, read_claims
from dafcheck.audit.examination import Depth
from dafcheck.audit.example_drafts import Drafts, drafts_for
from dafcheck.audit.explanation import Explanation, paths_and_names
from dafcheck.audit.judge.methods import Mode
from dafcheck.audit.pipeline import audit_claims
from dafcheck.audit.report import Report
from dafcheck.audit.settings import COMPARE_MODEL, INFORMALIZE_MODEL, Options, Settings
from dafcheck.errors import InputError, require_lists
from dafcheck.models.choice import Access
from dafcheck.storage.files import StrPath
from dafcheck.text import listed
from dafcheck.workers.pool import Runner, shared_pool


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
    batch_size: int | None = None,
    project: StrPath | None = None,
    dafny_options: Sequence[str] = (),
    trust: Sequence[str] = (),
    no_verify: bool | None = None,
    fail_on: str | None = None,
    baseline: StrPath | None = None,
) -> Report:
    """Audit a claims file, or a list of the same entries. The options are the command's.

    A claim that has no verdict has the status `error`. Only what spoils them all is raised.
    """
    if mode not in list(Mode):
        raise InputError(f"`mode` must be {listed(Mode, 'or')}, not {mode!r}")
    if batch_size is not None and batch_size < 1:
        raise InputError(f"`batch_size` must be at least 1, not {batch_size}")
    read = _read(claims, dfy)
    settings = Settings(
        shared_pool(),
        Access(backend, base_url, Path(replies) if replies else None),
        Mode(mode),
        Depth.PROBE if probes else Depth.VERIFY,
        informalize_model=informalize_model,
        compare_model=compare_model,
        batch_size=batch_size,
        use_cache=cache,
        options=Options(project, dafny_options, trust, no_verify, fail_on, baseline),
    )
    return audit_claims(read, settings, domain=domain)


def draft_examples(
    claims: StrPath | Sequence[Mapping[str, Any]],
    *,
    dfy: StrPath | None = None,
    only: Sequence[str] = (),
    write: bool = True,
    backend: str | None = None,
    base_url: str | None = None,
    replies: StrPath | None = None,
    model: str = COMPARE_MODEL,
    cache: bool = True,
    project: StrPath | None = None,
    dafny_options: Sequence[str] = (),
    trust: Sequence[str] = (),
    runner: Runner | None = None,
) -> list[Drafts]:
    """A model's draft examples for each claim that has none. It never sees a contract.

    They are added to a claims file unless `write` is false. A list of entries is left as it is.
    """
    require_lists(only=only)
    settings = Settings(
        runner or shared_pool(),
        Access(backend, base_url, Path(replies) if replies else None),
        model=model,
        use_cache=cache,
        options=Options(project, dafny_options, trust),
    )
    return drafts_for(_read(claims, dfy), settings, only=only, write=write)


def _read(claims: StrPath | Sequence[Mapping[str, Any]], dfy: StrPath | None) -> Claims:
    default = Path(dfy) if dfy else None
    if isinstance(claims, str | PathLike):
        return read_claims(Path(claims), dfy=default)
    return parse_claims(list(claims), "claims", dfy=default)


def explain(
    file: StrPath,
    *names: StrPath,
    cache: bool = True,
    project: StrPath | None = None,
    dafny_options: Sequence[str] = (),
    trust: Sequence[str] = (),
    no_verify: bool | None = None,
    fail_on: str | None = None,
    baseline: StrPath | None = None,
) -> Report:
    """Readings and findings for files, folders and project files, or for some names in one file.

    Among several files, one that cannot be read is in the report's `skipped`, and raises nothing.
    """
    options = Options(project, dafny_options, trust, no_verify, fail_on, baseline)
    settings = Settings(shared_pool(), use_cache=cache, options=options)
    arguments = [fspath(word) for word in (file, *names)]
    return Explanation(*paths_and_names(arguments, settings), settings).completed()
