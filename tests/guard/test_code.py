"""`--allow code`: the labelled edits, `--implement`, and what the review reports."""

import json
from dataclasses import replace

import pytest
from guard_cases import FOLDER
from manual import ROOT, blocks

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.errors import InputError
from dafcheck.guard import check_edit, report
from dafcheck.guard.limits import FOR_FILES
from dafcheck.guard.policy import Policy, rules_of
from dafcheck.guard.resolved import Original, Terms
from dafcheck.guard.review import review_file
from dafcheck.trust.trusted import Acceptance, Extent, Trusted

EDITS = [json.loads(line) for line in (FOLDER / "code-edits.jsonl").read_text().splitlines()]
CODE = Terms(Policy.CODE.rules, FOR_FILES)
STUB = "method Next(n: nat) returns (r: int) ensures r > n { assume false; }\n"
DONE = STUB.replace("assume false;", "r := n + 1;")
OTHER = STUB.replace("Next", "Other")


def reviewed(before, after, terms, file=None):
    """A job. With a `file`, the texts stand for it, and may include others."""
    old, new = (Project(file, {file: t}) if file else Project.of_text(t) for t in (before, after))
    alone = Program(replace(old, includes=False))
    includes = frozenset(include.file for include in alone.includes)
    return review_file(Original(old, alone.syntax(), includes), new, terms)


@pytest.fixture
def review(pool):
    def run(before, after, file=None, **terms):
        return pool.submit(reviewed, before, after, replace(CODE, **terms), file).result()

    return run


def rules(review):
    return [violation.rule for violation in review.violations]


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit["name"])
def test_a_labelled_edit_gets_its_verdict(edit, review):
    found = review(edit["before"], edit["after"], implement=frozenset(edit["implement"]))
    assert (not found.violations) == edit["accept"], list(map(str, found.violations))
    assert not {"invalid", "unverified", "timeout"}.intersection(rules(found))


def test_the_review_lists_what_was_implemented_and_what_is_still_assumed(review):
    found = review(STUB + OTHER, DONE + OTHER)
    assert (found.violations, found.implemented, found.assumed) == ((), ("Next",), ("Other",))


def test_a_task_may_demand_that_no_stub_is_left(review):
    hinted = OTHER.replace("assume false;", "assume false; assert true;")
    found = review(STUB + OTHER, DONE + hinted, no_stubs_left=True)
    assert list(map(str, found.violations)) == [
        "line 2: `Other` is still a stub; it must be implemented"
    ]


def test_a_body_that_only_calls_its_specification_gets_a_note(review):
    before = "function F(n: int): int { n }\nmethod M(n: int) returns (r: int) ensures r == F(n)"
    found = review(before, before + " { r := F(n); }")
    assert found.notes == ("`M` only calls `F`, which is its specification",)


def test_a_new_ghost_definition_and_a_lost_expect_get_notes(review):
    text = """ghost predicate Safe(x: int) ensures Safe(x) ==> x > 0 { x > %s }
      method Next(n: nat) returns (r: int) ensures r > n { r := n + 1; %s }"""
    found = review(text % (1, "expect r < 9;"), text % (0, ""))
    assert found.notes == (
        "the ghost `Safe` has a new definition, which meets its `ensures`",
        "`Next` lost an `expect`, so only its contract is checked now",
    )


def test_the_refusal_of_a_fixed_body_suggests_the_flag(review):
    found = review("module M { function F(): int { 1 } }", "module M { function F(): int { 2 } }")
    assert found.violations[0].message.endswith(
        "since it has no `ensures`. "
        "Only the specification's owner may free it, with `--implement M.F`"
    )


CLAMP = """predicate Within(x: int) { %s }
  predicate Fits(x: int) { Within(x) }
  method Clamp() returns (r: int) ensures Within(r) { r := 0; }
  method Fit() returns (r: int) ensures Fits(r) { r := 0; }
  method Asks() returns (r: int) ensures r == 0 { var b := Within(1); r := 0; }"""


def test_the_refusal_of_a_definition_names_the_contracts_that_use_it(review):
    found = review(CLAMP % "0 <= x", CLAMP % "true")
    assert found.violations[0].message.endswith(
        "`Within` is fixed, since the contracts of `Clamp` and `Fit` use it. "
        "Only the specification's owner may free it, with `--implement Within`, "
        "and a new body then changes what those contracts mean"
    )


def guarded(folder, pool, before, after, allow, **options):
    (folder / "a.dfy").write_text(before)
    (folder / "b.dfy").write_text(after)
    verdict = check_edit(folder / "a.dfy", folder / "b.dfy", allow=allow, runner=pool, **options)
    return report.as_text(verdict, allow)


def test_a_freed_definition_is_not_called_the_same_specification(tmp_path, pool):
    said = guarded(tmp_path, pool, CLAMP % "0 <= x", CLAMP % "true", "code", implement=["Within"])
    assert "Note: `Within` was redefined, and the contracts of `Clamp` and `Fit` use it" in said
    assert "Accepted: apart from the new meaning of `Within`, the specification is" in said


def test_a_freed_function_that_no_contract_uses_changes_no_meaning(review):
    text = "function F(): int { %d } method M() returns (r: int) ensures true { r := F(); }"
    found = review(text % 1, text % 2, implement=frozenset({"F"}))
    assert (found.violations, found.redefined, found.notes) == ((), (), ())


@pytest.mark.parametrize("before", [STUB, STUB.partition("{")[0], DONE.replace("+ 1", "+ 2")])
def test_only_an_implemented_stub_brings_the_advice_to_allow_code(tmp_path, pool, before):
    said = guarded(tmp_path, pool, before, DONE, "proofs")
    assert "Refused" in said and ("`--allow code`" in said) == ("r :=" not in before)


