"""Changes to several files, to where they lie, and to how Dafny reads them."""

import pytest
from guard_repository import Repository

from dafcheck.diff import diff_files, diff_working_tree
from dafcheck.errors import InputError

LIBRARY = "module Lib { predicate Small(x: int) { x < 10 } }\n"
LEMMA = "lemma Grows(x: int) ensures x + 1 > x {}\n"


def user(module):
    pick = "method Pick() returns (r: int) ensures Lib.Small(r) { r := 0; }"
    return f'include "lib.dfy"\nmodule {module} {{ import Lib {pick} }}\n'


@pytest.fixture
def repository(tmp_path, pool):
    return Repository(tmp_path, pool)


def diff_of(repository):
    return diff_working_tree("HEAD", [repository.root], runner=repository.pool)


def kinds(repository):
    return sorted((change.name, change.change) for change in diff_of(repository).changes)


def test_a_definition_changes_the_contracts_of_files_that_did_not_change(repository):
    broken = 'include "lib.dfy"\nmodule Broken { const c := Missing }\n'
    users = {"a.dfy": user("A"), "b.dfy": user("B"), "twin of a.dfy": user("A")}
    repository.commit({"lib.dfy": LIBRARY, "broken.dfy": broken, **users})
    repository.write("lib.dfy", LIBRARY.replace("10", "20"))
    diff = diff_of(repository)
    assert sorted(change.name for change in diff.changes) == ["A.Pick", "A.Pick", "B.Pick"]
    assert {change.change for change in diff.changes} == {"weaker"}
    assert {one.name for change in diff.changes for one in change.definitions} == {"Lib.Small"}
    assert "broken.dfy has not changed" in diff.notes[0]


def test_a_moved_file_and_a_moved_lemma_are_no_change(repository):
    repository.commit({"lib.dfy": LIBRARY, "a.dfy": LEMMA + "const c := 1\n"})
    (repository.root / "lib.dfy").rename(repository.root / "library.dfy")
    repository.write("a.dfy", "const c := 1\n")
    repository.write("proofs/b.dfy", LEMMA)
    assert kinds(repository) == []


def test_a_lemma_that_moves_and_changes_is_not_lost(repository):
    repository.commit({"a.dfy": LEMMA + "const c := 1\n"})
    repository.write("a.dfy", "const c := 1\n")
    repository.write("b.dfy", LEMMA.replace("ensures", "requires x > 0 ensures"))
    assert kinds(repository) == [("Grows", "added"), ("Grows", "removed")]


def test_a_deleted_file_removes_its_declarations(repository):
    repository.commit({"lib.dfy": LIBRARY, "a.dfy": LEMMA})
    (repository.root / "a.dfy").unlink()
    assert kinds(repository) == [("Grows", "removed")]


def test_new_options_are_an_assumption(repository):
    repository.commit({"a.dfy": LEMMA, "dfyconfig.toml": "[options]\n"})
    repository.write("dfyconfig.toml", "[options]\nno-verify = true\n")
    [change] = diff_of(repository).changes
    assert change.name.endswith("dfyconfig.toml") and change.change == "assumed"


def test_an_edited_file_that_dafny_cannot_read_is_undecided(repository):
    repository.commit({"a.dfy": LEMMA})
    repository.write("a.dfy", "\nlemma {")
    [change] = diff_of(repository).changes
    assert change.change == "undecided" and "a.dfy:2: Dafny cannot read this" in change.reason


def test_of_two_files_one_that_dafny_cannot_read_is_bad_input(tmp_path, pool):
    (tmp_path / "a.dfy").write_text("\nlemma L() ensures Missing")
    (tmp_path / "b.dfy").write_text(LEMMA)
    with pytest.raises(InputError, match=r"a\.dfy:2: Dafny cannot read the original"):
        diff_files(tmp_path / "a.dfy", tmp_path / "b.dfy", runner=pool)


def test_a_file_as_windows_saves_it_gives_the_same_result(tmp_path, pool):
    text = "method M() returns (r: int)\n  ensures r > 0\n{ r := 1; }\n"
    (tmp_path / "a.dfy").write_text(text)
    saved = text.replace(">", ">=").replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / "a copy.dfy").write_bytes(saved)
    [change] = diff_files(tmp_path / "a.dfy", tmp_path / "a copy.dfy", runner=pool).changes
    assert (change.change, change.values) == ("weaker", {"r": "0"})
