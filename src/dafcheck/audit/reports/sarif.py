"""An audit for code scanning.

A waived claim is left out, since code scanning would show a suppressed result as an open alert.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dafcheck import sarif
from dafcheck.audit.alerts import Alert, alerts_of
from dafcheck.audit.examples import result as example_result
from dafcheck.audit.probes.catalogue import SUMMARIES
from dafcheck.audit.reports import examples, summary
from dafcheck.audit.result import AuditResult, ClaimResult
from dafcheck.dafny.location import Location
from dafcheck.storage.cache import digest
from dafcheck.storage.files import repository_of

NO_FILE = "standard-input"
"""Code scanning refuses a whole upload for one result that has no location."""
FINGERPRINTS = ("dafcheckFinding/v1", "primaryLocationLineHash")
"""GitHub's uploader has its own idea of the second, which programs written for 0.1.0 read."""

_ADVICE = "Mend the contract, the proof or the requirement. `dafcheck waive` accepts a dispute."

RULES = {
    "mismatch": "The contract does not say what its requirement says",
    "verify-failed": "Dafny does not accept the proof",
    "uncovered": "No declaration covers the requirement",
    "drifted": "The requirement is no longer what its source says",
    "no-verdict": "The claim could not be checked",
    example_result.PROBE: example_result.SUMMARY,
    **SUMMARIES,
}


def render(report: AuditResult) -> str:
    results = list(_results(report, repository_of(Path.cwd())))
    rules = [
        sarif.rule(name, RULES.get(name, f"A finding of the probe {name}"), _ADVICE)
        for name in dict.fromkeys(found["ruleId"] for found in results)
    ]
    notes = (summary.caveat(report), *report.remarks, *summary.assumption_lines(report))
    return sarif.log(results, rules, list(filter(None, (*notes, summary.example_totals(report)))))


def _results(report: AuditResult, root: Path) -> Iterator[dict[str, Any]]:
    seen: Counter[str] = Counter()
    for result in report.results:
        for alert in alerts_of(result):
            uri, line = _place(alert, result, report, root)
            # Neither a line number nor a model's wording, so that an alert keeps its history.
            subject = result.name or result.requirement.split()
            mark = digest(alert.rule, uri, subject, alert.quote.split())[:16]
            seen[mark] += 1
            yield {
                "ruleId": alert.rule,
                "level": "error" if alert.fails else "warning",
                "message": sarif.message(_message(alert, result)),
                "locations": [sarif.location_at(uri, line)],
                "partialFingerprints": dict.fromkeys(FINGERPRINTS, f"{mark}:{seen[mark]}"),
                "properties": _properties(alert, result),
            } | ({"baselineState": "unchanged"} if alert.key in result.known else {})
    for file in report.skipped:
        uri = sarif.uri(file.file, root)
        yield {
            "ruleId": "no-verdict",
            "level": "error",
            "message": sarif.message(f"This file was skipped: {file.reason}"),
            "locations": [sarif.location_at(uri, 1)],
            "partialFingerprints": dict.fromkeys(FINGERPRINTS, f"{digest('skipped', uri)[:16]}:1"),
        }


def _properties(alert: Alert, result: ClaimResult) -> dict[str, Any]:
    optional = {"id": result.claim.id, "example": alert.example and examples.as_data(alert.example)}
    given = {name: value for name, value in optional.items() if value}
    return {"claim": result.index, "evidence": alert.evidence, **given}


def _message(alert: Alert, result: ClaimResult) -> str:
    lines = [": ".join(filter(None, (summary.label(result), alert.message))), alert.remark]
    if result.requirement:
        lines.append(f"Requirement: {' '.join(result.requirement.split())}")
    return "\n".join(filter(None, lines))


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
    return sarif.uri(place.file, root), place.line
