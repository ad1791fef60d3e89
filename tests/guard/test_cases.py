"""The edits in cases/, each under the policies that it names."""

import pytest
from guard_cases import all_cases

from dafcheck.guard import check_edit

CASES = [
    pytest.param(case, allow, id=f"{case.name} [{allow}]")
    for case in all_cases()
    for allow in case.expected
]


@pytest.mark.parametrize(("case", "allow"), CASES)
def test_an_edit_gets_its_verdict(case, allow, tmp_path, pool):
    before, after = tmp_path / "before.dfy", tmp_path / "after.dfy"
    before.write_text(case.before)
    after.write_text(case.after)
    verdict = check_edit(before, after, allow=allow, runner=pool)
    first = "accepted" if verdict.accepted else verdict.violations[0].rule
    assert first == case.expected[allow], list(map(str, verdict.violations))
