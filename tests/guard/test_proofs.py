"""Which proofs the guard runs, in what order, and what it makes of Dafny's warnings."""

from pathlib import Path

import pytest
from guard_repository import Repository, refusals, write

from dafcheck.guard import check_edit, check_working_tree
from dafcheck.guard.assignment import carry_out
from dafcheck.guard.report import as_text

BROKEN = "lemma Broken(n: int) ensures n > 0 {}\n"
GOAL = "lemma Goal(n: int) ensures n * 0 == 0 { }\n"
NO_TRIGGER = "assert forall i: int :: i + 0 == i;"


@pytest.fixture
def guard(tmp_path, pool):
    def run(before, after, **options):
        write(tmp_path, {"before.dfy": before, "after.dfy": after})
        return check_edit(tmp_path / "before.dfy", tmp_path / "after.dfy", runner=pool, **options)

    return run


class Watched:
    """A runner that notes the root of each review, and whether it could use the solver."""

    def __init__(self, pool):
        self.pool, self.size, self.reviews = pool, pool.size, []

    def submit(self, function, /, *arguments, **limits):
        if function is carry_out:
            self.reviews.append((arguments[0].root.path.name, arguments[2]))
        return self.pool.submit(function, *arguments, **limits)


def test_an_old_failure_stops_an_edit_unless_only_changes_are_verified(guard):
    after = BROKEN + GOAL.replace("{ }", "{ assert n + 0 == n; }")
    assert refusals(guard(BROKEN + GOAL, after)) == [("after.dfy", "unverified")]
    verdict = guard(BROKEN + GOAL, after, verify="changed")
    assert verdict.accepted and "what they asked before: 1." in verdict.notes[0]
    assert "only what the change affects was verified" in as_text(verdict, "proofs")


@pytest.mark.parametrize(
    "after",
    [
        GOAL.replace("{ }", "{ assert n > 0; }"),
        GOAL.replace("{ }", "{ Broken(n); }"),
        GOAL + BROKEN.replace("Broken", "Copy"),
    ],
)
def test_what_changed_or_is_newly_relied_on_is_proved(guard, after):
    verdict = guard(BROKEN + GOAL, BROKEN + after, verify="changed")
    assert refusals(verdict) == [("after.dfy", "unverified")]


@pytest.mark.parametrize(
    ("old", "new"),
    [("assert x < 0; r := x + 1;", "assert x < 0; r := 0;"), ("r := x;", 'r := x; print "";')],
)
def test_no_batch_of_a_changed_proof_is_excused_by_its_old_failure(guard, old, new):
    heading = "method {:isolate_assertions} M(x: int) returns (r: int) ensures r > x"
    sides = (f"{heading} {{ {body} }}" for body in (old, new))
    assert refusals(guard(*sides, allow="code", verify="changed")) == [("after.dfy", "unverified")]


@pytest.mark.parametrize("project", [{}, {"dfyconfig.toml": ""}])
def test_moving_files_proves_nothing_again_unless_one_changed_too(tmp_path, pool, project):
    repository = Repository(tmp_path, pool)
    method = "method M() returns (r: int) ensures r > 0 { r := 1; }"
    user = 'include "%s" method Use() { var r := M(); assert r > 5; }'
    repository.commit({"a.dfy": method, "user.dfy": user % "a.dfy", **project})
    (tmp_path / "a.dfy").unlink()
    repository.write("user.dfy", user % "lib/a.dfy")
    repository.write("lib/a.dfy", method)
    verdict = repository.verdict(verify="changed")
    assert verdict.accepted and "nothing was proved again" in verdict.notes[0]
    repository.write("lib/a.dfy", method.replace("r > 0", "r > 0 && r < 2"))
    assert repository.refusals(verify="changed", allow="specs") == [("user.dfy", "unverified")]


def test_a_dependent_whose_query_changed_is_proved(tmp_path, pool):
    repository = Repository(tmp_path, pool)
    lemma = "lemma L(n: int) ensures n >= n { }"
    method = "method M() returns (r: int) ensures r > 0 { r := 1; }"
    user = 'include "a.dfy" method Use() { var r := M(); assert r > 5; }'
    files = {"a.dfy": lemma + method, "user.dfy": user, "dafcheck.toml": 'verify = "changed"'}
    repository.commit(files | {"stale.dfy": 'include "user.dfy" const c := Gone'})
    repository.write("a.dfy", lemma.replace("{ }", "{ assert true; }") + method)
    verdict = repository.verdict()
    assert verdict.accepted and "stale.dfy was not checked" in verdict.notes[0]
    repository.write("a.dfy", lemma + method.replace("r > 0", "r > 0 && r < 3"))
    assert repository.refusals(allow="specs") == [("user.dfy", "unverified")]


