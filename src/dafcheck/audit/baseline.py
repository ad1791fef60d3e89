"""A record of the findings that a project has already, so that only new ones fail a run."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from dafcheck.audit.alerts import Alert, alerts_of
from dafcheck.audit.requirements import on_one_line
from dafcheck.audit.result import FINDINGS, AuditResult, ClaimResult
from dafcheck.errors import InputError
from dafcheck.storage.files import parse_json, read_text, repository_of, write_atomically

type _Text = Annotated[str, AfterValidator(on_one_line)]
"""Systems differ in how they code the accents of a file's name."""


class Entry(BaseModel):
    """One finding. It has no line number and no message, so it outlives moves and rewording."""

    model_config = ConfigDict(strict=True, frozen=True)

    file: _Text
    declaration: str
    rule: str
    fails: bool
    about: _Text


class _Document(BaseModel):
    """A baseline file, or a whole JSON report, which has the same field."""

    baseline: list[Entry]


class Baseline:
    """The recorded findings. Each excuses one finding of a run, so a second of its kind is new."""

    def __init__(self, path: Path | None) -> None:
        self._left = Counter(_read(path) if path else ())

    def applied(self, result: ClaimResult) -> ClaimResult:
        """The result with its known findings marked. Its status stays as it is."""
        known: list[Alert] = []
        new: list[Alert] = []
        for alert, entry in _entries(result) if self._left else ():
            (known if self._left[entry] > 0 else new).append(alert)
            self._left[entry] -= 1
        if not known:
            return result
        is_excused = result.status in FINDINGS and not any(alert.fails for alert in new)
        return replace(result, known=tuple(alert.key for alert in known), is_excused=is_excused)


def entries_of(report: AuditResult) -> list[dict[str, Any]]:
    """The report's findings as a baseline holds them, sorted so that its diffs are small."""
    entries = (entry.model_dump() for result in report.results for _, entry in _entries(result))
    return sorted(entries, key=lambda entry: list(entry.values()))


def check_replaceable(path: Path) -> None:
    """Refuses a path that holds anything but a baseline."""
    if not path.absolute().parent.is_dir():
        raise InputError(f"{path}: cannot write there, since {path.parent} is not a folder")
    if path.exists() and read_text(path).strip():
        try:
            _read(path)
        except InputError:
            raise InputError(f"{path}: this is not a baseline, and would be overwritten") from None


def write_baseline(report: AuditResult, path: Path) -> int:
    """Records the report's findings, and returns their number."""
    check_replaceable(path)
    entries = entries_of(report)
    text = json.dumps({"format": 1, "baseline": entries}, indent=2, ensure_ascii=False)
    write_atomically(path.resolve(), text + "\n")
    return len(entries)


def _entries(result: ClaimResult) -> Iterator[tuple[Alert, Entry]]:
    """A claim that could not be checked has no finding that could be excused."""
    alerts = [alert for alert in alerts_of(result) if alert.rule != "no-verdict"]
    if not alerts:
        return
    file = ""
    if result.location:
        path = Path(result.location.file)
        file = path.relative_to(repository_of(path.parent)).as_posix()
    names = ", ".join(examined.heading.name for examined in result.examinations) or result.name
    for alert in alerts:
        about = f"{alert.quote} {alert.subject}"
        yield (
            alert,
            Entry(file=file, declaration=names, rule=alert.rule, fails=alert.fails, about=about),
        )


def _read(path: Path) -> list[Entry]:
    if not path.exists():
        raise InputError(f"{path}: there is no such baseline; make one with --write-baseline")
    try:
        return _Document.model_validate(parse_json(read_text(path), str(path))).baseline
    except ValidationError as error:
        first = error.errors()[0]
        fault = "this is not a baseline; make one with --write-baseline"
        if len(place := first["loc"]) == 3:
            fault = f"at entry {int(place[1]) + 1}, `{place[2]}`: {first['msg']}"
        raise InputError(f"{path}: {fault}") from None
