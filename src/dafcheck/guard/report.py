"""A verdict for a person, for a program, for a pull request and for code scanning."""

import json
from collections.abc import Iterator
from typing import Any

from dafcheck import markdown, sarif
from dafcheck.guard.policy import Freedom, Region, rules_of
from dafcheck.guard.violation import Rule, Verdict
from dafcheck.storage.files import shown_path
from dafcheck.text import counted, listed, printable

FORMATS = ("text", "json", "markdown", "sarif")

MOST_IN_MARKDOWN = 50_000
"""Characters of violations. GitHub refuses a comment of more than 65,536 characters."""

_KEPT = {
    (False, False): "the code and the specification are the same",
    (False, True): "the code is the same, and no contract is weaker",
    (True, False): "the specification is the same, and nothing new is assumed",
    (True, True): "no contract is weaker, and nothing new is assumed",
}
"""What acceptance means, by whether code and whether contracts were free to change."""

RULES = {
    Rule.TOO_LARGE: ("The file is past a limit of size or nesting", "Split it."),
    Rule.INVALID: ("Dafny cannot parse or resolve the file", "Mend Dafny's error."),
    Rule.CODE_CHANGED: ("The edit changes code that is fixed", "Put the code back."),
    Rule.SPEC_CHANGED: ("The edit changes the specification", "Put the specification back."),
    Rule.ASSERT_REMOVED: ("The edit changes an assert of the original", "Keep it, and prove it."),
    Rule.NEW_DECLARATION: ("The edit adds a declaration that is not allowed", "Remove it."),
    Rule.DIRECTIVE: ("The edit changes what Dafny reads, or its options", "Undo that change."),
    Rule.FILE_DELETED: ("The edit deletes a file", "Restore it."),
    Rule.ESCAPE_HATCH: ("The edit has Dafny accept something unproved", "Prove it instead."),
    Rule.NOT_PROOF: ("The edit adds text that is not known to be harmless", "Remove it."),
    Rule.NAME_CAPTURE: ("Unchanged text now means something else", "Choose another name."),
    Rule.USES_ASSUMPTION: ("The edit makes a new use of an assumption", "Prove it, or trust it."),
    Rule.VERIFIER_BUG: ("The proof leans on a bug of Dafny's", "Prove it another way."),
    Rule.UNVERIFIED: ("Dafny cannot prove this", "Finish the proof."),
    Rule.TIMEOUT: ("Dafny decided neither way", "Split the proof, or raise the project's limit."),
    Rule.WEAKER_SPEC: ("A contract asks more or promises less", "Keep all that it promised."),
    Rule.NEW_WARNING: ("A new warning makes `dafny verify` fail", "Do as the warning says."),
    Rule.UNIMPLEMENTED: ("A stub that was to be implemented is still one", "Give it a body."),
    Rule.UNCOMPILABLE: ("Dafny verifies the code and cannot compile it", "Write code that runs."),
}
"""What each rule finds, and what to do about it."""


def render(verdict: Verdict, allow: str, form: str) -> str:
    """The verdict in one of `FORMATS`."""
    if form == "json":
        return json.dumps(as_data(verdict), indent=2)
    return {"text": as_text, "markdown": as_markdown, "sarif": as_sarif}[form](verdict, allow)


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
    return {
        "accepted": verdict.accepted,
        "violations": violations,
        "files": list(map(shown_path, verdict.files)),
        "added": list(map(shown_path, verdict.added)),
        "verify": verdict.verify,
        "implemented": list(verdict.implemented),
        "assumed": list(verdict.assumed),
        "notes": list(verdict.notes),
    }


def as_text(verdict: Verdict, allow: str) -> str:
    lines = [
        f"{shown_path(violation.location.file)}: {violation} [{violation.rule}]"
        for violation in verdict.violations
    ]
    return printable("\n".join([*lines, *_remarks(verdict), _conclusion(verdict, allow)]))


def as_markdown(verdict: Verdict, allow: str) -> str:
    """A comment for a pull request."""
    lines, room = [], MOST_IN_MARKDOWN
    for number, violation in enumerate(verdict.violations):
        place, said = markdown.code(violation.location.shown), markdown.prose(violation.message)
        room -= len(line := f"- {place}: {said} (`{violation.rule}`)")
        if room < 0:
            lines.append(f"- and {len(verdict.violations) - number:,} more")
            break
        lines.append(line)
    remarks = "\n".join(f"- {markdown.prose(remark)}" for remark in _remarks(verdict))
    parts = ["## dafcheck guard", markdown.prose(_conclusion(verdict, allow)), "\n".join(lines)]
    parts += ["### Also worth knowing", remarks] if remarks else []
    return printable("\n\n".join(filter(None, parts)))


def as_sarif(verdict: Verdict, allow: str) -> str:
    results = [
        {
            "ruleId": violation.rule.value,
            "level": "error",
            "message": sarif.message(violation.message),
            "locations": [sarif.location(violation.location.file, violation.location.line)],
        }
        for violation in verdict.violations
    ]
    broken = dict.fromkeys(violation.rule for violation in verdict.violations)
    rules = [sarif.rule(rule.value, *RULES[rule]) for rule in broken]
    return sarif.log(results, rules, [*_remarks(verdict), _conclusion(verdict, allow)])


def _remarks(verdict: Verdict) -> Iterator[str]:
    if verdict.implemented:
        yield f"Implemented: {', '.join(verdict.implemented)}"
    if verdict.assumed:
        yield f"Still assumed: {', '.join(verdict.assumed)}"
    yield from (f"Note: {note}" for note in verdict.notes)


def _conclusion(verdict: Verdict, allow: str) -> str:
    if verdict.violations:
        return f"Refused under `{allow}`: {counted(len(verdict.violations), 'violation')}."
    if not verdict.files:
        return "Accepted: no Dafny file has changed, so nothing was verified."
    rules = rules_of(allow)
    kept = _KEPT[rules.frees_code, rules.allow(Region.METHOD_CONTRACT, Freedom.STRONGER)]
    apart = [counted(len(verdict.added), "new file")] if verdict.added else []
    if verdict.redefined:
        apart.append(f"the new meaning of {listed(f'`{name}`' for name in verdict.redefined)}")
    but = f"apart from {listed(apart)}, " if apart else ""
    files = counted(len(verdict.files), "file")
    if verdict.verify == "changed":
        return f"Accepted: {but}{kept}; in {files}, only what the change affects was verified."
    return f"Accepted: {but}{kept}; {files} verified."
