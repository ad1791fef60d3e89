"""The changes in cases/. A `.diff` file has the guard's format, and expects `NAME=kind+kind`."""

import json
from functools import cache
from pathlib import Path

import pytest
from guard_cases import read_cases

from dafcheck.diff import diff_files

FOLDER = Path(__file__).parent / "cases"
ROWS = [json.loads(line) for line in (FOLDER / "diffs.jsonl").read_text().splitlines()]
FILES = {path.stem: list(read_cases(path)) for path in sorted(FOLDER.glob("*.diff"))}


def diff_of(before, after, folder, pool):
    (folder / "before.dfy").write_text(before)
    (folder / "after.dfy").write_text(after)
    return diff_files(folder / "before.dfy", folder / "after.dfy", runner=pool)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_a_labelled_change_gets_its_kinds(row, tmp_path, pool):
    diff = diff_of(row["before"], row["after"], tmp_path, pool)
    assert {change.name for change in diff.changes} == row["changes"].keys()
    assert all(change.change in row["changes"][change.name] for change in diff.changes)
    assert diff.needs_attention == row["exit"]


@pytest.fixture(scope="module")
def changes_of(tmp_path_factory, pool):
    """The cases of one file are modules of one program, so that they share Dafny's rounds."""

    @cache
    def changes(file):
        sides = zip(*((case.before, case.after) for case in FILES[file]), strict=True)
        texts = ("".join(f"module Case{n} {{\n{t}}}\n" for n, t in enumerate(s)) for s in sides)
        return diff_of(*texts, tmp_path_factory.mktemp(file), pool).changes

    return changes


@pytest.mark.parametrize(
    ("file", "number"),
    [
        pytest.param(file, number, id=case.name)
        for file, cases in FILES.items()
        for number, case in enumerate(cases)
    ],
)
def test_a_change_gets_its_kinds(file, number, changes_of):
    prefix = f"Case{number}."
    own = [change for change in changes_of(file) if change.name.startswith(prefix)]
    found = {change.name.removeprefix(prefix): "+".join(change.kinds) for change in own}
    assert found == FILES[file][number].expected, [change.reason for change in own]
