"""`dafcheck guard --base REV`, in a repository with an include."""

import pytest
from guard_repository import Repository

from dafcheck.errors import InputError
from dafcheck.guard import check_working_tree

SPEC = """\
module Spec {
  function Double(n: nat): nat { if n == 0 then 0 else Double(n - 1) + 2 }
  lemma Broken(n: nat) ensures Double(n) < 0 {}
}
"""
SOUND_SPEC = SPEC.replace("< 0", ">= 0")
MAIN = """\
include "lib/spec.dfy"
module Main { import opened Spec
  method Twice(n: nat) returns (r: nat) ensures r == Double(n) {
    r := 2 * n;
  }
}
"""
LEMMA = "lemma Even(n: nat) ensures Double(n) == 2 * n {}"
CALLING = MAIN.replace("    r :=", "    Even(n);\n    r :=")
FIXED = CALLING.replace("  method", f"  {LEMMA}\n  method")


@pytest.fixture
def repository(tmp_path, pool):
    repository = Repository(tmp_path, pool)
    repository.commit({"lib/spec.dfy": SOUND_SPEC, "main.dfy": MAIN})
    return repository


def test_the_command_checks_what_changed(repository, cli):
    done = cli("guard", "--base", "HEAD")
    assert (done.returncode, done.stdout) == (
        0,
        "Accepted: no Dafny file has changed, so nothing was verified.\n",
    )
    repository.write("main.dfy", MAIN.replace("2 * n", "Double(n)"))
    done = cli("guard", "--base", "HEAD")
    assert done.returncode == 1
    assert done.stdout.startswith("main.dfy: line 4: `r := 2 * n;` became `r := Double(n);`")


def test_a_fix_is_accepted_uncommitted_or_committed(repository):
    repository.write("main.dfy", FIXED)
    assert repository.refusals() == []
    assert ("main.dfy", "new-declaration") in repository.refusals(allow="hints")
    repository.commit({})
    verdict = check_working_tree("HEAD~", [repository.root], runner=repository.pool)
    assert (verdict.accepted, verdict.files) == (True, (str(repository.root / "main.dfy"),))


def test_a_lemma_may_be_added_to_an_included_file(repository):
    repository.write("lib/spec.dfy", SOUND_SPEC.replace("  lemma", f"  {LEMMA}\n  lemma"))
    repository.write("main.dfy", CALLING)
    assert repository.refusals() == []


def test_a_changed_include_is_seen_from_the_file_that_is_named(repository):
    repository.write("lib/spec.dfy", SOUND_SPEC.replace("if n == 0 then 0", "if true then 2 * n"))
    repository.git("update-index", "--assume-unchanged", "lib/spec.dfy")
    assert repository.refusals("main.dfy") == [("spec.dfy", "code-changed")]


def test_a_failing_lemma_of_an_included_file_proves_nothing(repository):
    repository.commit({"lib/spec.dfy": SPEC})
    repository.write("main.dfy", CALLING.replace("Even", "Broken"))
    assert repository.refusals() == [("spec.dfy", "unverified")]


@pytest.mark.parametrize(
    ("lemma", "refusal"),
    [
        (LEMMA, None),
        (LEMMA.replace("{}", "{ assume false; }"), "escape-hatch"),
        (LEMMA.replace("{}", ""), "escape-hatch"),
        (LEMMA.replace("Even", "{:verify false} Even"), "escape-hatch"),
        (LEMMA.replace("{}", "ensures false {}"), "unverified"),
    ],
)
def test_a_new_file_must_prove_what_it_says_even_if_ignored(repository, lemma, refusal):
    repository.write(".gitignore", "lemmas.dfy")
    repository.write(
        "lemmas.dfy", f'include "lib/spec.dfy" module L {{ import opened Spec {lemma} }}'
    )
    main = CALLING.replace("Even", "L.Even").replace("import opened", "import L import opened")
    repository.write("main.dfy", f'include "lemmas.dfy"\n{main}')
    found = [rule for file, rule in repository.refusals() if file == "lemmas.dfy" or not refusal]
    assert found[:1] == ([refusal] if refusal else [])


def test_a_new_file_captures_no_name(repository):
    goal = "lemma Goal() ensures Yes == No {}\n"
    repository.commit({"goal.dfy": f"datatype Answer = Yes | No\n{goal}"})
    repository.write("shadow.dfy", "const Yes := 0 const No := 0")
    repository.write("goal.dfy", f'include "shadow.dfy"\ndatatype Answer = Yes | No\n{goal}')
    assert set(repository.refusals()) == {("goal.dfy", "name-capture")}


def test_a_new_member_of_an_included_file_captures_no_name(repository):
    answers = "datatype Answer = Yes | No\n"
    goal = 'include "answer.dfy"\nlemma Goal() ensures Yes() == No() {}'
    repository.commit({"answer.dfy": answers, "goal.dfy": goal})
    shadows = "ghost function Yes(): int { 0 } ghost function No(): int { 0 }"
    repository.write("answer.dfy", answers + shadows)
    assert set(repository.refusals()) == {("goal.dfy", "name-capture")}


def test_a_renamed_file_is_compared_with_what_it_was(repository):
    (repository.root / "lib/spec.dfy").rename(repository.root / "lib/double.dfy")
    repository.write("main.dfy", FIXED.replace("spec.dfy", "double.dfy"))
    assert repository.refusals() == []
    repository.write("lib/double.dfy", SOUND_SPEC.replace(">= 0", ">= -1"))
    assert repository.refusals() == [("double.dfy", "spec-changed")]


def test_a_deleted_file_is_refused(repository):
    (repository.root / "main.dfy").unlink()
    assert (
        repository.refusals() == repository.refusals("main.dfy") == [("main.dfy", "file-deleted")]
    )
    assert repository.refusals("lib") == []


def test_new_project_options_are_refused(repository):
    repository.write("dfyconfig.toml", "[options]\nrelax-definite-assignment = true")
    assert repository.refusals() == [("dfyconfig.toml", "directive")]


def test_an_assumption_cannot_promise_more_to_another_file(repository):
    stub = "method Stub(x: int) ensures x * x >= 0 { assume false; }"
    goal = 'include "stub.dfy" method Goal() ensures false { Stub(1); }'
    repository.commit({"stub.dfy": stub, "goal.dfy": goal})
    repository.write("stub.dfy", stub.replace(">= 0", ">= 0 && x != 1"))
    assert repository.refusals(allow="specs") == [("stub.dfy", "weaker-spec")]


def test_an_unknown_revision_or_path_is_bad_input(repository):
    with pytest.raises(InputError, match="git knows no revision 'nowhere'"):
        check_working_tree("nowhere", [repository.root], runner=repository.pool)
    for path in ("nowhere", "nowhere.dfy"):
        with pytest.raises(InputError, match="there is no such file"):
            repository.refusals(path)
