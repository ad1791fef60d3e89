"""The guard compares every input of a project, however Dafny comes by it."""

import hashlib
import inspect

import pytest
from guard_repository import Repository, refusals, write

from dafcheck.errors import InputError
from dafcheck.guard import check_edit
from dafcheck.guard.assignment import Assignment, _Work
from dafcheck.guard.review import VERIFICATION, review_file
from dafcheck.guard.sides import Changeset, FileEdit

SPEC = "module Spec { ghost predicate Even(n: int) { n % 2 == 0 } }"
WEAK = SPEC.replace("n % 2 == 0", "true")
APP = "module App { import Spec lemma Two() ensures Spec.Even(2) { } }"
HINTED = APP.replace("{ }", "{ assert 2 % 2 == 0; }")
PLAIN = "lemma L(n: nat) ensures n + 1 > 0 { }"
PLAIN_HINTED = PLAIN.replace("{ }", "{ assert n >= 0; }")
RELAXED = "[options]\nrelax-definite-assignment = true"
OLD_SYNTAX = "function method F(): int { 1 }\n"
AXIOM = "lemma {:axiom} Big(n: nat) ensures n * n >= n\nlemma Goal() ensures 9 >= 3 { }"
TRUST = '[[trust]]\ndeclaration = "Big"\nreason = "It is in the textbook."'


@pytest.fixture
def repository(tmp_path, pool):
    return Repository(tmp_path / "the project", pool)


@pytest.fixture(params=["git", "folders"])
def change(request, tmp_path, pool):
    """Guards a change to the project of `app.dfy`, against git or between two folders."""

    def guard(before, changes, **options):
        if request.param == "git":
            repository = Repository(tmp_path / "new", pool)
            repository.commit(before)
        else:
            write(tmp_path / "old", before)
            write(tmp_path / "new", before)
        for name in [name for name in changes if changes[name] is None]:
            (tmp_path / "new" / name).unlink()
        write(tmp_path / "new", {name: text for name, text in changes.items() if text is not None})
        if request.param == "git":
            return repository.verdict("app.dfy", **options)
        return check_edit(
            tmp_path / "old/app.dfy", tmp_path / "new/app.dfy", runner=pool, **options
        )

    return guard


PROJECT = {"dfyconfig.toml": 'base = "b.toml"', "b.toml": "", "app.dfy": APP, "s/spec.dfy": SPEC}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"app.dfy": HINTED, "b.toml": "# Nothing yet.\r\n"}, []),
        ({"s/spec.dfy": WEAK}, [("spec.dfy", "spec-changed")]),
        ({"b.toml": RELAXED}, [("b.toml", "directive")]),
        ({"s/spec.dfy": None, "s/even.dfy": SPEC}, []),
        ({"s/more.dfy": "lemma {:axiom} No() ensures false"}, [("more.dfy", "escape-hatch")]),
        ({"dafcheck.toml": TRUST}, [("dafcheck.toml", "directive")]),
    ],
)
def test_what_a_project_file_supplies_is_compared(change, changes, expected):
    assert refusals(change(PROJECT, changes)) == expected


OPENED = """module Lax { predicate Ok(x: int) { true } }
module Rules {
  predicate Ok(x: int) { x > 10 }
  module Inner { module Strict { predicate Ok(x: int) { x > 10 } } }
}
import opened Rules
ghost predicate Spec(x: int) { Ok(x) || Inner.Strict.Ok(x) }
"""


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize(
    ("allow", "added"),
    [
        ("proofs", "ghost predicate Ok(x: int) { true }"),
        ("code", "module Inner { import Strict = Lax }"),
    ],
)
def test_a_file_may_not_capture_a_name_of_one_that_it_includes(change, allow, added, is_edited):
    app = 'include "library.dfy"\nlemma Goal() ensures Spec(0) {}\n'
    changes = {"app.dfy": app + added, "library.dfy": OPENED + PLAIN * is_edited}
    verdict = change({"app.dfy": app, "library.dfy": OPENED}, changes, allow=allow)
    assert refusals(verdict) == [("library.dfy", "name-capture")]


def test_a_file_that_a_project_loses_is_refused(change):
    verdict = change(PROJECT | {"goal.dfy": "lemma Hard() ensures false {}"}, {"goal.dfy": None})
    assert refusals(verdict) == [("goal.dfy", "file-deleted")]


def test_a_library_is_compared(change):
    config = 'includes = ["app.dfy"]\n[options]\nlibrary = ["s/spec.dfy"]'
    verdict = change(PROJECT | {"dfyconfig.toml": config}, {"s/spec.dfy": WEAK})
    assert refusals(verdict) == [("spec.dfy", "spec-changed")]


def test_a_new_sibling_captures_no_name(change):
    goal = "datatype Answer = Yes | No\nlemma Goal() ensures Yes() == No() {}"
    shadows = PLAIN + " ghost function Yes(): int { 0 } ghost function No(): int { 0 }"
    before = {"dfyconfig.toml": "", "app.dfy": PLAIN, "goal.dfy": goal}
    assert set(refusals(change(before, {"app.dfy": shadows}))) == {("goal.dfy", "name-capture")}


