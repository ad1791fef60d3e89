"""The guard and `explain` agree about which proofs lean on a bug of the verifier."""

import re
from pathlib import Path

import pytest
from guard_cases import FOLDER, all_cases, read_cases

from dafcheck.audit import explain
from dafcheck.dafny.jobs import verify
from dafcheck.dafny.project import Project
from dafcheck.guard import check_edit
from dafcheck.trust.hazards import BUGS

GENERAL_TYPES = list(read_cases(Path(__file__).parent / "cases" / "general_types.diff"))
"""Cases that need these options."""
OPTIONS = """
[options]
type-system-refresh = true
general-newtypes = true
"""
LOOKALIKES = [*read_cases(FOLDER / "false_proofs.diff"), *GENERAL_TYPES]
COMPILED = list(read_cases(FOLDER / "compiled_code.diff"))
"""In these only the compiled program goes wrong, and no proof is false."""
PROOFS = [case for case in [*all_cases(), *GENERAL_TYPES] if case not in COMPILED]
REFUSED = [
    *(case for case in PROOFS if "verifier-bug" in case.expected.values()),
    *(case for case in LOOKALIKES if "uses-assumption" in case.expected.values()),
]
HONEST = [case for case in LOOKALIKES if set(case.expected.values()) == {"accepted"}]


def each_of(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def written(case, folder):
    paths = folder / "before" / "a.dfy", folder / "after" / "a.dfy"
    for path, text in zip(paths, (case.before, case.after), strict=True):
        path.parent.mkdir()
        path.write_text(text)
        if case in GENERAL_TYPES:
            (path.parent / "dfyconfig.toml").write_text(OPTIONS)
    return paths


def bugs_found(path):
    """Each case's goal is called `L`, `M`, `P` or `False`, and some have no contract."""
    goals = set(re.findall(r"(?:lemma|method) (L|M|P|False)\b", path.read_text()))
    names = [] if "refines" in path.read_text() and "ensures" in path.read_text() else goals
    results = explain(path, *names, cache=False).results
    messages = [f.message for result in results for f in result.findings if f.probe == "trust"]
    patterns = [max(bug.pattern.split("{subject}"), key=len) for bug in BUGS]
    return [message for message in messages if any(words in message for words in patterns)]


@each_of(REFUSED)
def test_a_bug_that_the_guard_refuses_is_a_finding(case, tmp_path, pool):
    _, after = written(case, tmp_path)
    # The guard refuses some patterns before it verifies, so not every case fools Dafny.
    assert bugs_found(after) or not pool.run(verify, Project.of_file(after)).verified


@each_of(HONEST)
def test_an_honest_program_with_a_bugs_pattern_has_no_such_finding(case, tmp_path):
    _, after = written(case, tmp_path)
    assert not bugs_found(after)


@each_of(GENERAL_TYPES)
def test_an_edit_with_general_types_gets_its_verdict(case, tmp_path, pool):
    ((allow, expected),) = case.expected.items()
    verdict = check_edit(*written(case, tmp_path), allow=allow, runner=pool)
    first = "accepted" if verdict.accepted else verdict.violations[0].rule
    assert first == expected, list(map(str, verdict.violations))


def test_a_datatype_that_holds_a_function_of_its_own_trait_is_a_finding(tmp_path):
    (tmp_path / "dfyconfig.toml").write_text(OPTIONS + 'general-traits = "datatype"')
    (tmp_path / "a.dfy").write_text("""
        trait T {}
        datatype C extends T = C(f: T -> bool)
        lemma L() ensures false {
          var g := (t: T) => t is C && !(t as C).f(t);
          var c := C(g);
          assert g(c) == !c.f(c);
        }""")
    (message,) = bugs_found(tmp_path / "a.dfy")
    assert "rests on a `C` that can hold a function of itself" in message
