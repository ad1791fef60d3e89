"""A waiver accepts one dispute, and lapses when what it was about changes."""

import json

import pytest
from fake_judge import WRONG, answer_files

SOURCE = """
    const FEE := 5
    function Charge(balance: int): int { balance - FEE }
    predicate Rich(balance: int) { balance >= 100 }
    lemma StaysSolvent(balance: int)
      ensures Charge(balance) >= 0
    {
      Covered(balance);
    }
    lemma {:axiom} Covered(balance: int)
      ensures Rich(balance)
    lemma Charges(balance: int) ensures Charge(balance) == balance - 5 {}
"""


def waive(space, name="StaysSolvent", *flags):
    return space.run("waive", "claims.json", name, "--reason", "Checked at the till.", *flags)


def with_a_model(space):
    for _ in range(3):
        flags = ("--backend", "files", "--replies", "replies", "--format", "json")
        done = space.run("audit", "claims.json", *flags)
        answer_files(space.folder / "replies")
    return [each["status"] for each in json.loads(done.out)["results"]]


@pytest.fixture
def bank(space):
    space.write("a.dfy", SOURCE)
    space.claim("StaysSolvent")
    return space


def test_a_waived_claim_is_no_finding_and_shows_its_reason(bank):
    assert bank.audit().code == 1
    assert "trust: lemma {:axiom} Covered(balance: int)" in waive(bank).out
    done = bank.audit()
    assert done.code == 0
    assert "waived: Checked at the till." in done.out
    assert json.loads(bank.audit("--format", "sarif").out)["runs"][0]["results"] == []


FORMAT_1 = {
    "lemmaName": "StaysSolvent",
    "requirement": "It holds.",
    "reason": "Old.",
    "covers": ["trust: lemma {:axiom} Covered(balance: int) #576f86de0166"],
    "fingerprint": "acbcf4dd913f951a5af8a85c01c25dfc",
    "ticket": 12,
}


def test_the_committed_form_of_a_waiver_does_not_change_between_releases(bank):
    waive(bank)
    (waiver,) = json.loads((bank.folder / "waivers.json").read_text())["waivers"]
    assert (waiver["format"], waiver["fingerprint"], *waiver["covers"]) == (
        2,
        "17e4da02f97fb1745b73259a738a3d89",
        "trust: lemma {:axiom} Covered(balance: int) #e21a27bbd99dffad",
    )


def test_a_waiver_of_format_1_works_and_is_kept_whole_beside_a_new_one(bank):
    bank.write("waivers.json", json.dumps({"format": 1, "waivers": [FORMAT_1], "team": "ours"}))
    bank.edit("a.dfy", "Covered(balance: int)", "Covered(balance: int) // Why.")
    assert bank.statuses() == ["waived"]
    bank.edit("a.dfy", "Covered(balance);", "Covered(balance); assume false;")
    assert bank.statuses() == ["disputed"]
    waive(bank)
    stored = json.loads((bank.folder / "waivers.json").read_text())
    assert (stored["waivers"][0], stored["team"], stored["format"]) == (FORMAT_1, "ours", 2)
    assert bank.statuses() == ["waived"]


ASSUMING = """
    const S := "a b"
    function Least(): int { 0 }
    lemma Hint() {}
    method Get() returns (k: int) ensures k > 0 { k := 1; }
    method M(n: int) returns (r: int) ensures r >= |S| - 4 {
      var ok := n >= Least();
      var k := Get();
      r := 0;
      if n > 5 { assume {:axiom} ok; assume {:axiom} k > n; }
      while r < 3 { assume {:axiom} r != 1; r := r + 2; }
    }
"""
EDITS = {
    "a variable's value": ("n >= Least()", "false", "disputed"),
    "a function behind a variable": ("{ 0 }", "{ 9 }", "disputed"),
    "a method behind a variable": ("k > 0", "k > -1", "disputed"),
    "the condition": ("n > 5", "n > 4", "disputed"),
    "the place": ("{ assume {:axiom} ok;", "{ } assume {:axiom} ok; if n > 5 {", "disputed"),
    "a later step of the loop": ("r + 2", "r + 1", "disputed"),
    "space in a string": ("a b", "a  b", "disputed"),
    "a comment and a line break": (" ok; assume", " ok; // Why.\n assume", "waived"),
    "spacing": (">= |S| - 4", ">=| S |-4", "waived"),
    "hints": ("r := 0;", "r := 0; var z := 1; assert z > 0; if n > 0 { Hint(); }", "waived"),
    "an invariant": ("r < 3 {", "r < 3 invariant r >= 0 {", "waived"),
    "one assumption fewer": ("assume {:axiom} r != 1;", "", "waived"),
}


