"""Building `implementation` and `lemma-proof`, the marks on rows, and families."""

import json
from pathlib import Path

import pytest
from built_rows import build, lines, reasons

from dafcheck.tasks import score
from dafcheck.tasks.building.corpus import prepare
from dafcheck.tasks.building.drafts import draft
from dafcheck.tasks.building.families import joined
from dafcheck.tasks.building.marks import marks_of
from dafcheck.tasks.problem import Problem
from dafcheck.tasks.verdict import Mark, Task

MISJUDGED = lines(Path(__file__).parent / "misjudged.jsonl")
SUM = "function Sum(n: nat): nat { if n == 0 then 0 else n + Sum(n - 1) }\n"
TWICE = """\
lemma {:induction false} Closed(n: nat) ensures 2 * Sum(n) == n * (n + 1)
{ if n > 0 { Closed(n - 1); } }
function Next(n: nat): nat { n + 1 }
method Twice(n: nat) returns (r: nat) ensures r == 2 * Sum(n) { Closed(n); r := n * Next(n); }
method Test() { var r := Twice(1); assert r == 2; }
"""
MAX = "method Max(x: int, y: int) returns (r: int) @ { r := if x < y then y else x; }\n"


def test_a_stub_loses_its_body_and_the_helpers_that_only_it_used(pool):
    made = pool.run(draft, Task.IMPLEMENTATION, SUM + TWICE, 0)
    given = made.modified_input
    assert "Closed" not in given and "Next" not in given and "assume {:axiom} false;" in given
    assert SUM in given and "assert r == 2;" in given
    assert (made.meta["stubs"], made.meta["weak_spec"]) == (["Twice"], False)
    row = {"task": "implementation", "modified_input": given}
    assert not score(row, given).passed
    assert score(row, given.replace("assume {:axiom} false;", "r := 2 * Sum(n);")).passed


@pytest.mark.parametrize(
    ("program", "stubs"),
    [
        ("function Up(n: int): (r: int) ensures r > n { n + 1 }", ["Up"]),
        ("class C { var v: int constructor() ensures v == 3 { v := 3; } }", ["C.constructor"]),
        (
            MAX.replace("@", "ensures r >= x") + "method M() ensures false { expect false; }",
            ["Max"],
        ),
        (MAX.replace("@", ""), None),
    ],
)
def test_only_proved_code_with_a_contract_becomes_a_stub(pool, program, stubs):
    made = pool.run(draft, Task.IMPLEMENTATION, program, 0)
    assert getattr(made, "meta", {}).get("stubs") == stubs, made


def test_a_lemma_is_taken_only_if_it_fails_without_its_proof(pool):
    easy = "lemma Easy(n: nat) ensures n >= 0 { assert n + 1 > 0; }\n"
    assert pool.run(draft, Task.LEMMA_PROOF, easy, 0).cause == "Dafny proves its lemmas unaided"
    made = pool.run(draft, Task.LEMMA_PROOF, easy + SUM + TWICE, 0)
    assert made.meta["lemma"] == "Closed" and "n * (n + 1)\n{}" in made.modified_input


def test_included_files_become_the_library_of_the_two_tasks(pool, tmp_path):
    files = {"lib/sum": SUM, "lib/all": 'include "sum.dfy"', "lost": 'include "../other.dfy"'}
    files["src/twice"] = 'include "../lib/all.dfy"\n' + TWICE
    for name, text in files.items():
        (path := tmp_path / f"programs/{name}.dfy").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    flags = ("--task=implementation", "--task=lemma-proof", "--task=spec-generation")
    folder = build(pool, tmp_path / "programs", tmp_path / "rows", *flags)
    rows = lines(folder / "implementation.jsonl") + lines(folder / "lemma-proof.jsonl")
    assert [row["id"] for row in rows] == ["src/twice__im", "src/twice__lp"]
    for row in rows:
        assert SUM in row["library"] and score(row, row["output"]).passed
        assert not score(row, row["modified_input"]).passed
    assert reasons(folder)["src/twice.dfy"] == "includes another file"
    assert reasons(folder)["lost.dfy"].startswith("includes a file that is not in the folder")


