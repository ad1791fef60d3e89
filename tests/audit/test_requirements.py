"""Requirements that are kept in Markdown, YAML and duvet comments, and drift from them."""

import json

import pytest

from dafcheck.audit.reports import FORMATS
from dafcheck.audit.requirements import read_requirements
from dafcheck.errors import InputError

TWO = [("REQ-1", "Fees are low."), ("REQ-2", "Totals add up.")]
SPEC = """
    - id: REQ-1
      text: Small orders cost 5.
    - id: REQ-2
      text: Large orders are free of any fee.
    - id: REQ-3
      text: The page is blue.
      trusted: Dafny has no colours.
"""
SOURCE = """
    function Fee(n: nat): nat { if n > 100 then 0 else 5 }
    function Cost(): nat { 5 }
    // This meets REQ-1.
    lemma Fees(n: nat)
      ensures n > 100 ==> Fee(n) == 0
      ensures n <= 100 ==> Fee(n) == Cost()
    {}
"""
DUVET = """
    //= fees.md#fee
    //# A fee MUST be
    //# small.
    function Fee(n: nat): nat {
      //= fees.md#fee
      //# Large orders MUST be free.
      if n > 100 then 0 else 5
    }
    lemma Fees(n: nat)
      //= fees.md#fee
      //= type=implication
      //# Large orders MUST be free.
      ensures n > 100 ==> Fee(n) == 0
      ensures
        //= fees.md#fee
        //# Others MUST cost 5.
        n <= 100 ==> Fee(n) == 5
    {}
    //= fees.md#tax
    //= type=exception
    //= reason=There is no tax.
    //# Tax MUST be added.
    //= fees.md#tax
    //= type=TODO
    //# Tax MUST be shown.
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# Shop\nIt must.\n\n- REQ-1: Fees\n  are low.\n- **REQ-2** Totals add up."),
        ("a.md", "REQ-1: Fees\nare low.\nREQ-2: Totals add up."),
        ("a.md", "- REQ-1: Fees are low.\n-\u00a0REQ-2:\u00a0Totals add up."),
        ("a.md", "---\nid: X-1\n---\n[REQ-1] Fees are low.\n\n```\nREQ-9: No.\n```\n"
                 "REQ-2. Totals add up."),
        ("a.md", "# G-1: All\n## REQ-1\nFees are low.\n## REQ-2 Totals add up.\n"
                 "## Notes\nUTF-8 is used."),
        ("a.md", "| ID | Owner | Requirement |\n|-|-|-|\n| REQ-1 | A | Fees are low. |\n"
                 "| REQ-2 | B | Totals add up. |"),
        ("a.yaml", "title: Shop\nentries:\n- {id: REQ-1, title: Fees are low.}\n"
                   "- id: REQ-2\n  text: >\n    Totals\n    add up.\n  tags: [a]"),
        ("a.yml", "version: 1\nREQ-1: Fees are low.\nREQ-2:\n  description: Totals add up."),
        ("a.yaml", "a: &a [{id: REQ-1, text: Fees are low.}]\nb: [*a, *a]\n---\n"
                   "REQ-2: Totals add up."),
    ],
)  # fmt: skip
def test_each_layout_gives_the_same_requirements_however_it_is_saved(tmp_path, name, text):
    for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig")):
        (tmp_path / name).write_bytes(data)
        assert [(found.id, found.text) for found in read_requirements(tmp_path / name)] == TWO


def test_an_accent_is_the_same_however_it_is_coded(space):
    space.write("spec.md", "- REQ-1: The cafe\N{COMBINING ACUTE ACCENT} is open.")
    claim = {"requirement": "The café is open.", "lemmaName": None, "trusted": {"reason": "Seen."}}
    space.write("claims.json", json.dumps([claim | {"source": {"file": "spec.md", "id": "REQ-1"}}]))
    assert [result["status"] for result in space.results()] == ["trusted"]


def test_requirements_without_ids_go_by_their_section(space):
    path = space.write("a.md", "# The fees\nAn intro.\n\n1. Fees are low.\n\nTotals MUST add up.")
    found = [(requirement.id, requirement.text) for requirement in read_requirements(path)]
    assert found == [("the-fees", "Fees are low."), ("the-fees", "Totals MUST add up.")]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.md", "- R-1: One.\n- R-1: Two.", "a.md:2: the id R-1 is used on line 1"),
        ("a.yaml", "- id: R-1\n  txet: One.", "a.yaml:1: the requirement R-1 has no text"),
        ("a.yaml", "a: 1\nb: c: d", "a.yaml:2: this is not valid YAML"),
        ("a.yaml", "[" * 2000, "nested too deeply"),
        ("a.docx", "", "are read from"),
    ],
    ids=["twice", "no text", "invalid", "deep", "kind"],
)
def test_a_bad_document_is_named_with_its_place(space, name, text, said):
    with pytest.raises(InputError, match=said):
        read_requirements(space.write(name, text))


def test_a_document_and_a_mapping_lead_to_drifted_uncovered_and_trusted_claims(space):
    space.write("a.dfy", SOURCE)
    space.write("spec.yaml", SPEC)
    mapping = [
        {"requirement": "Large orders are free of fee.", "lemmaName": "Fees", "file": "a.dfy"}
    ]
    space.write("mapping.json", json.dumps(mapping))
    assert (
        "Linked `Fees` to REQ-2"
        in space.run("init", "--from=spec.yaml", "mapping.json", "a.dfy").err
    )
    space.edit("spec.yaml", "- id: REQ-3", "- {id: REQ-4, text: Refunds work.}\n- id: REQ-3")
    found = {result["id"]: result["status"] for result in space.results()}
    assert found == {
        "REQ-1": "unjudged",
        "REQ-2": "drifted",
        "REQ-3": "trusted",
        "REQ-4": "uncovered",
    }
    for form in FORMATS:
        done = space.audit("--format", form)
        assert done.code == 1
        assert all(said in done.out for said in ("REQ-2", "free of any fee", "REQ-4", "Refunds"))
    assert space.audit("--only", "REQ-1", "--only", "REQ-3").code == 0
    space.edit("spec.yaml", "REQ-1", "REQ-9")
    assert "no longer has it under REQ-1" in space.audit().out
    (space.folder / "spec.yaml").unlink()
    assert (space.audit().code, set(space.statuses())) == (2, {"error"})


@pytest.mark.parametrize("around", ["{}", '\ufeff{{"claims": {}, "domain": "]"}}\r\n'])
def test_adding_keeps_every_byte_and_adds_nothing_twice(space, around):
    space.write("spec.yaml", SPEC)
    mine = '[ {"id":"REQ-1", "requirement":"Mine ]", "lemmaName":null, "x":1.0}'
    head, tail = around.format("\0").split("\0")
    path = space.folder / "claims.json"
    path.write_bytes(f"{head}{mine} ]{tail}".encode())
    assert "Added 2 claims" in space.run("init", "--from", "spec.yaml").err
    after = path.read_bytes().decode()
    assert after.startswith(head + mine) and after.endswith(f" ]{tail}")
    assert "Added 0 claims" in space.run("init", "--from", "spec.yaml").err
    assert space.statuses() == ["uncovered", "uncovered", "trusted"]


def test_add_drafts_only_the_contracts_that_have_no_claim(space):
    space.write("a.dfy", SOURCE + "    /** New. */ lemma New() ensures Fee(0) == 5 {}")
    space.claim("Fees")
    assert "Added 1 claim " in space.run("init", "a.dfy", "--add").err


def test_each_duvet_comment_becomes_a_claim_about_its_clause(space):
    space.write("a.dfy", DUVET)
    space.run("init", "a.dfy")
    results = space.results("--no-probes")
    assert [(r["requirement"], r["lemmaName"], r.get("clause"), r["status"]) for r in results] == [
        ("A fee MUST be small.", "Fee", None, "unjudged"),
        ("Large orders MUST be free.", "Fees", {"ensures": 1}, "unjudged"),
        ("Others MUST cost 5.", "Fees", {"ensures": 2}, "unjudged"),
        ("Tax MUST be added.", None, None, "trusted"),
        ("Tax MUST be shown.", None, None, "uncovered"),
    ]
    space.edit("a.dfy", "MUST cost 5.", "MUST cost 6.")
    assert space.results("--no-probes")[2]["drift"]["requirement"] == "Others MUST cost 6."


def test_a_clause_is_all_that_is_shown_and_other_shapes_change_nothing(space):
    space.write("a.dfy", SOURCE)
    claim = {"requirement": "Free.", "lemmaName": "Fees", "file": "a.dfy"}
    others = {"source": "JIRA-12", "clause": 2, "trusted": True, "id": {}}
    entries = [
        claim | {"clause": {"ensures": 1}},
        claim | {"clause": {"ensures": 3}},
        claim | others,
    ]
    space.write("claims.json", json.dumps(entries))
    first, missing, whole = space.results("--no-probes")
    assert first["dafnyCode"] == "lemma Fees(n: nat)\n  ensures n > 100 ==> Fee(n) == 0"
    assert "Cost" not in first["reading"] and "Cost" in whole["reading"]
    assert "has 2 `ensures` clauses" in missing["error"]
    assert whole.keys().isdisjoint(others)
    jobs = space.runner.jobs
    assert (space.results("--no-probes")[0], space.runner.jobs) == (first, jobs)


def test_a_reason_for_trust_in_the_wrong_shape_is_ignored_with_a_note(space):
    claim = {"requirement": "It is green.", "lemmaName": None, "trusted": "Seen."}
    space.write("claims.json", json.dumps([claim]))
    assert space.statuses() == ["uncovered"]
    done = space.run("audit", "claims.json", "--backend", "none")
    assert '"trusted": {"reason": "..."}' in " ".join(done.out.split())
