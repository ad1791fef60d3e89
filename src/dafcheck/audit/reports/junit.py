"""JUnit XML: one test case for each claim."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from dafcheck.audit.alerts import alerts_of
from dafcheck.audit.reports import examples, summary
from dafcheck.audit.result import AuditResult, ClaimResult, Skipped, Status
from dafcheck.storage.files import shown_path
from dafcheck.text import printable, without_ci_commands

NO_TIME = "0"
"""Claims share their proofs, so none has a time of its own. Viewers show NaN without one."""
_NOT_XML = re.compile("[\ufffe\uffff]")
"""The two that XML forbids and `printable` lets through."""


def render(report: AuditResult) -> str:
    seen: Counter[str] = Counter()
    cases = [_case(result, report, seen) for result in report.results]
    cases += [_skipped(file, report) for file in report.skipped]
    ended = Counter(child.tag for case in cases for child in case)
    counts = {
        "tests": str(len(cases)),
        "failures": str(ended["failure"]),
        "errors": str(ended["error"]),
        "time": NO_TIME,
    }
    suites = Element("testsuites", counts, name="dafcheck")
    suite = SubElement(
        suites, "testsuite", counts, name=_legal(report.domain), skipped=str(ended["skipped"])
    )
    suite.extend(cases)
    if remarks := [*summary.assumption_lines(report), *report.remarks]:
        SubElement(suite, "system-out").text = _legal("\n".join(remarks))
    ElementTree.indent(suites)
    document = without_ci_commands(ElementTree.tostring(suites, "unicode"), markup=True)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}'


def _case(result: ClaimResult, report: AuditResult, seen: Counter[str]) -> Element:
    name = ": ".join(filter(None, (summary.label(result), " ".join(result.requirement.split()))))
    seen[name] += 1
    # Viewers merge cases of one name, and a pass could then hide a failure.
    name += f" ({seen[name]})" if seen[name] > 1 else ""
    case = Element("testcase", classname=_legal(report.domain), name=_legal(name), time=NO_TIME)
    if result.location:
        case.set("file", _legal(shown_path(result.location.file)))
        case.set("line", str(result.location.line))
    details = _legal("\n".join(_details(result)))
    tag, message = _ending(result, report)
    if tag in ("failure", "error"):
        SubElement(case, tag, message=_legal(message), type=result.status.value).text = details
        return case
    if tag:
        SubElement(case, tag, message=_legal(message))
    if details:
        SubElement(case, "system-out").text = details
    return case


def _skipped(file: Skipped, report: AuditResult) -> Element:
    name = _legal(shown_path(file.file))
    case = Element("testcase", classname=_legal(report.domain), name=name, file=name, time=NO_TIME)
    message = _legal(file.reason.partition("\n")[0])
    SubElement(case, "error", message=message, type="skipped").text = _legal(file.reason)
    return case


def _ending(result: ClaimResult, report: AuditResult) -> tuple[str | None, str]:
    """A claim whose English nobody compared is skipped: it has not passed."""
    if result.status is Status.ERROR:
        return "error", result.error.partition("\n")[0]
    if result.fails(report.fail_on):
        new = (alert.message for alert in alerts_of(result) if alert.key not in result.known)
        return "failure", result.discrepancy or next(new)
    if result.is_excused:
        return "skipped", f"It is {result.status}, as the baseline records."
    if result.status is Status.TRUSTED:
        return "skipped", f"Trusted: {result.claim.trusted}"
    if result.status is Status.UNJUDGED and result.unverified:
        return "skipped", f"Its proof was not checked, because of {result.unverified}."
    if result.status is Status.WAIVED:
        return "skipped", f"Waived: {result.waiver}"
    if result.status is Status.UNJUDGED and not report.explains:
        return "skipped", "No defect was proved, and no model compared the English."
    return None, ""


def _details(result: ClaimResult) -> Iterator[str]:
    for alert in alerts_of(result):
        at = alert.location if result.claim.code is None else None
        place = f"{at.shown}: " if at else ""
        yield f"{place}{'error' if alert.fails else 'warning'}: {alert.message} [{alert.rule}]"
        yield from [alert.remark] if alert.remark else []
        if alert.quote.strip():
            yield f"    {alert.quote.strip()}"
        if alert.evidence:
            yield f"Dafny proved:\n{alert.evidence}"
    yield from (f"note: {note}" for note in result.notes)
    yield from filter(None, [examples.totals(result.examples)])


def _legal(text: str) -> str:
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], printable(text))
