"""Writing SARIF 2.1.0, in the subset that GitHub's code scanning reads."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dafcheck.storage.files import repository_of
from dafcheck.text import printable
from dafcheck.version import __version__

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def log(
    results: Sequence[Mapping[str, Any]],
    rules: Sequence[Mapping[str, Any]],
    notes: Sequence[str] = (),
) -> str:
    """A whole log. Code scanning refuses one that says its run failed, so none does."""
    numbers = {described["id"]: number for number, described in enumerate(rules)}
    invocation: dict[str, Any] = {"executionSuccessful": True}
    if notes:
        said = [{"level": "note", "message": message(note)} for note in notes]
        invocation["toolExecutionNotifications"] = said
    run = {
        "tool": {"driver": {"name": "dafcheck", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": [{**result, "ruleIndex": numbers[result["ruleId"]]} for result in results],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def rule(name: str, summary: str, advice: str) -> dict[str, Any]:
    """The description of a rule. `summary` has no full stop."""
    return {
        "id": name,
        "name": name.title().replace("-", ""),
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary}."},
        "help": {"text": f"{summary}. {advice}"},
    }


def message(text: str) -> dict[str, str]:
    """A message that stays text. A single brace marks a placeholder, and `[a](b)` is a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}


def location(file: str, line: int) -> dict[str, Any]:
    """A place, by its path from the top of the repository, wherever the command ran."""
    return location_at(uri(file, repository_of(Path.cwd())), line)


def location_at(uri: str, line: int) -> dict[str, Any]:
    region = {"startLine": max(line, 1)}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def uri(file: str, top: Path) -> str:
    relative = Path(file).absolute().relative_to(top, walk_up=True).as_posix()
    return quote(relative, errors="surrogateescape")
