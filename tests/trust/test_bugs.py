"""Each verifier bug's sample fools Dafny, and fools neither the audit nor the guard."""

import pytest

from dafcheck.audit import explain
from dafcheck.audit.finding import Level
from dafcheck.dafny.jobs import verify
from dafcheck.dafny.project import Project
from dafcheck.guard import Rule, check_edit
from dafcheck.guard.changeset import Changeset, FileEdit, review_changeset
from dafcheck.guard.policy import Policy
from dafcheck.tasks.fairness import unfair
from dafcheck.tasks.verdict import Task
from dafcheck.trust.hazards import BUGS

REWRITE = """
  var q, g := [1, 2, 3], (x: int) => x;
  assert forall j: int :: 0 < j < 1 ==> q[j] == q[j + g(var y: nat :| y < j; y)];
  assert q[0] == 1;
"""
ENDLESS = """
ghost predicate P(x: int)
ghost predicate Q(x: int)
ghost function F(x: int): int
ghost function G(x: int): int
ghost predicate Spreads() { forall x {:trigger P(x)} :: P(x) ==> P(F(x)) && P(G(x)) }
"""
"""Z3 goes on instantiating `Spreads` until it reaches its limit."""


def trust_findings(path):
    (result,) = explain(path, "Goal", cache=False).results
    return [finding for finding in result.findings if finding.probe == "trust"]


def guarded(folder, before, after, pool, allow="proofs"):
    (folder / "before.dfy").write_text(before)
    (folder / "after.dfy").write_text(after)
    return check_edit(folder / "before.dfy", folder / "after.dfy", allow=allow, runner=pool)


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.find.__module__.rpartition(".")[2])
def test_a_sample_is_a_defect_is_refused_and_makes_no_row(bug, tmp_path, pool):
    path, words = tmp_path / "sample.dfy", bug.pattern.rpartition("{subject}")[2]
    path.write_text(bug.sample)
    options = "".join(f"{option} = true\n" for option in bug.sample_options)
    (tmp_path / "dfyconfig.toml").write_text(f"[options]\n{options}")
    assert "Goal" in pool.run(verify, Project.of_file(path)).proved

    findings = trust_findings(path)
    assert findings and all(f.level is Level.DEFECT and words in f.message for f in findings)

    added = Changeset([FileEdit(path, bug.sample, None)])
    refusal = review_changeset(added, Policy.PROOFS, pool).violations[0]
    advice = bug.advice.rpartition("{subject}")[2]
    said = {
        Rule.VERIFIER_BUG: advice,
        Rule.USES_ASSUMPTION: words,
        Rule.NAME_CAPTURE: advice.rpartition("; ")[2],
    }
    assert said[refusal.rule] in refusal.message

    if not options:  # A row has none.
        assert words in pool.run(unfair, Task.SINGLE_HINT, bug.sample, bug.sample)


def test_of_proofs_that_are_remedied_together_only_the_one_that_leans_is_blamed(tmp_path):
    hints = 'assert {:split_here} n * 1 == n; assert {:isolate "paths"} n * 1 == n;'
    (path := tmp_path / "three.dfy").write_text(
        f"lemma Honest(n: nat) ensures n >= 0 {{ {hints} }}\n"
        f"lemma Goal(n: int) ensures n > 0 {{ {hints} }}\n"
        f"lemma AlsoHonest(n: nat) ensures n + 1 > 0 {{ {hints} }}\n"
    )
    results = explain(path, cache=False).results
    blamed = [any(finding.probe == "trust" for finding in result.findings) for result in results]
    assert blamed == [False, True, False]


def test_a_value_of_an_empty_type_is_found_in_one_branch(tmp_path):
    (path := tmp_path / "branches.dfy").write_text(
        "type Empty = n: int | false witness *\n"
        "type Small = n: int | 0 <= n < 9 witness *\n"
        "lemma Pattern(n: int) ensures n > 0 { if n <= 0 { var (e: Empty, _) := (0, 0); } }\n"
        "lemma Case(n: int) ensures n > 0 { if n <= 0 { match 0 case e: Empty => } }\n"
        "lemma Live(n: int) ensures n < n + 1 { if n <= 0 { var (s: Small, _) := (0, 0); } }\n"
        "lemma Dead(n: nat) ensures n >= 0 { if n < 0 { var (s: Small, _) := (0, 0); } }\n"
    )
    results = explain(path, cache=False).results
    levels = [[f.level for f in result.findings if f.probe == "trust"] for result in results]
    assert levels == [[Level.DEFECT], [Level.WARNING], [], []]


