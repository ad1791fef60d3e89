"""claimcheck's JSON, with more fields. Programs read this, so a field is never renamed."""

import json
from dataclasses import asdict
from typing import Any

from dafcheck.audit.baseline import entries_of
from dafcheck.audit.examples.result import ExampleResult
from dafcheck.audit.finding import Finding
from dafcheck.audit.judge.methods import Judgement
from dafcheck.audit.reports import examples, summary
from dafcheck.audit.result import AuditResult, ClaimResult, Reliance, Status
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
        "assumptions": list(map(_assumption, report.assumptions)),
        "skipped": [
            {"file": shown_path(file.file), "cause": file.cause.value, "error": file.reason}
            for file in report.skipped
        ],
        "dafnyWarnings": [
            {"message": warning.message, "location": _location(warning.location)}
            for warning in report.warnings
        ],
        "notes": list(filter(None, (*report.remarks, summary.caveat(report)))),
        "baseline": entries_of(report),
        "backend": report.backend,
        "models": list(report.models) if report.compared else [],
        "versions": report.versions,
    }


def _result(result: ClaimResult) -> dict[str, Any]:
    claim = result.claim
    data: dict[str, Any] = {
        "index": result.index,
        "requirement": claim.requirement,
        "lemmaName": list(claim.names) if isinstance(claim.lemma_name, tuple) else claim.lemma_name,
        "expected": claim.expected or "confirmed",
        "status": result.status.value,
        "dafnyCode": result.code,
        "location": result.location and _location(result.location),
        "reading": result.reading,
        "findings": [_finding(finding, result) for finding in result.findings],
        "probes": _tally(result.tally),
        "notes": list(result.notes),
    }
    data |= {name: value for name, value in _where_given(result).items() if value}
    if result.judgement:
        data |= _judgement(result, result.judgement)
    if result.gap:
        data |= {"discrepancy": result.discrepancy, "weakeningType": result.gap.weakening.value}
    optional = {"error": result.error, "cause": result.cause, "waiver": result.waiver}
    return data | {name: str(value) for name, value in optional.items() if value}


def _where_given(result: ClaimResult) -> dict[str, Any]:
    """The fields that only some results have."""
    claim, drift = result.claim, result.drift
    return {
        "id": claim.id,
        "source": claim.source
        and {"file": shown_path(str(claim.source.file)), "id": claim.source.id},
        "clause": claim.clause and {"ensures": claim.clause},
        "trusted": claim.trusted and {"reason": claim.trusted},
        "drift": drift and {"requirement": drift.now and drift.now.text, "message": drift.message},
        "unverified": result.unverified,
        "inBaseline": result.is_excused,
        "examples": [_example(example, result) for example in result.examples],
        "ignored": [
            {"probe": finding.probe, "reason": reason, "location": _location(finding.location)}
            for finding, reason in result.ignored
        ],
    }


def _assumption(reliance: Reliance) -> dict[str, Any]:
    finding = reliance.finding
    return {
        "declaration": finding.holder,
        "kind": finding.kind,
        "location": _place(finding.location, reliance.results[0]),
        "trusted": finding.trusted is not None,
        "reason": finding.trusted,
        "claims": [{"index": r.index, "lemmaName": r.name} for r in reliance.results],
    }


def _judgement(result: ClaimResult, judgement: Judgement) -> dict[str, Any]:
    named = {"lemmaName": result.name}
    said = judgement.comparison.model_dump(exclude={"counterexample"})
    comparison = {"requirementIndex": result.index, **named, **said}
    if judgement.assessment:
        asked = named | {"requirement": result.requirement}
        comparison["claimcheck"] = asked | judgement.assessment.model_dump()
    informalization = named | judgement.informalization.model_dump()
    data = {"informalization": informalization, "comparison": comparison}
    if offered := judgement.offered:
        checked = judgement.counterexample
        shown = _example(checked, result) if checked else offered.to_json()
        data["counterexample"] = shown | {"standing": judgement.standing or "unchecked"}
    if judgement.refuted:
        data["refutedCounterexample"] = _example(judgement.refuted, result)
    return data


def _example(example: ExampleResult, result: ClaimResult) -> dict[str, Any]:
    place = {"location": _place(example.location, result), "evidence": example.evidence}
    return examples.as_data(example) | place


def _finding(finding: Finding, result: ClaimResult) -> dict[str, Any]:
    return {
        "probe": finding.probe,
        "level": finding.level.value,
        "weakeningType": finding.weakening.value,
        "message": finding.message,
        "evidence": finding.evidence,
        "repair": finding.repair,
        "location": _place(finding.location, result),
        "inBaseline": result.is_known(finding),
    }


def _place(location: Location, result: ClaimResult) -> dict[str, Any]:
    """A place in the claim's program. Inline code is in no file."""
    return _location(location) | ({} if result.claim.code is None else {"file": None})


def _location(location: Location) -> dict[str, Any]:
    return {"file": shown_path(location.file), "line": location.line}


def _tally(tally: Tally) -> dict[str, int]:
    return {"attempted": tally.attempted, **asdict(tally)}
