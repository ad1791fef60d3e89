"""The claims file: which declaration is said to meet which requirement."""

import difflib
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from dafcheck.audit.examples.example import PARTS, Example, parse_examples
from dafcheck.errors import InputError
from dafcheck.storage.files import decode, parse_json, read_text
from dafcheck.text import listed

MAX_REQUIREMENT = 100_000
MAX_CODE = 1_000_000
"""Characters. Both are far past what anyone writes, and about what a model can be sent."""
STDIN = "standard input"

type _Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Entry(BaseModel):
    model_config = ConfigDict(strict=True)

    requirement: Annotated[str, Field(pattern=r"\S", max_length=MAX_REQUIREMENT)]
    lemmaName: _Name | Annotated[list[_Name], Field(min_length=1)] | None
    file: Annotated[_Name, Field(pattern=r"^[^\x00]*$")] | None = None
    dafnyCode: Annotated[str, Field(pattern=r"\S", max_length=MAX_CODE)] | None = None
    expected: str | None = None


_WANTED = {
    "requirement": f"the requirement in English, of up to {MAX_REQUIREMENT:,} characters",
    "lemmaName": "a declaration's name, a list of names, or null if nothing covers it yet",
    "file": "the path of a Dafny file",
    "dafnyCode": f"Dafny code, of up to {MAX_CODE:,} characters",
    "expected": "a status, such as `confirmed`",
}
_CHECKING = ("examples", "source", "clause")
"""The optional fields that make the audit check more."""
_IGNORED_TRUST = (
    'The field "trusted" was ignored. To take a requirement on trust, '
    'write "trusted": {"reason": "..."}.'
)


@dataclass(frozen=True)
class Provenance:
    """Where a requirement is kept."""

    file: Path
    """An absolute path."""
    id: str
    line: int | None = None


@dataclass(frozen=True)
class Claim:
    requirement: str
    lemma_name: str | tuple[str, ...] | None
    """One declaration, several that meet the requirement together, or None if nothing covers it."""
    file: Path | None = None
    code: str | None = None
    """Code that is given inline, in the place of a file."""
    expected: str | None = None
    """For benchmarks. It is copied to the result, and never looked at."""
    line: int | None = None
    """In the claims file, where that is known."""
    id: str | None = None
    source: Provenance | None = None
    clause: int | None = None
    """Which `ensures` clause meets the requirement, counted from 1. None means all of them."""
    trusted: str = ""
    """The reason for which the requirement is not stated in Dafny."""
    written: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """Its entry in the claims file, with the fields that dafcheck ignores."""
    examples: tuple[Example, ...] = ()
    remarks: tuple[str, ...] = ()
    """What a reader should know about how its entry was read."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.lemma_name,) if isinstance(self.lemma_name, str) else self.lemma_name or ()


@dataclass(frozen=True)
class Claims:
    claims: tuple[Claim, ...]
    domain: str | None = None
    path: Path | None = None
    """The file that they were read from."""

    @property
    def default_domain(self) -> str:
        """A label for the subject. Replies' keys hold it, so it depends on no folder or order."""
        return min((claim.file.stem for claim in self.claims if claim.file), default="unknown")

    def chosen(self, only: Sequence[str]) -> dict[int, Claim]:
        """The claims with one of these names or ids, or all if none is given, by their places."""
        spellings = [{*c.names, *(n.rpartition(".")[2] for n in c.names)} for c in self.claims]
        for spelling, claim in zip(spellings, self.claims, strict=True):
            spelling.update([claim.id] if claim.id else [])
        known = set[str]().union(*spellings)
        if unknown := [name for name in only if name not in known]:
            close = difflib.get_close_matches(unknown[0][:200], known, n=1)
            hint = f"; did you mean `{close[0]}`?" if close else ""
            raise InputError(f"no claim names {listed((f'`{n}`' for n in unknown), 'or')}{hint}")
        return {n: c for n, c in enumerate(self.claims) if not only or spellings[n] & set(only)}


def read_claims(path: Path, *, dfy: Path | None = None) -> Claims:
    """`-` is standard input. `dfy` is the file for claims that name none."""
    if str(path) == "-":
        return parse_claims(json_from_stdin(), STDIN, dfy=dfy)
    text = read_text(path)
    if path.suffix == ".dfy":
        raise InputError(
            f"{path}: this is Dafny, not a claims file; "
            "`dafcheck init` drafts claims from it, and `dafcheck explain` needs none"
        )
    if path.suffix.lower() == ".md":
        raise InputError(
            f"{path}: this is Markdown, not a claims file; "
            "`dafcheck init --from` drafts claims from a document of requirements"
        )
    document = parse_json(text, str(path)) if text.strip() else []
    return parse_claims(document, str(path), path=path, dfy=dfy, lines=_lines(text))


def json_from_stdin() -> Any:
    return parse_json(decode(sys.stdin.buffer.read(), STDIN), STDIN)


