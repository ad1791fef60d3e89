"""SARIF 2.1.0, in the subset that GitHub's code scanning reads.

A waived claim is left out, since code scanning would show a suppressed result as an open alert.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dafcheck.audit.probes.catalogue import SUMMARIES
from dafcheck.audit.reports import summary
from dafcheck.audit.reports.alerts import Alert, alerts_of
from dafcheck.audit.result import AuditResult, ClaimResult
from dafcheck.dafny.location import Location
from dafcheck.storage.cache import digest
from dafcheck.text import printable
from dafcheck.version import __version__

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
NO_FILE = "standard-input"
"""Code scanning refuses a whole upload for one result that has no location."""
FINGERPRINTS = ("dafcheckFinding/v1", "primaryLocationLineHash")
"""GitHub's uploader has its own idea of the second, which programs written for 0.1.0 read."""

RULES = {
    "mismatch": "The contract does not say what its requirement says",
    "verify-failed": "Dafny does not accept the proof",
    "uncovered": "No declaration covers the requirement",
    "no-verdict": "The claim could not be checked",
    **SUMMARIES,
}


def render(report: AuditResult) -> str:
    results = list(_results(report, _root()))
    rules = list(dict.fromkeys(found["ruleId"] for found in results))
    # Code scanning refuses a whole upload that says false. A claim with no verdict is a result.
    invocation: dict[str, Any] = {"executionSuccessful": True}
    if caveat := summary.caveat(report):
        invocation["toolExecutionNotifications"] = [{"level": "note", "message": {"text": caveat}}]
    driver = {"name": "dafcheck", "version": __version__, "rules": list(map(_rule, rules))}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [found | {"ruleIndex": rules.index(found["ruleId"])} for found in results],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(name: str) -> dict[str, Any]:
    said = RULES.get(name, f"A finding of the probe {name}")
    advice = "Mend the contract, the proof or the requirement. `dafcheck waive` accepts a dispute."
    return {
        "id": name,
        "name": name.title().replace("-", ""),
        "shortDescription": {"text": said},
        "fullDescription": {"text": f"{said}."},
        "help": {"text": f"{said}. {advice}"},
    }


def _results(report: AuditResult, root: Path) -> Iterator[dict[str, Any]]:
    seen: Counter[str] = Counter()
    for result in report.results:
        for alert in alerts_of(result):
            uri, line = _place(alert, result, report, root)
            # Neither a line number nor a model's wording, so that an alert keeps its history.
            subject = result.name or result.requirement.split()
            mark = digest(alert.rule, uri, subject, alert.quote.split())[:16]
            seen[mark] += 1
            physical = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
            yield {
                "ruleId": alert.rule,
                "level": "error" if alert.fails else "warning",
                "message": {"text": _message(alert, result)},
                "locations": [{"physicalLocation": physical}],
                "partialFingerprints": dict.fromkeys(FINGERPRINTS, f"{mark}:{seen[mark]}"),
                "properties": {"claim": result.index, "evidence": alert.evidence},
            }


def _message(alert: Alert, result: ClaimResult) -> str:
    lines = [f"{result.name}: {alert.message}" if result.name else alert.message]
    if result.requirement:
        lines.append(f"Requirement: {' '.join(result.requirement.split())}")
    text = printable("\n".join(lines)).replace("{", "{{").replace("}", "}}")
    # In SARIF a single brace marks a placeholder, and `[text](target)` is a link.
    if "](" in text:
        return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return text


def _place(alert: Alert, result: ClaimResult, report: AuditResult, root: Path) -> tuple[str, int]:
    """The nearest place that is in the repository: the line at fault, the contract, the claim."""
    claim = result.claim
    places = [alert.location, result.location] if claim.code is None else []
    if report.claims_file:
        places.append(Location(report.claims_file, claim.line or 1))
    if claim.file:
        places.append(Location(str(claim.file.resolve()), 1))
    known = [place for place in places if place and Path(place.file).is_absolute()]
    inside = [place for place in known if Path(place.file).is_relative_to(root)]
    if not known:
        return NO_FILE, 1
    place = (inside or known)[0]
    relative = Path(place.file).relative_to(root, walk_up=True).as_posix()
    return quote(relative, errors="surrogateescape"), max(place.line, 1)


def _root() -> Path:
    """Code scanning reads paths from the top of the repository, wherever the command ran."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
