"""Each file in `cases/` says what is to be found, in comments above its declarations.

`// LEVEL PROBE: WORDS` expects a finding whose message has those words, and `// repair: WORDS`
one whose repair has. A defect or a warning that is not expected fails; a note does not.
"""

import re
from functools import cache
from pathlib import Path

import pytest

from dafcheck.audit.finding import Level
from dafcheck.audit.settings import Settings
from dafcheck.audit.surveys import survey_files
from dafcheck.dafny.jobs import verify
from dafcheck.dafny.project import Project

CASES = sorted((Path(__file__).parent / "cases").glob("*.dfy"))
EXPECTED = re.compile(r"^(defect|warning|note) ([a-z-]+): (.*)$", re.MULTILINE)
REPAIR = re.compile(r"^repair: (.*)$", re.MULTILINE)
DECLARED = re.compile(r"\b(?:lemma|method) (?:\{:[^}]*\} )*(\w+)")

every_case = pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)


@cache
def examined(pool, case):
    project, settings = Project.of_text(case.read_text()), Settings(pool, use_cache=False)
    [(_, read)] = survey_files({case: (project, [])}, settings)
    assert not read.errors
    names = [heading.name for heading in read.headings]
    [(_, survey)] = survey_files({case: (project, names)}, settings)
    return list(survey.found.values())


def surprises(examination):
    heading, findings = examination.heading, examination.findings
    expected = EXPECTED.findall(heading.doc)

    def matches(finding, level, probe, words):
        return (finding.level, finding.probe) == (level, probe) and words in finding.message

    for each in expected:
        if not any(matches(finding, *each) for finding in findings):
            yield f"{heading.name} lacks {each}"
    for finding in findings:
        if finding.level is not Level.NOTE and not any(matches(finding, *e) for e in expected):
            yield f"{heading.name} has {finding.level} {finding.probe}: {finding.message}"
    for words in REPAIR.findall(heading.doc):
        if not any(words in finding.repair for finding in findings):
            yield f"{heading.name} lacks the repair {words}"
    yield from (f"{heading.name} fails: {each.error}" for each in examination.failures)


@every_case
def test_flaws_are_found_and_their_honest_neighbours_are_left_alone(pool, case):
    assert [each for found in examined(pool, case) for each in surprises(found)] == []


@every_case
def test_dafny_can_read_every_attempt(pool, case):
    assert [each.heading.name for each in examined(pool, case) if each.tally.unresolved] == []


@every_case
def test_no_message_names_the_declaration_that_it_is_about(pool, case):
    for each in examined(pool, case):
        name = re.compile(rf"\b{each.heading.name.rpartition('.')[2]}\b")
        assert not [finding for finding in each.findings if name.search(finding.message)]


@every_case
def test_evidence_verifies_when_pasted_beside_the_declaration(pool, case):
    lines = case.read_text().split("\n")

    def place(heading, finding):
        """A predicate that is at fault may be in another module."""
        at_fault = finding.location.line - 1
        is_about_predicate = finding.probe == "hollow-definition" and "predicate" in lines[at_fault]
        return at_fault if is_about_predicate else heading.location.line - 1

    proofs = [
        (place(each.heading, finding), finding.evidence)
        for each in examined(pool, case)
        for finding in each.findings
        if finding.probe != "trust"
    ]
    for number, (line, evidence) in enumerate(proofs):
        # A user pastes one at a time, and here two may have the same name.
        for name in set(DECLARED.findall(evidence)):
            evidence = evidence.replace(name, f"{name}{number}")
        lines[line] = f"{evidence}\n{lines[line]}"
    assert pool.run(verify, Project.of_text("\n".join(lines))).verified