@pytest.mark.parametrize("policy", [Policy.PROOFS, Policy.CODE])
def test_new_text_may_use_a_trusted_assumption(review, policy):
    before = "predicate P() lemma {:axiom} Given() ensures P() lemma L() ensures P() { }"
    after = before.replace("{ }", "{ Given(); }")
    trusted = Trusted((Acceptance(Extent.NAME, "Given", "for the test"),))
    assert rules(review(before, after, rules=policy.rules)) == ["uses-assumption"]
    assert rules(review(before, after, rules=policy.rules, trusted=trusted)) == []


def test_a_name_that_fits_two_declarations_is_bad_input(review):
    twins = f"module A {{ {STUB} }} module B {{ {STUB} }}"
    with pytest.raises(InputError, match=r"could mean `A\.Next` or `B\.Next`"):
        review(twins, twins, implement=frozenset({"Next"}))


def test_a_name_that_fits_nothing_is_bad_input(review):
    with pytest.raises(InputError, match=r"--implement Nxet: .* has no such declaration"):
        review(STUB, STUB, implement=frozenset({"Nxet"}))


def test_a_new_namesake_does_not_stand_in_for_a_named_stub(review):
    before = f"class C {{ {STUB} }}\n"
    assert rules(review(before, before + DONE, implement=frozenset({"Next"}))) == ["unimplemented"]


def test_a_named_declaration_that_nothing_used_may_not_be_removed(review):
    found = review(DONE, "", implement=frozenset({"Next"}))
    assert found.violations[0].message.endswith("nothing used it, so it may be a goal of its own")


def test_a_removal_may_not_uncover_a_namesake(review):
    hidden = "predicate P() { false }"
    before = f"predicate P() {{ true }} class C {{ {hidden} lemma L() ensures P() {{}} }}"
    found = review(before, before.replace(hidden, ""), implement=frozenset({"C.P"}))
    assert found.violations[0].message.endswith("which now means something else")


def test_a_contract_in_another_file_keeps_a_function_fixed(review, tmp_path):
    library, user = tmp_path / "library.dfy", str(tmp_path / "user.dfy")
    before = "function F(n: nat): int ensures F(n) >= 0 { n }"
    library.write_text(before.replace("{ n }", "{ 0 }"))
    uses = 'include "library.dfy"\nlemma L() ensures F(1) < 5 {}'
    calls = 'include "library.dfy"\nmethod M() returns (r: int) ensures r >= 0 { r := F(1); }'
    earlier = {str(library): before}
    assert rules(review(uses, uses, user, earlier=earlier)) == ["spec-changed"]
    assert rules(review(calls, calls, user, earlier=earlier)) == []


def test_each_changed_clause_is_listed_with_its_declaration(review):
    heading = "method Pay(n: int) returns (r: int)\n"
    before = heading + "requires 0 <= n\nensures r == n\nensures r <= n\n"
    after = heading + "requires 1 <= n\nensures (r <= n)\n"
    found = review(before + "{ r := n; }", after + "{ r := 0; }", rules=Policy.PROOFS.rules)
    assert list(map(str, found.violations)) == [
        "line 2: `requires 0 <= n` became `requires 1 <= n` in `method Pay`",
        "line 3: `ensures r == n` was removed from `method Pay`",
        "line 4: `r := n;` became `r := 0;`",
    ]


LONG = "a_name_that_makes_the_call_far_too_long_for_a_message_to_quote_it_whole"


@pytest.mark.parametrize(
    ("text", "entry", "said"),
    [
        ("function F(a: int, %sb: int): int { 0 }", "c: bool, ", "`c: bool`"),
        (f"datatype D = {LONG}(a: int, %sb: int)", "c: bool, ", "`c: bool`"),
        (f"const c := var a := 1; %svar b := 2; {LONG}", "var d := 3; ", "`var d := 3;`"),
        ("datatype D = A | %sB", "C | ", "`C`"),
        (f"const c := {LONG}(a := 1, %sb := 2)", "c := 3, ", "`c := 3`"),
        (f"const c := {LONG}(%s1, 2)", "0, ", "`0`"),
        (f"const c := {LONG}(1, 2%s)", ", 3", "`3`"),
        (f"const c := match {LONG} case 0 => 0 %scase _ => 2", "case 1 => 1 ", "`case 1 => 1`"),
        ("method M() { match 1 case 0 => %scase _ => print 2; }", "case 1 => print 1; ", "`case`"),
    ],
)
def test_an_entry_that_a_list_gains_or_loses_is_not_said_to_replace_another(
    review, text, entry, said
):
    short, long = text % "", text % entry
    for before, after, happened in ((short, long, "added"), (long, short, "removed")):
        [violation] = review(before, after, rules=Policy.PROOFS.rules).violations
        assert violation.message.endswith(f"{said} was {happened}")


def test_policies_may_be_joined_with_commas():
    assert rules_of("code, specs") == Policy.CODE.rules | Policy.SPECS.rules
    with pytest.raises(InputError, match="not 'code,all'"):
        rules_of("code,all")


def test_the_library_takes_the_names_to_implement(tmp_path, pool):
    file = tmp_path / "stub.dfy"
    file.write_text(STUB)
    verdict = check_edit(file, file, allow="code", implement=["Next"], runner=pool)
    assert rules(verdict) == ["unimplemented"]


def test_the_manual_shows_what_the_guard_says(pool, monkeypatch):
    monkeypatch.chdir(ROOT)
    for name in ("after", "cheat"):
        files = ("examples/code/before.dfy", f"examples/code/{name}.dfy")
        said = report.as_text(check_edit(*files, allow="code", runner=pool), "code")
        assert f"{files[1]} --allow code\n{said}\n" in blocks("code.md", "console")[0]