def _lines(text: str) -> list[int]:
    """`json` gives no positions. A quote inside a string is escaped, so this finds only keys."""
    return [
        number
        for number, line in enumerate(text.split("\n"), start=1)
        for _ in re.finditer(r'(?<!\\)"requirement"\s*:', line)
    ]


def parse_claims(
    document: Any,
    name: str,
    *,
    path: Path | None = None,
    dfy: Path | None = None,
    lines: Sequence[int] = (),
) -> Claims:
    """`lines` has each claim's line in the file, and is believed only if it has one for each."""
    whole = document if isinstance(document, dict) else {"claims": document}
    entries, domain = whole.get("claims"), whole.get("domain")
    if not isinstance(entries, list):
        raise InputError(f'{name}: expected an array of claims, or an object with one as "claims"')
    if not entries:
        raise InputError(f"{name}: there are no claims in it, so there is nothing to check")
    if not isinstance(domain, str | None):
        raise InputError(f'{name}: "domain" should be a string')
    folder = path.parent if path else Path()
    claims = []
    for index, entry in enumerate(entries):
        line = lines[index] if len(lines) == len(entries) else None
        place = f"{name}{f':{line}' if line else ''}: claim {index + 1}"
        claims.append(replace(_claim(entry, place, folder, dfy), line=line))
    return Claims(tuple(claims), domain, path)


def _claim(written: object, place: str, folder: Path, dfy: Path | None) -> Claim:
    fields = written if isinstance(written, dict) else {}
    reason = _inner(fields, "trusted", "reason")
    trusted = reason.strip() if isinstance(reason, str) else ""
    is_misshapen = bool(fields.get("trusted")) and not trusted
    try:
        entry = _Entry.model_validate({"lemmaName": None} | fields if trusted else written)
    except ValidationError as error:
        name = fields.get("lemmaName")
        named = f" (`{name[:100]}`)" if isinstance(name, str) and name.strip() else ""
        hint = f". {_IGNORED_TRUST}" if is_misshapen and "lemmaName" not in fields else ""
        raise InputError(f"{place}{named}: {_complaint(error)}{hint}") from None
    names = tuple(entry.lemmaName) if isinstance(entry.lemmaName, list) else entry.lemmaName
    clause = _inner(fields, "clause", "ensures")
    examples, note = parse_examples(fields.get("examples"), place)
    claim = Claim(
        entry.requirement,
        names,
        code=entry.dafnyCode,
        expected=entry.expected,
        id=_as_id(fields.get("id")),
        source=_source(fields, folder),
        clause=clause if type(clause) is int else None,
        trusted=trusted,
        written=fields,
        examples=examples,
        remarks=(
            *filter(None, (note, _IGNORED_TRUST if is_misshapen and not names else "")),
            *_slips(fields),
        ),
    )
    if claim.clause is not None and len(claim.names) > 1:
        raise InputError(f'{place}: "clause" needs one declaration, and "lemmaName" has several')
    if entry.dafnyCode is not None:
        return claim
    file = _beside(folder, entry.file) if entry.file else dfy
    if names and not file:
        raise InputError(f'{place}: it has no "file"; add one, or name a default with --dfy')
    return replace(claim, file=file)


def _slips(fields: Mapping[str, Any]) -> Iterator[str]:
    """Other fields are the user's own, but a slip in one of ours would leave a check undone."""
    lacking = [key for key in _CHECKING if key not in fields]
    for key in fields:
        if key in PARTS:
            yield f'The field "{key}" was ignored. It belongs in an entry of "examples".'
        elif close := difflib.get_close_matches(str(key)[:20].lower(), lacking, n=1, cutoff=0.8):
            yield f'The field "{key[:40]}" was ignored. Did you mean "{close[0]}"?'


def _inner(fields: Mapping[str, Any], outer: str, inner: str) -> object:
    """Version 0.1.0 ignored these fields, so in any other shape than an object they still are."""
    value = fields.get(outer)
    return value.get(inner) if isinstance(value, dict) else None


def _as_id(value: object) -> str | None:
    return " ".join(str(value).split()) or None if type(value) in (str, int) else None


def _source(fields: Mapping[str, Any], folder: Path) -> Provenance | None:
    file, key = _inner(fields, "source", "file"), _as_id(_inner(fields, "source", "id"))
    if not isinstance(file, str) or not file.strip() or "\0" in file or not key:
        return None
    return Provenance(_beside(folder, file).resolve(), key)


def _beside(folder: Path, written: str) -> Path:
    """A claims file that was written on Windows should work in CI."""
    return folder / written.replace("\\", "/")


def _complaint(error: ValidationError) -> str:
    first = error.errors()[0]
    if not first["loc"]:
        return 'expected an object with "requirement" and "lemmaName"'
    key = str(first["loc"][0])
    if key == "requirement" and isinstance(first["input"], str) and not first["input"].strip():
        return '"requirement" is empty; write in English what is required, or delete the claim'
    fault = "is missing: it should be" if first["type"] == "missing" else "should be"
    return f'"{key}" {fault} {_WANTED[key]}'
