"""Results that another tool has read and written again."""

from dafcheck.tasks.results import Result

PASSED = {"id": "a", "passed": True, "outcome": "passed"}


def test_null_is_an_empty_cell():
    nulls = dict.fromkeys(Result.model_fields)
    assert Result.model_validate(nulls | PASSED) == Result.model_validate(PASSED)


def test_the_order_of_the_versions_does_not_matter():
    found = Result.model_validate(PASSED | {"versions": {"z3": "4.16.0", "dafny": "4.11.0"}})
    assert list(found.versions) == ["dafny", "z3"]