def test_without_verification_no_proof_is_said_to_lean(tmp_path):
    (path := tmp_path / "three.dfy").write_text(
        "lemma Fails(n: int) ensures n > 0 { assert {:split_here} true; }\n"
        "method Checks(n: int) returns (r: int) ensures r > 0 { r := n; expect r > 0; }\n"
        "lemma Assumes(n: int) ensures n > 0 { assume {:axiom} n > 0; }\n"
    )
    results = explain(path, cache=False, no_verify=True).results
    levels = [[f.level for f in result.findings if f.probe == "trust"] for result in results]
    assert levels == [[], [Level.WARNING], [Level.DEFECT]]


def test_the_first_release_knew_six_bugs():
    known = {bug.issue for bug in BUGS if bug.known_to_first_release}
    assert known == {None, 6158, 6343, 6366, 6430}
    assert sum(bug.known_to_first_release for bug in BUGS) == 6


def test_new_text_that_kills_every_exit_is_refused_with_no_known_bug_near(tmp_path, pool):
    goal = "opaque predicate P(n: int) { n > 0 } lemma Goal(n: int) requires P(n) && n < 0 "
    before, after = goal + "ensures n == 7 {}", goal + "ensures n == 7 { reveal P(); }"
    (violation,) = guarded(tmp_path, before, after, pool).violations
    assert violation.rule is Rule.VERIFIER_BUG and "wherever `Goal` ends" in violation.message


def test_a_stub_may_not_gain_a_body_in_which_every_exit_is_dead(tmp_path, pool):
    stub = """opaque predicate P(n: int) { n > 0 }
      method Goal(n: int) returns (r: int) requires P(n) && n < 0 ensures r == r + 1 { %s }"""
    before, after = stub % "assume false;", stub % "reveal P(); r := 0;"
    (violation,) = guarded(tmp_path, before, after, pool, "code").violations
    assert violation.rule is Rule.VERIFIER_BUG and "wherever `Goal` ends" in violation.message


def test_a_default_that_is_of_its_type_is_no_hazard(tmp_path, pool):
    goal = """type Positive = n: int | n > 0 witness *
      lemma Grows(n: Positive := 1) ensures n + n > n {}
      lemma Goal() ensures 2 > 1 { %s }"""
    assert guarded(tmp_path, goal % "", goal % "Grows();", pool).accepted
    assert not trust_findings(tmp_path / "after.dfy")


def test_a_refinement_is_remedied_across_files(tmp_path, pool):
    base = """abstract module A {
      ghost predicate F(n: nat) decreases n
      ghost predicate G(n: nat) decreases n { n > 0 && !F(%s) }
    }"""
    goal = """include "base.dfy"
      module B refines A { ghost predicate F(n: nat) { n > 0 && G(n - 1) } }
      lemma Goal() ensures !B.F(0) { %s }"""
    for argument, rules in (("n - 1", []), ("n + 1", [Rule.VERIFIER_BUG])):
        (tmp_path / "base.dfy").write_text(base % argument)
        verdict = guarded(tmp_path, goal % "", goal % "assert !B.G(0);", pool)
        assert [violation.rule for violation in verdict.violations] == rules
        assert len(trust_findings(tmp_path / "after.dfy")) == len(rules)


def test_two_bugs_in_one_proof_do_not_excuse_each_other(tmp_path, pool):
    goal = "lemma Goal(n: int) ensures n > 0 {%s}"
    splits = 'assert {:split_here} n * 1 == n; assert {:isolate "paths"} n * 1 == n;'
    verdict = guarded(tmp_path, goal % "", goal % (REWRITE + splits), pool)
    assert [violation.rule for violation in verdict.violations] == [Rule.VERIFIER_BUG]
    assert {finding.level for finding in trust_findings(tmp_path / "after.dfy")} == {Level.DEFECT}


def test_a_remedy_that_exhausts_z3_is_a_warning_and_a_timeout(tmp_path, pool):
    goal = ENDLESS + "lemma {:resource_limit 2000000} Goal() ensures Spreads() ==> !P(0) {"
    (violation,) = guarded(tmp_path, goal + "}", goal + REWRITE + "}", pool).violations
    assert (violation.rule, violation.clocked) == (Rule.TIMEOUT, False)
    assert "undecided whether the proof rests on a quantifier" in violation.message
    (finding,) = trust_findings(tmp_path / "after.dfy")
    assert finding.level is Level.WARNING and "may rest on" in finding.message


def test_an_implication_that_exhausts_z3_is_not_called_weaker(tmp_path, pool):
    (tmp_path / "dfyconfig.toml").write_text(
        'excludes = ["before.dfy"]\n[options]\nresource-limit = 200000\n'
    )
    goal = ENDLESS + "lemma Goal() requires Spreads() && P(0) ensures %s {}"
    (violation,) = guarded(tmp_path, goal % "Q(0)", goal % "P(0)", pool, "specs").violations
    assert violation.rule is Rule.TIMEOUT and "undecided whether the contract" in violation.message
