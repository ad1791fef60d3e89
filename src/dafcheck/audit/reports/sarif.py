"""SARIF 2.1.0, in the subset that GitHub's code scanning reads.

A waived claim is left out, since code scanning would show a suppressed result as an open alert.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dafcheck.audit.alerts import Alert, alerts_of
from dafcheck.audit.examples import result as examples
from dafcheck.audit.probes.catalogue import SUMMARIES
from dafcheck.audit.reports import summary
from dafcheck.audit.result import AuditResult, ClaimResult
from dafcheck.dafny.location import Location
from dafcheck.storage.cache import digest
from dafcheck.storage.files import repository_of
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
    "drifted": "The requirement is no longer what its source says",
    "no-verdict": "The claim could not be checked",
    examples.PROBE: examples.SUMMARY,
    **SUMMARIES,
}


def render(report: AuditResult) -> str:
    results = list(_results(report, repository_of(Path.cwd())))
    rules = list(dict.fromkeys(found["ruleId"] for found in results))
    # Code scanning refuses a whole upload that says false. A claim with no verdict is a result.
    invocation: dict[str, Any] = {"executionSuccessful": True}
    notes = (summary.caveat(report), *report.remarks, *summary.assumption_lines(report))
    if said := [{"level": "note", "message": {"text": _plain(note)}} for note in notes if note]:
        invocation["toolExecutionNotifications"] = said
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
        own_id = {"id": result.claim.id} if result.claim.id else {}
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
                "properties": {"claim": result.index, "evidence": alert.evidence} | own_id,
            } | ({"baselineState": "unchanged"} if alert.key in result.known else {})
    for file in report.skipped:
        uri = _uri(file.file, root)
        physical = {"artifactLocation": {"uri": uri}, "region": {"startLine": 1}}
        yield {
            "ruleId": "no-verdict",
            "level": "error",
            "message": {"text": _plain(f"This file was skipped: {file.reason}")},
            "locations": [{"physicalLocation": physical}],
            "partialFingerprints": dict.fromkeys(FINGERPRINTS, f"{digest('skipped', uri)[:16]}:1"),
        }


def _message(alert: Alert, result: ClaimResult) -> str:
    lines = [": ".join(filter(None, (summary.label(result), alert.message)))]
    if result.requirement:
        lines.append(f"Requirement: {' '.join(result.requirement.split())}")
    return _plain("\n".join(lines))


def _plain(message: str) -> str:
    text = printable(message).replace("{", "{{").replace("}", "}}")
    # In SARIF a single brace marks a placeholder, and `[text](target)` is a link.
    if "](" in text:
        return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return text


def _place(alert: Alert, result: ClaimResult, report: AuditResult, root: Path) -> tuple[str, int]:
    """The nearest place that is in the repository: the line at fault, the contract, the claim."""
    claim = result.claim
    places = [alert.location, result.location] if claim.code is None else []
    places.append(report.place_of(result))
    if report.claims_file:
        places.append(Location(report.claims_file, claim.line or 1))
    if claim.file:
        places.append(Location(str(claim.file.resolve()), 1))
    known = [place for place in places if place and Path(place.file).is_absolute()]
    inside = [place for place in known if Path(place.file).is_relative_to(root)]
    if not known:
        return NO_FILE, 1
    place = (inside or known)[0]
    return _uri(place.file, root), max(place.line, 1)


def _uri(file: str, root: Path) -> str:
    """Code scanning reads paths from the top of the repository, wherever the command ran."""
    return quote(Path(file).relative_to(root, walk_up=True).as_posix(), errors="surrogateescape")