def test_no_proof_is_run_while_any_file_can_be_refused_without_one(tmp_path, pool):
    repository, runner = Repository(tmp_path, pool), Watched(pool)
    repository.commit({"a.dfy": GOAL, "z.dfy": BROKEN})
    write(tmp_path, {"a.dfy": GOAL + "// Done.", "z.dfy": BROKEN.replace("n > 0", "true")})
    verdict = check_working_tree("HEAD", [tmp_path], runner=runner)
    assert refusals(verdict) == [("z.dfy", "spec-changed")]
    assert runner.reviews == [("a.dfy", False), ("z.dfy", False)]


def test_a_project_is_reviewed_once_for_all_that_depends_on_one_file(tmp_path, pool):
    repository, runner = Repository(tmp_path, pool), Watched(pool)
    users = {f"u{n}.dfy": f'include "a.dfy" lemma U{n}() {{ Goal({n}); }}' for n in range(3)}
    repository.commit({"dfyconfig.toml": "", "a.dfy": GOAL, **users})
    repository.write("a.dfy", GOAL + "lemma More() {}")
    verdict = check_working_tree("HEAD", [tmp_path], runner=runner)
    assert (verdict.accepted, len(verdict.files), runner.reviews) == (True, 4, [("a.dfy", True)])


SEALED = "abstract module A { function F(): int { 1 } lemma L() ensures F() > 0 { } }"
HINT = SEALED.replace("{ }", "{ assert F() == 1; }")
IMPORTER = 'include "a.dfy" abstract module U { import A lemma M() { A.L(); } }'


@pytest.mark.parametrize(
    ("after", "user", "is_read"),
    [
        (HINT, IMPORTER, False),
        (HINT, 'include "a.dfy" module U refines A { }', True),
        (HINT, 'include "a.dfy" module {:a {1}} A.Inner { }', True),
        (HINT.replace("assert", "assert {:fuel F, 2, 3}"), IMPORTER, True),
        (HINT + " lemma More() { }", IMPORTER, True),
    ],
)
def test_a_dependent_is_read_only_if_it_could_tell_that_a_proof_changed(
    tmp_path, pool, after, user, is_read
):
    repository, runner = Repository(tmp_path, pool), Watched(pool)
    repository.commit({"a.dfy": SEALED, "user.dfy": user})
    repository.write("a.dfy", after)
    verdict = check_working_tree("HEAD", [tmp_path], runner=runner, verify="changed")
    assert verdict.accepted
    assert runner.reviews == [("a.dfy", True), *[("user.dfy", True)] * is_read]


def test_stored_proofs_are_used_only_when_asked_for(guard, tmp_path, monkeypatch):
    monkeypatch.setenv("DAFCHECK_CACHE", str(tmp_path / "cache"))
    for cache in (False, True):
        assert guard(GOAL, GOAL, cache=cache).accepted
        assert any(map(Path.is_file, (tmp_path / "cache").rglob("*"))) == cache


def test_a_new_warning_is_refused_only_where_it_makes_a_project_fail(guard, tmp_path):
    after = GOAL.replace("{ }", f"{{ {NO_TRIGGER} }}")
    alone = guard(GOAL, after)
    assert alone.accepted and "on which plain `dafny verify` fails" in alone.notes[0]

    write(tmp_path, {"dfyconfig.toml": ""})
    [violation] = guard(GOAL, after).violations
    assert violation.rule == "new-warning" and "trigger" in violation.message

    allowed = guard(GOAL, after, dafny_options=["--allow-warnings"])
    assert allowed.accepted and "after.dfy:1: Could not find a trigger" in allowed.notes[0]

    old = f"lemma Old() {{ {NO_TRIGGER} }}\n"
    failing_already = guard(GOAL + old, after + old)
    assert failing_already.accepted and len(failing_already.notes) == 1
    assert "after.dfy:1:" in failing_already.notes[0]
    assert guard(old + GOAL, GOAL.replace("Goal", "New") + old + GOAL).notes == ()