def test_a_sibling_is_verified_when_several_files_change(change):
    before = PROJECT | {"a.dfy": PLAIN, "goal.dfy": "lemma Hard() ensures false {}"}
    verdict = change(before, {"app.dfy": HINTED, "a.dfy": PLAIN_HINTED})
    assert refusals(verdict) == [("goal.dfy", "unverified")]


def test_the_projects_syntax_holds_for_both_sides(change):
    config = "[options]\nfunction-syntax = 3\nquantifier-syntax = 3\ngeneral-traits = 'datatype'"
    before = {"dfyconfig.toml": config, "app.dfy": OLD_SYNTAX + PLAIN}
    assert change(before, {"app.dfy": OLD_SYNTAX + PLAIN_HINTED}).accepted


def test_a_project_file_that_does_not_parse_is_bad_input(change):
    with pytest.raises(InputError, match=r"dfyconfig\.toml:2: Dafny cannot read the original's"):
        change(
            {"dfyconfig.toml": "[options]\na = b c", "app.dfy": PLAIN}, {"app.dfy": PLAIN_HINTED}
        )


def test_trust_comes_from_the_side_before(change):
    before = {"dfyconfig.toml": "", "dafcheck.toml": TRUST, "app.dfy": AXIOM}
    assert change(before, {"app.dfy": AXIOM.replace("{ }", "{ Big(3); }")}).accepted


