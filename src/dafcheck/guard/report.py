"""A verdict for a person, and for a program."""

from typing import Any

from dafcheck.guard.violation import Verdict
from dafcheck.storage.files import shown_path
from dafcheck.text import counted, printable

_KEPT = {
    (False, False): "the code and the specification are the same",
    (False, True): "the code is the same, and no contract is weaker",
    (True, False): "the specification is the same, and nothing new is assumed",
    (True, True): "no contract is weaker, and nothing new is assumed",
}
"""What acceptance means, by whether code and whether contracts were free to change."""


def as_data(verdict: Verdict) -> dict[str, Any]:
    violations = [
        {
            "rule": violation.rule.value,
            "message": violation.message,
            "location": {
                "file": shown_path(violation.location.file),
                "line": violation.location.line,
            },
        }
        for violation in verdict.violations
    ]
    files = list(map(shown_path, verdict.files))
    return {
        "accepted": verdict.accepted,
        "violations": violations,
        "files": files,
        "implemented": list(verdict.implemented),
        "assumed": list(verdict.assumed),
        "notes": list(verdict.notes),
    }


def as_text(verdict: Verdict, allow: str) -> str:
    lines = [
        f"{shown_path(violation.location.file)}: {violation} [{violation.rule}]"
        for violation in verdict.violations
    ]
    if verdict.implemented:
        lines.append(f"Implemented: {', '.join(verdict.implemented)}")
    if verdict.assumed:
        lines.append(f"Still assumed: {', '.join(verdict.assumed)}")
    lines += [f"Note: {note}" for note in verdict.notes]
    if verdict.violations:
        lines.append(f"Refused under `{allow}`: {counted(len(verdict.violations), 'violation')}.")
    elif verdict.files:
        kept = _KEPT["code" in allow.split(","), "specs" in allow.split(",")]
        lines.append(f"Accepted: {kept}; {counted(len(verdict.files), 'file')} verified.")
    else:
        lines.append("Accepted: no Dafny file has changed, so nothing was verified.")
    return printable("\n".join(lines))
