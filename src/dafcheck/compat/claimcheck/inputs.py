"""claimcheck's three kinds of input, which are more lenient than a claims file."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dafcheck.audit.claims import Claims, parse_claims
from dafcheck.errors import InputError
from dafcheck.storage.files import decode, parse_json, read_text

UNKNOWN = "unknown"

_KEYS = ("requirement", "lemmaName", "expected")
_STDIN = "standard input"


def from_file(mapping: Path | None, dfy: Path | None, module: str | None) -> Claims:
    """Every lemma is in `dfy`, whatever file its entry names."""
    if mapping and not dfy:
        raise click.UsageError("--dfy is required")
    claims = _mapping(mapping, dfy, _KEYS)
    assert dfy
    read_text(dfy)  # A source that cannot be read fails the run, and not each claim.
    return replace(claims, domain=module or dfy.stem)


def from_files(mapping: Path | None, dfy: Path | None) -> Claims:
    return replace(_mapping(mapping, dfy, (*_KEYS, "file")), domain=UNKNOWN)


def from_stdin() -> Claims:
    """A claim with no code keeps its place, and the audit makes it an `error`."""
    document = parse_json(decode(sys.stdin.buffer.read(), _STDIN), _STDIN)
    if not isinstance(document, dict) or not isinstance(entries := document.get("claims"), list):
        raise InputError(f'{_STDIN}: expected an object with an array of "claims"')
    if not entries:
        return Claims((), UNKNOWN)
    filled = [each | {"dafnyCode": "?"} if _lacks_code(each) else each for each in entries]
    kept = [_only(each, ("requirement", "lemmaName", "dafnyCode")) for each in filled]
    parsed = parse_claims(document | {"claims": kept}, _STDIN)
    claims = (
        replace(claim, code="") if _lacks_code(entry) else claim
        for claim, entry in zip(parsed.claims, entries, strict=True)
    )
    return Claims(tuple(claims), parsed.domain or UNKNOWN)


def _mapping(path: Path | None, dfy: Path | None, keys: tuple[str, ...]) -> Claims:
    if not path:
        raise click.UsageError("--mapping is required")
    entries = parse_json(read_text(path), str(path))
    if not isinstance(entries, list):
        raise InputError(f'{path}: expected an array of {{"requirement", "lemmaName"}}')
    if not entries:
        return Claims(())
    claims = parse_claims([_only(each, keys) for each in entries], str(path), path=path, dfy=dfy)
    # With no path no waiver applies: claimcheck's callers know of no such status.
    return replace(claims, path=None)


def _only(entry: Any, keys: tuple[str, ...]) -> Any:
    return {key: entry[key] for key in keys if key in entry} if isinstance(entry, dict) else entry


def _lacks_code(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    code = entry.get("dafnyCode")
    return code is None or (isinstance(code, str) and not code.strip())
