"""A claim's examples are checked by `audit`, and `dafcheck examples` has a model draft them."""

import json

import pytest

from dafcheck.audit import draft_examples

PROGRAM = """
    method RoundUp(x: real) returns (r: int)
      ensures r == (x + 1.0).Floor
    {
      r := x.Floor + 1;
    }
    lemma Above(n: int) requires n > 0 ensures n * n > 0 {}
    lemma Below(n: int) requires n < 0 ensures n * n > 0 {}
"""
HOLDS = {"given": {"x": "2.5"}, "expect": {"r": "3"}}
FAILS = {"given": {"x": "2.0"}, "expect": {"r": "2"}}
FILES = ("--backend", "files", "--replies", "replies")


def entry(examples=None, name="RoundUp", requirement="Rounds up."):
    fields = {} if examples is None else {"examples": examples}
    return {"requirement": requirement, "lemmaName": name, "file": "a.dfy", **fields}


def claim(space, *entries):
    space.write("a.dfy", PROGRAM)
    return space.write("claims.json", json.dumps(entries, indent=2))


def replied(example):
    parts = ("given", "expect", "reject")
    pairs = {p: [{"name": n, "value": v} for n, v in example.get(p, {}).items()] for p in parts}
    return {"why": "So it says.", **pairs}


def answer(space, **fields):
    """Answers every item of the one open request alike, and returns that request."""
    (path,) = (
        request
        for request in space.folder.glob("replies/*.request.json")
        if not request.with_name(request.name.replace("request", "reply")).exists()
    )
    request = json.loads(path.read_text("utf-8"))
    items = [{"id": item["id"], **fields} for item in json.loads(request["user"])["items"]]
    path.with_name(path.name.replace("request", "reply")).write_text(json.dumps({"items": items}))
    return request


def levels(result):
    return [found["level"] for found in result["findings"] if found["probe"] == "example"]


def test_claims_of_one_declaration_are_each_checked_against_their_own_examples(space):
    claim(space, entry([HOLDS]), entry([HOLDS, FAILS]), entry([FAILS | {"draft": True}]), entry())
    results = space.results()
    assert [r["status"] for r in results] == ["unjudged", "disputed", "unjudged", "unjudged"]
    assert list(map(levels, results)) == [[], ["defect"], ["warning"], []]
    assert "demands `r = 3`" in results[1]["discrepancy"]
    jobs = space.runner.jobs
    assert (space.results(), space.runner.jobs) == (results, jobs)
    claim(space, entry([FAILS]))
    assert space.statuses("--no-probes") == ["disputed"]


def test_an_example_need_hold_for_only_one_of_a_claims_declarations(space):
    both = ["Above", "Below"]
    claim(space, entry([{"given": {"n": -1}}], both), entry([{"given": {"n": 0}}], both))
    assert list(map(levels, space.results())) == [[], ["defect"]]


def test_an_example_that_does_not_fit_is_bad_input_with_its_place(space):
    claim(space, entry([HOLDS, {"given": {"y": "1.0"}}]), entry("see the tests"))
    done = space.audit()
    assert done.code == 2
    assert "claims.json:3: claim 1: example 2: " in done.err
    assert 'The field "examples" was ignored' in done.out


def test_a_slip_in_the_name_of_the_field_gets_a_note(space):
    slip = entry([FAILS])
    slip["example"] = slip.pop("examples")
    claim(space, slip, entry([HOLDS]) | {"expect": {"r": 1}, "author": "Ada"})
    printed = " ".join(space.audit().out.split())
    assert 'The field "example" was ignored. Did you mean "examples"?' in printed
    assert 'The field "expect" was ignored' in printed
    assert "author" not in printed


def test_a_waiver_of_an_example_lapses_when_the_examples_change_but_for_drafts(space):
    claim(space, entry([FAILS]))
    assert space.run("waive", "claims.json", "RoundUp", "--reason", "Known.").code == 0
    claim(space, entry([FAILS, HOLDS | {"draft": True}]), entry([FAILS, HOLDS]))
    assert space.statuses() == ["waived", "disputed"]


def test_drafts_are_asked_for_blind_and_those_that_fit_are_added(space):
    path = claim(space, entry(), entry([HOLDS], requirement="Has one."), entry("other"))
    before = path.read_text("utf-8")
    assert space.run("examples", "claims.json", *FILES).code == 3
    assert path.read_text("utf-8") == before
    request = answer(space, examples=[replied(FAILS), replied({"given": {"x": "true"}})])
    assert "Floor" not in request["user"]
    assert "Has one" not in request["user"]
    done = space.run("examples", "claims.json", *FILES)
    assert (done.code, "One was dropped" in done.out) == (0, True)
    line = json.dumps(FAILS | {"draft": True})
    added = f'"a.dfy",\n    "examples": [\n      {line}\n    ]'
    assert path.read_text("utf-8") == before.replace('"a.dfy"', added, 1)
    assert "Added 0 drafts" in space.run("examples", "claims.json", *FILES).out


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([entry()]),
        json.dumps({"domain": "]", "claims": [{"examples": [], **entry()}]}, indent="\t"),
        "\ufeff" + json.dumps([entry() | {"examples": None}], indent=4).replace("\n", "\r\n"),
    ],
)
def test_drafts_go_into_a_claims_file_however_it_is_laid_out(space, text):
    path = claim(space)
    path.write_bytes(text.encode())
    options = {"backend": "files", "replies": space.folder / "replies", "runner": space.runner}
    assert draft_examples(path, **options)[0].cause == "awaited"
    answer(space, examples=[replied(HOLDS)])
    [drafts] = draft_examples(path, write=False, **options)
    assert (drafts.examples, path.read_bytes()) == ((HOLDS | {"draft": True},), text.encode())
    draft_examples(path, **options)
    written = path.read_bytes().decode()
    assert written.count("\n") == written.count("\r\n") or "\r" not in text
    assert written[0] == text[0]
    document = json.loads(path.read_bytes())
    entries = document["claims"] if isinstance(document, dict) else document
    assert entries == [entry(list(drafts.examples))]


def test_a_malformed_reply_is_named_with_its_item_and_can_be_corrected(space, caplog):
    claim(space, entry(), entry(name=None), entry(name=None))
    command = ("examples", "claims.json", "--backend", "files", "--replies", "replies")
    assert "Skipped 2 claims, each because it names no declaration." in space.run(*command).out
    request = answer(space)
    [item] = json.loads(request["user"])["items"]
    said = space.run(*command).err + caplog.text
    assert f"{request['reply_file']}: item `{item['id']}`: `examples` is missing" in said
    assert "Correct the reply file" in said
    reply = {"items": [{"id": item["id"], "examples": [replied(HOLDS)]}]}
    space.write(f"replies/{request['reply_file']}", json.dumps(reply))
    assert "Added 1 draft" in space.run(*command).out
