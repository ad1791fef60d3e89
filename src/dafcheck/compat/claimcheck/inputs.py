"""claimcheck's three kinds of input, which are more lenient than a claims file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dafcheck.audit.claims import STDIN, Claims, json_from_stdin, parse_claims
from dafcheck.errors import InputError
from dafcheck.storage.files import parse_json, read_text

UNKNOWN = "unknown"

_KEYS = ("requirement", "lemmaName", "expected")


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
    """A claim with no code keeps its place and gets the code `""`, which `auditing` refuses."""
    document = json_from_stdin()
    if not isinstance(document, dict) or not isinstance(entries := document.get("claims"), list):
        raise InputError(f'{STDIN}: expected an object with an array of "claims"')
    if not entries:
        return Claims((), UNKNOWN)
    # The stand-in lets the rest of such an entry be checked as a claims file's is.
    filled = [entry | {"dafnyCode": "?"} if _lacks_code(entry) else entry for entry in entries]
    kept = [_only(entry, ("requirement", "lemmaName", "dafnyCode")) for entry in filled]
    parsed = parse_claims(document | {"claims": kept}, STDIN)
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
    return parse_claims([_only(entry, keys) for entry in entries], str(path), path=path, dfy=dfy)


def _only(entry: Any, keys: tuple[str, ...]) -> Any:
    return {key: entry[key] for key in keys if key in entry} if isinstance(entry, dict) else entry


def _lacks_code(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    code = entry.get("dafnyCode")
    return code is None or (isinstance(code, str) and not code.strip())