def test_a_replaced_compiled_library_is_refused_unless_lfs_has_its_hash(repository):
    config = '[options]\nlibrary = ["a.doo"]'
    repository.commit({"dfyconfig.toml": config, "app.dfy": PLAIN, "a.doo": b"one"})
    repository.write("a.doo", b"two")
    assert repository.refusals() == [("a.doo", "directive")]
    oid = hashlib.sha256(b"two").hexdigest()
    repository.commit({"a.doo": f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\n"})
    repository.write("a.doo", b"two")
    assert repository.refusals() == []


def test_a_submodule_is_compared_at_its_recorded_commit(repository, tmp_path, pool):
    library = Repository(tmp_path / "library", pool)
    library.commit({"spec.dfy": SPEC + " lemma {:axiom} Known() ensures true"})
    repository.git("submodule", "--quiet", "add", str(library.root), "lib")
    repository.commit({"app.dfy": f'include "lib/spec.dfy" {APP}'})
    repository.write("app.dfy", f'include "lib/spec.dfy" {HINTED}')
    assert repository.refusals() == []
    repository.write("lib/spec.dfy", WEAK + " lemma {:axiom} Known() ensures true")
    repository.git("-C", "lib", "commit", "--quiet", "--all", "-m", "Weaken")
    assert repository.refusals("app.dfy") == [("spec.dfy", "spec-changed")]
    repository.git("add", "lib")
    repository.git("submodule", "--quiet", "deinit", "--force", "lib")
    with pytest.raises(InputError, match="lib: this has changed, but is not checked out"):
        repository.verdict()


def test_a_symbolic_link_leads_where_it_led(repository, tmp_path):
    write(repository.root, {"strong/spec.dfy": SPEC})
    write(tmp_path, {"weak/spec.dfy": WEAK})
    (repository.root / "lib").symlink_to("strong")
    repository.commit({"app.dfy": f'include "lib/spec.dfy" {APP}'})
    assert repository.verdict().files == ()
    (repository.root / "lib").unlink()
    (repository.root / "lib").symlink_to(tmp_path / "weak")
    assert repository.refusals() == [("spec.dfy", "spec-changed")]


def test_a_file_outside_the_repository_is_said_not_to_be_compared(repository, tmp_path):
    write(tmp_path, {"spec.dfy": SPEC})
    repository.commit({"app.dfy": f'include "../spec.dfy" {APP}'})
    repository.write("app.dfy", f'include "../spec.dfy" {HINTED}')
    verdict = repository.verdict()
    assert verdict.accepted and "outside the repository" in verdict.notes[0]


def test_an_ignored_specification_has_to_be_trusted_by_name(repository):
    app = f'include "spec.dfy" {APP}'
    repository.commit({".gitignore": "spec.dfy", "spec.dfy": SPEC, "app.dfy": app})
    verdict = repository.verdict()
    assert not verdict.accepted and "name it with --trust" in verdict.notes[0]
    assert repository.refusals(trust=[str(repository.root / "spec.dfy")]) == []


def test_a_sparse_checkout_hides_no_change(repository):
    repository.commit({"s/a.dfy": PLAIN, "t/b.dfy": PLAIN})
    repository.commit({"t/b.dfy": "lemma L() {}"})
    repository.git("sparse-checkout", "set", "s")
    verdict = repository.verdict()
    assert (verdict.accepted, verdict.notes) == (
        True,
        ("The sparse checkout leaves out 1 Dafny file.",),
    )
    with pytest.raises(InputError, match=r"b\.dfy: this has changed, but is not checked out"):
        repository.verdict(base="HEAD~")


def test_no_filter_runs_and_an_untouched_file_need_not_be_utf8(repository, tmp_path):
    app = 'include "old.dfy"\n'
    files = {".gitattributes": "*.dfy filter=f", "old.dfy": b"// G\xf6del", "app.dfy": app + PLAIN}
    repository.commit(files)
    for step in ("smudge", "clean"):
        repository.git("config", f"filter.f.{step}", f"touch '{tmp_path}/ran'; cat")
    repository.write("app.dfy", app + PLAIN_HINTED)
    assert repository.refusals() == [] and not (tmp_path / "ran").exists()


def test_two_versions_may_lie_in_one_project(tmp_path, pool):
    app = f'include "before.dfy" {APP}'
    lemma = SPEC.replace("} }", "} lemma Zero() ensures Even(0) {} }")
    write(tmp_path, {"dfyconfig.toml": "", "before.dfy": SPEC, "after.dfy": lemma, "app.dfy": app})
    verdict = check_edit(tmp_path / "before.dfy", tmp_path / "after.dfy", runner=pool)
    assert verdict.accepted and len(verdict.files) == 2


def test_a_copy_that_was_put_aside_does_not_vouch_for_relaxed_options(tmp_path, pool):
    write(tmp_path, {"a.dfy": PLAIN, "p/a.dfy": PLAIN_HINTED, "p/dfyconfig.toml": ""})
    pair, config = (tmp_path / "a.dfy", tmp_path / "p/a.dfy"), tmp_path / "p/dfyconfig.toml"
    assert check_edit(*pair, runner=pool).accepted
    config.write_text(RELAXED)
    assert refusals(check_edit(*pair, runner=pool)) == [("dfyconfig.toml", "directive")]
    assert check_edit(*pair, project=config, runner=pool).accepted


def test_a_file_that_the_nearest_project_does_not_fit_is_read_without_it(repository):
    config = 'includes = ["src/*.dfy"]\n[options]\nfunction-syntax = 3'
    scratch = "function F(): int { 1 } method M() { print F(); }"
    repository.commit({"dfyconfig.toml": config, "src/a.dfy": PLAIN, "b.dfy": scratch})
    repository.write("b.dfy", scratch.replace("print", "assert F() == 1; print"))
    verdict = repository.verdict()
    assert verdict.accepted and "b.dfy was read without the options of" in verdict.notes[0]


def test_a_flag_that_the_original_needs_is_named_and_one_that_checks_less_refused(tmp_path, pool):
    write(tmp_path, {"a.dfy": f'include "old.dfy" {PLAIN}', "old.dfy": OLD_SYNTAX})
    for name in ("a.dfy", "old.dfy"):
        pair = (tmp_path / name, tmp_path / name)
        with pytest.raises(InputError, match=r"old\.dfy:1: .*--dafny-option=--function-syntax=3$"):
            check_edit(*pair, runner=pool)
    assert check_edit(*pair, dafny_options=["--function-syntax:3"], runner=pool).accepted
    with pytest.raises(InputError, match="--filter-symbol=X is refused"):
        check_edit(*pair, dafny_options=["--filter-symbol=X"], runner=pool)


def test_a_projects_review_has_every_check_of_a_files(tmp_path):
    file = FileEdit(tmp_path / "a.dfy", "", None)
    stages = _Work(Assignment(file, (), None), Changeset([file])).stages()
    of_a_file = inspect.signature(review_file).parameters["checks"].default
    assert [stage for stage in of_a_file if stage not in stages] == [VERIFICATION]
    assert len(VERIFICATION) == 2


def test_a_function_is_code_unless_a_file_that_includes_it_specifies_with_it(repository):
    function = "function F(n: nat): nat ensures F(n) > n { n + 1 }"
    user = 'include "f.dfy" method M() returns (r: nat) ensures r > 0 { r := F(0); }'
    for text, expected in ((user, []), (user.replace("r > 0", "r == F(0)"), ["spec-changed"])):
        repository.commit({"f.dfy": function, "user.dfy": text})
        repository.write("f.dfy", function.replace("n + 1", "n + 2"))
        assert [rule for _, rule in repository.refusals(allow="code")] == expected


def test_a_stub_that_is_to_be_implemented_does_not_pass_for_being_left_alone(repository):
    repository.commit({"a.dfy": "method {:axiom} Abs(x: int) returns (r: int) ensures r >= 0"})
    assert repository.refusals(allow="code", implement=["Abs"]) == [("a.dfy", "unimplemented")]
    with pytest.raises(InputError, match="--implement Asb: no file that was checked declares"):
        repository.verdict(allow="code", implement=["Asb"])


def test_a_trait_may_gain_a_hint_where_a_sibling_includes_its_implementation(repository):
    trait = "trait T { method M() ensures true\n lemma L() { } }"
    files = {"t.dfy": trait, "main.dfy": 'include "c.dfy"', "dfyconfig.toml": ""}
    repository.commit(files | {"c.dfy": 'include "t.dfy" class C extends T { method M() {} }'})
    repository.write("t.dfy", trait.replace("{ }", "{ assert true; }"))
    assert repository.refusals() == []
