"""Finding the declaration that a claim names."""

import pytest

SHAPES = """
    include "lib/base.dfy"
    module Left { lemma Twin(n: nat) ensures n + 1 > n {} }
    module Right { lemma Twin(n: nat) ensures n + 2 > n {} }
    module Impl refines Spec {
      function Size(n: nat): nat { n + 1 }
      lemma Grows(n: nat) {}
    }
    class Box {
      var size: nat
      constructor () ensures size == 0 { size := 0; }
      constructor Of(n: nat) ensures size == n { size := n; }
    }
    function Half(n: nat): (r: nat) ensures 2 * r <= n { n / 2 }
    lemma Shadowed() ensures 1 < 2 {}
"""
BASE = """
    abstract module Spec {
      function Size(n: nat): nat
      lemma Grows(n: nat)
        requires n > 7
        ensures Size(n) > n
    }
    module Lib {
      lemma Included(n: nat) ensures n * 1 == n {}
      lemma Shadowed() ensures 2 < 3 {}
    }
"""


@pytest.fixture
def shapes(space):
    space.write("a.dfy", SHAPES)
    space.write("lib/base.dfy", BASE)
    return space


def test_each_kind_of_name_finds_its_declaration(shapes):
    places = {
        "Right.Twin": ("a.dfy", 3),
        "Included": ("lib/base.dfy", 8),
        "Box": ("a.dfy", 10),
        "Box.Of": ("a.dfy", 11),
        "Half": ("a.dfy", 13),
        "Shadowed": ("a.dfy", 14),
        "Lib.Shadowed": ("lib/base.dfy", 9),
    }
    shapes.claim(*places)
    results = shapes.results("--no-probes")
    assert {r["lemmaName"]: tuple(r["location"].values()) for r in results} == places
    assert {r["status"] for r in results} == {"unjudged"}


def test_a_refinement_has_the_clauses_that_it_inherits(shapes):
    shapes.claim("Grows")
    (result,) = shapes.results()
    assert result["dafnyCode"] == "lemma Grows(n: nat)\n  requires n > 7\n  ensures Size(n) > n"
    assert (result["status"], result["location"]) == ("unjudged", {"file": "a.dfy", "line": 6})


def test_a_list_is_one_claim_and_null_is_uncovered(shapes):
    shapes.claim(["Left.Twin", "Half"], None)
    both, nothing = shapes.results("--no-probes")
    assert both["lemmaName"] == ["Left.Twin", "Half"]
    assert "n + 1 > n" in both["dafnyCode"] and "2 * r <= n" in both["dafnyCode"]
    assert (nothing["status"], nothing["lemmaName"]) == ("uncovered", None)


def test_a_name_that_finds_none_or_several_lists_the_candidates_and_spoils_no_other(shapes):
    shapes.claim("Twin", "Halve", "Zzz", ["Half", "Zzz"], "Half")
    ambiguous, misspelt, unknown, partly, good = shapes.results("--no-probes")
    assert "`Twin` is ambiguous; write one of `Left.Twin`, `Right.Twin`" in ambiguous["error"]
    assert "did you mean `Half`?" in misspelt["error"]
    assert "the file has `Box.Of`, `Box.constructor`, `Half`" in unknown["error"]
    assert (partly["status"], good["status"]) == ("error", "unjudged")
    done = shapes.audit("--no-probes", "--exit-zero")
    assert done.code == 2
    assert "dafcheck: claims.json:8: a.dfy: there is no lemma, method or function" in done.err


def test_contracts_that_no_requirement_names_are_listed(shapes):
    shapes.claim("Left.Twin", "Box", "Grows")
    said = "4 contracts that no requirement names: Right.Twin, Of, Half and Shadowed."
    assert said in shapes.audit("--no-probes").out
    assert "no requirement" not in shapes.audit("--no-probes", "--only", "Grows").out


def test_a_project_file_supplies_other_files_and_options(space):
    space.write("src/a.dfy", "lemma Grows(n: nat) ensures Next(n) > n {}")
    space.write("src/next.dfy", "function method Next(n: nat): nat { n + 1 }")
    space.claim("Grows", file="src/a.dfy")
    assert space.statuses("--no-probes") == ["error"]
    space.write("dfyconfig.toml", 'includes = ["src/*.dfy"]\n[options]\nfunction-syntax = 3\n')
    assert space.statuses("--no-probes") == ["unjudged"]
    space.edit("dfyconfig.toml", "= 3", "= 4")
    assert space.statuses("--no-probes") == ["error"]


def test_a_broken_project_file_is_named(space):
    space.write("a.dfy", "lemma L() ensures 1 < 2 {}")
    space.write("dfyconfig.toml", "includes = [\n")
    space.claim("L")
    done = space.audit()
    assert done.code == 2
    assert "dfyconfig.toml" in done.err


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("lemma L( {", "a.dfy(1,9): Error: closeparen expected"),
        ("lemma L()\n  ensures Gone()\n{}", "a.dfy(2,10): Error: unresolved identifier: Gone"),
        ('include "gone.dfy"\nlemma L() {}', "gone.dfy"),
    ],
)
def test_a_program_that_dafny_cannot_read_has_its_message_and_version(space, source, said):
    space.write("a.dfy", source)
    space.claim("L", "M")
    done = space.audit()
    assert done.code == 2
    assert "Dafny 4.11.0 cannot read this program" in done.out
    assert said in done.err
    assert done.out.count("cannot read") == done.err.count("cannot read") == 1


def test_a_missing_file_spoils_only_its_own_claims(space):
    space.write("a.dfy", "lemma L() ensures 1 < 2 {}")
    space.claim("M", "L")
    space.edit("claims.json", '"M",\n    "file": "a.dfy"', '"M",\n    "file": "gone.dfy"')
    missing, found = space.results("--no-probes")
    assert missing["error"] == "gone.dfy: No such file or directory"
    assert found["status"] == "unjudged"
