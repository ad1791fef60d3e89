"""Examples are read from JSON, and a model drafts them without seeing a contract."""

import json
from pathlib import Path

import example_jobs
import pytest

from dafcheck.audit.examples.blind import BlindClaim, Signature
from dafcheck.audit.examples.drafting import draft_examples
from dafcheck.audit.examples.example import LONGEST_VALUE, MOST_EXAMPLES, Example, parse_examples
from dafcheck.errors import InputError
from dafcheck.models.choice import Access

TEXT = Path(__file__).with_name("contracts.dfy").read_text("utf-8")


def test_an_example_is_written_back_as_it_was_read():
    written = {"given": {"s": [1, [2.5]], "b": True}, "reject": {"r": "2"}, "draft": True}
    (example,), note = parse_examples([written], "claim 1")
    assert (example.to_json(), note) == (written, "")


@pytest.mark.parametrize("field", ["see the tests", ["f(1) == 2"], [{"input": 1}], {"given": {}}])
def test_a_field_of_another_shape_is_ignored_with_a_note(field):
    examples, note = parse_examples(field, "claim 1")
    assert (examples, "ignored" in note) == ((), True)


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ([{"given": {}}, 3], "example 2"),
        ([{"given": {}, "expected": {"r": 1}}], 'did you mean "expect"'),
        ([{"given": {}, "expect": 1}], '"expect" should be an object'),
        ([{"given": {"x": {"a": 1}}}], '"x" should be a Dafny expression'),
        ([{"given": {"x": "1" * (LONGEST_VALUE + 1)}}], "is longer than"),
        ([{"given": {}}] * (MOST_EXAMPLES + 1), "more than"),
    ],
)
def test_a_fault_in_examples_is_bad_input_with_its_place(field, words):
    with pytest.raises(InputError, match=f"^claim 1: .*{words}"):
        parse_examples(field, "claim 1")


def test_the_blind_view_has_signatures_and_types_alone(pool):
    half, safe, grow = pool.run(
        example_jobs.signatures, TEXT, ["Half", "Proofs.Safe", "Counter.Grow"]
    )
    assert half == Signature("function Half(n: int): (result: int)")
    assert safe == Signature(
        "lemma Safe(a: B.Account, n: B.Amount)",
        ("datatype B.Account = Account(balance: int)", "type B.Amount = n: int | 0 < n <= 100"),
    )
    assert grow.types[0].split("\n") == [
        "class Counter {",
        "  var count: int",
        "  constructor(start: int)",
        "  method Add(n: int)",
        "  method Grow()",
        "}",
    ]


def test_drafts_are_asked_for_and_read_through_files(tmp_path):
    claims = [BlindClaim("Rounds up.", Signature("method Ceil(x: real) returns (r: int)"))]
    access = Access("files", replies=tmp_path)
    assert draft_examples(claims, access, model="any")[0].awaited
    (path,) = tmp_path.glob("*.request.json")
    request = json.loads(path.read_text("utf-8"))
    assert "$ref" not in json.dumps(request["schema"])
    example = {"why": "", "given": [{"name": "x", "value": "2.0"}], "expect": [], "reject": []}
    reply = {
        "items": [{"id": json.loads(request["user"])["items"][0]["id"], "examples": [example]}]
    }
    path.with_name(path.name.replace("request", "reply")).write_text(json.dumps(reply), "utf-8")
    assert draft_examples(claims, access, model="any") == [(Example((("x", "2.0"),), draft=True),)]