@pytest.mark.parametrize(
    "case", [case for case in MISJUDGED if "fence" not in case["name"]], ids=lambda c: c["name"]
)
def test_the_rows_that_are_labelled_unfair_are_marked(pool, case):
    marks = pool.run(marks_of, Problem(Task(case["task"]), case["modified_input"], case["output"]))
    is_unfair = case["expect"] == "unfair-row" or case["name"] == "u-stub-empty-input"
    assert bool(marks[Mark.UNFAIR]) == is_unfair


def test_a_broken_assert_that_the_proof_needs_is_fair(pool):
    output = (
        "method Test(s: seq<int>) requires |s| > 0 { assert s[0] in s; ghost var x :| x in s; }"
    )
    given = output.replace("s[0]", "s[1]")
    assert not pool.run(marks_of, Problem(Task.PROOF_REPAIR, given, output))[Mark.UNFAIR]


@pytest.mark.parametrize("task", [Task.IMPLEMENTATION, Task.SPEC_GENERATION])
def test_a_contract_that_a_lazy_body_meets_is_marked_weak(pool, task):
    weak = pool.run(draft, task, MAX.replace("@", "ensures r >= x"), 0).meta
    assert weak["weak_spec"] and "`r = x`" in weak["why"]["weak_spec"]
    whole = MAX.replace("@", "ensures r >= x && r >= y && r in {x, y}")
    assert not pool.run(draft, task, whole, 0).meta["weak_spec"]


@pytest.mark.parametrize(("ensures", "is_weak"), [("r == x", False), ("r == Todo(x)", True)])
def test_a_forced_result_is_weak_only_if_it_ignores_the_inputs(pool, ensures, is_weak):
    method = f"method M(x: int) returns (r: int) ensures {ensures} {{ r := {ensures[5:]}; }}"
    made = pool.run(draft, Task.IMPLEMENTATION, "function Todo(x: int): int { 0 }" + method, 0)
    assert made.meta["weak_spec"] == is_weak


def test_clean_leaves_out_marked_rows_and_says_so(pool, tmp_path):
    (tmp_path / "weak.dfy").write_text(MAX.replace("@", "ensures r >= x"))
    (tmp_path / "sound.dfy").write_text(MAX.replace("@", "ensures r >= x && r >= y"))
    folder = build(pool, tmp_path, tmp_path / "rows", "--task=implementation", "--clean")
    [row] = lines(folder / "implementation.jsonl")
    assert row["orig_id"] == "sound" and not json.loads(row["meta"])["weak_spec"]
    assert reasons(folder) == {"weak.dfy": "marked weak_spec"}


def test_a_family_sees_through_every_kind_of_name_and_the_order(pool):
    parts = [
        "module {0} {{ datatype {1}<{2}> = {3}({4}: {2}) | {5} }}",
        "import {6} = {0}",
        "class {7} {{ var {8}: int method {9}({10}: {6}.{1}<int>) modifies this {{ "
        "label {11}: while true {{ break {11}; }} "
        "match {10} case {3}({12}) => {8} := {12}; case {5} => }} }}",
    ]
    one = "\n".join(parts).format(*(f"a{n}" for n in range(13)))
    other = "\n".join(reversed(parts)).format(*(f"B{n}" for n in range(13)))
    texts = (one, other, one.replace(":= a12", ":= a12 + 1"))
    first, renamed, changed = (pool.run(prepare, text).family for text in texts)
    assert first == renamed != changed


def test_families_that_share_a_trait_are_one():
    traits = {"a": "wz", "b": "x", "c": "y", "d": "yz"}
    assert joined(traits) == {"a": "w", "b": "x", "c": "w", "d": "w"}
