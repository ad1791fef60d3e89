"""claimcheck's JSON, with more fields. Programs read this, so a field is never renamed."""

import json
from dataclasses import asdict
from typing import Any

from dafcheck.audit.finding import Finding
from dafcheck.audit.judge.methods import Judgement
from dafcheck.audit.result import AuditResult, ClaimResult, Status
from dafcheck.dafny.location import Location
from dafcheck.proving.tally import Tally
from dafcheck.storage.files import shown_path


def render(report: AuditResult) -> str:
    return json.dumps(as_data(report), indent=2)


def as_data(report: AuditResult) -> dict[str, Any]:
    return {
        "domain": report.domain,
        "timestamp": report.timestamp,
        "results": list(map(_result, report.results)),
        "tokenUsage": asdict(report.usage),
        "summary": {status.value: report.counts[status] for status in Status},
        "unclaimed": [
            {"lemmaName": heading.short_name, "location": _location(heading.location)}
            for heading in report.unclaimed
        ],
        "probes": _tally(sum((result.tally for result in report.results), Tally())),
        "backend": report.backend,
        "models": list(report.models) if report.compared else [],
        "versions": report.versions,
    }


def _result(result: ClaimResult) -> dict[str, Any]:
    claim = result.claim
    inline = claim.code is not None
    data: dict[str, Any] = {
        "index": result.index,
        "requirement": claim.requirement,
        "lemmaName": list(claim.names) if isinstance(claim.lemma_name, tuple) else claim.lemma_name,
        "expected": claim.expected or "confirmed",
        "status": result.status.value,
        "dafnyCode": result.code,
        "location": result.location and _location(result.location),
        "reading": result.reading,
        "findings": [_finding(finding, inline) for finding in result.findings],
        "probes": _tally(result.tally),
        "notes": list(result.notes),
    }
    if result.judgement:
        data |= _judgement(result, result.judgement)
    if result.gap:
        data |= {"discrepancy": result.discrepancy, "weakeningType": result.gap.weakening.value}
    optional = {"error": result.error, "cause": result.cause, "waiver": result.waiver}
    return data | {name: str(value) for name, value in optional.items() if value}


def _judgement(result: ClaimResult, judgement: Judgement) -> dict[str, Any]:
    named = {"lemmaName": result.name}
    comparison = {"requirementIndex": result.index, **named, **judgement.comparison.model_dump()}
    if judgement.assessment:
        asked = named | {"requirement": result.requirement}
        comparison["claimcheck"] = asked | judgement.assessment.model_dump()
    informalization = named | judgement.informalization.model_dump()
    return {"informalization": informalization, "comparison": comparison}


def _finding(finding: Finding, inline: bool) -> dict[str, Any]:
    location = _location(finding.location)
    return {
        "probe": finding.probe,
        "level": finding.level.value,
        "weakeningType": finding.weakening.value,
        "message": finding.message,
        "evidence": finding.evidence,
        "repair": finding.repair,
        "location": location | {"file": None} if inline else location,
    }


def _location(location: Location) -> dict[str, Any]:
    return {"file": shown_path(location.file), "line": location.line}


def _tally(tally: Tally) -> dict[str, int]:
    return {"attempted": tally.attempted, **asdict(tally)}