@pytest.mark.parametrize(("old", "new", "status"), EDITS.values(), ids=EDITS)
def test_a_waived_assume_lapses_exactly_when_its_meaning_may_change(space, old, new, status):
    space.write("a.dfy", ASSUMING)
    space.claim("M")
    assert waive(space, "M").code == 0
    space.edit("a.dfy", old, new)
    assert space.statuses() == [status]


def test_a_waived_defect_outlives_a_comment_on_its_line(space):
    space.write("a.dfy", "lemma L(x: int) requires x > 0 && x < 0 ensures x == 7 {}")
    space.claim("L")
    waive(space, "L")
    space.edit("a.dfy", "x < 0 ", "x<0 // Never.\n")
    assert space.statuses() == ["waived"]


@pytest.mark.parametrize(
    ("file", "old", "new", "note"),
    [
        ("claims.json", "It holds.", "It always holds.", "has lapsed"),
        ("a.dfy", ">= 0", ">= -1", "has lapsed"),
        ("a.dfy", "FEE := 5", "FEE := 6", "has lapsed"),
        ("a.dfy", "ensures Rich(balance)", "ensures false", "does not cover this"),
        ("a.dfy", "balance >= 100", "balance >= 900", "does not cover this"),
        ("a.dfy", "Covered(balance);", "Covered(balance); assume false;", "does not cover this"),
    ],
)
def test_a_waiver_lapses_with_what_it_was_about(bank, file, old, new, note):
    waive(bank)
    bank.edit(file, old, new)
    (result,) = bank.results()
    assert result["status"] == "disputed"
    assert note in result["notes"][0]


def test_a_waiver_outlives_comments_layout_hints_and_other_declarations(bank):
    waive(bank)
    bank.edit("a.dfy", "const FEE := 5", "lemma New() {}\n// Monthly.\nconst  FEE :=\n  5")
    bank.edit("a.dfy", "Covered(balance);", "Covered(balance); assert balance > 9;")
    assert bank.statuses() == ["waived"]


def test_a_waived_assume_lapses_when_its_later_lines_change(bank):
    bank.edit("a.dfy", "Covered(balance);", "assume {:axiom}\n    balance > 50;")
    waive(bank)
    assert bank.statuses() == ["waived"]
    bank.edit("a.dfy", "balance > 50", "false")
    assert bank.statuses() == ["disputed"]


@pytest.mark.parametrize(("old", "new"), [("FEE := 5", "FEE := 6"), (">= 100", ">= 900")])
def test_waiving_again_replaces_a_lapsed_waiver(bank, old, new):
    waive(bank)
    bank.edit("a.dfy", old, new)
    waive(bank)
    assert bank.statuses() == ["waived"]
    assert len(json.loads((bank.folder / "waivers.json").read_text())["waivers"]) == 1


def test_a_waiver_that_no_claim_uses_is_pointed_out(bank, caplog):
    waive(bank)
    bank.edit("waivers.json", '"StaysSolvent"', '" StaysSolvent "')
    assert (bank.statuses(), caplog.text) == (["waived"], "")
    bank.edit("waivers.json", "StaysSolvent", "Renamed")
    assert bank.statuses() == ["disputed"]
    assert "the waiver for `Renamed` is unused" in caplog.text


def test_to_waive_an_assumption_is_not_to_waive_a_gap(bank):
    bank.claim("StaysSolvent", requirement=f"It holds. {WRONG}")
    waive(bank)
    assert with_a_model(bank) == ["disputed"]
    assert "accepts whatever gap a model finds" in waive(bank).err
    assert with_a_model(bank) == ["waived"]


def test_one_of_two_claims_of_a_name_must_be_chosen(bank):
    bank.claim("StaysSolvent", "StaysSolvent")
    bank.edit("claims.json", '[\n  {\n    "requirement": "It', '[{"requirement": "This')
    assert "--claim 1 or 2" in waive(bank).err
    assert waive(bank, "StaysSolvent", "--claim", "2").code == 0
    assert bank.statuses() == ["disputed", "waived"]


def test_what_cannot_be_waived_writes_nothing(bank):
    assert "did you mean `StaysSolvent`?" in waive(bank, "StaySolvent").err
    assert bank.run("waive", "claims.json", "StaysSolvent", "--reason", " ").code == 2
    bank.edit("a.dfy", "Covered(balance);", "")
    done = waive(bank)
    assert done.code == 2
    assert "does not verify" in done.err
    assert not (bank.folder / "waivers.json").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<<<<<<< HEAD\n{}", "waivers.json:1:1: this is not valid JSON"),
        ('{"format": 3, "waivers": []}', "waivers.json: at format"),
        ('{"format": 1, "waivers": [{"lemmaName": "L"}]}', "at waivers.0.requirement"),
    ],
)
def test_a_damaged_waivers_file_stops_the_run_and_is_kept(bank, text, said):
    path = bank.write("waivers.json", text)
    for done in (bank.audit(), waive(bank)):
        assert done.code == 2
        assert said in done.err
    assert path.read_text() == text
