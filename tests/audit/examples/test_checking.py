"""Examples are checked against contracts, and Dafny proves each failure."""

from dataclasses import replace
from pathlib import Path

import example_jobs
import pytest
from pydantic import TypeAdapter

from dafcheck.audit.examples.result import ExampleResult, Outcome, Standing
from dafcheck.audit.finding import Level

TEXT = Path(__file__).with_name("contracts.dfy").read_text("utf-8")
HELD, EXCLUDED, FORBIDDEN, ALLOWED, ANOTHER, UNDECIDED, INVALID = Outcome


def case(name, given, outcome, words="", **answers):
    return name, {"given": given, **answers}, outcome, words


RICH = {"a": "B.Deposit(B.Init(), 5)", "n": 3}
COUNTER = {"this": "new Counter(1); Add(2)"}
CASES = {
    "a right answer": case("Ceil", {"x": 2.5}, HELD, expect={"r": 3}, reject={"r": 2}),
    "a wrong definition": case("Ceil", {"x": 2}, FORBIDDEN, "demands `r = 3`", expect={"r": "2"}),
    "a default": case("Total", {"s": [1, 2, 3, 4, 5]}, FORBIDDEN, "`r = 15`", expect={"r": 14}),
    "a premise": case("Total", {"s": [], "skip": 1}, EXCLUDED, "`requires skip <= |s|` excludes"),
    "a nat": case("Divide", {"a": -1, "b": 2}, EXCLUDED, "`a: nat` excludes"),
    "half an answer": case("Divide", {"a": 7, "b": 2}, HELD, expect={"r": 1}),
    "half a wrong answer": case("Divide", {"a": 7, "b": 2}, FORBIDDEN, expect={"r": 0}),
    "a type parameter": case("Keep", {"s": '"ab"', "x": "'a'"}, ALLOWED, reject={"r": '"bb"'}),
    "a second answer": case("Keep", {"s": [1, 2], "x": 1}, ANOTHER, expect={"r": [2]}),
    "an array": case("Bump", {"a": [1, 2], "b": []}, HELD, expect={"a": [2, 3]}),
    "an array's cells": case(
        "Bump", {"a": [1, 2], "b": []}, FORBIDDEN, "`a = [2, 3]`", expect={"a": [2, 2]}
    ),
    "an array's old cells": case("Bump", {"a": [1], "b": []}, ALLOWED, reject={"a": [2]}),
    "a frame": case("Bump", {"a": [], "b": [1]}, FORBIDDEN, expect={"b": [2]}),
    "a result that is a parameter": case("Same", {"a": [1]}, HELD, expect={"r": [1]}),
    "two dimensions": case(
        "Corner", {"m": [[1, 2], [3, 4]]}, FORBIDDEN, "`r = 2`", expect={"r": 4}
    ),
    "a function": case("Half", {"n": -3}, FORBIDDEN, "`result = -2`", expect={"result": -1}),
    "a function's body": case("Half", {"n": 8}, HELD, reject={"result": 0}),
    "a predicate": case("IsSmall", {"n": -50}, ALLOWED, reject={"result": True}),
    "a lambda": case("Apply", {"f": "x => x + 1", "x": 0}, FORBIDDEN, expect={"r": 1}),
    "what only Dafny knows": case("Above", {"n": -1}, FORBIDDEN, expect={"r": False}),
    "a datatype's member": case(
        "Bank.Account.Doubled", {"this": "Account(2)"}, FORBIDDEN, expect={"result": 5}
    ),
    "a subset type": case("Proofs.Safe", {**RICH, "n": 101}, EXCLUDED, "`n: B.Amount`"),
    "a weak lemma": case("Proofs.Safe", RICH, ALLOWED, reject={"B.Withdraw(a,n)": "B.Account(5)"}),
    "a lemma's call": case(
        "Proofs.Safe", RICH, FORBIDDEN, "Account(2)", expect={"B.Withdraw(a, n)": "B.Account(1)"}
    ),
    "a lemma's parameter": case("Proofs.Safe", RICH, ALLOWED, reject={"a": "B.Account(1)"}),
    "a parameter that matters": case("Proofs.Safe", RICH, HELD, reject={"a": "B.Account(-1)"}),
    "a lemma's term": case("Proofs.Safe", RICH, ALLOWED, reject={"B.Withdraw(a, n).balance": 9}),
    "an object": case("Counter.Add", {**COUNTER, "n": 4}, HELD, expect={"this.count": 7}),
    "an object's field": case("Counter.Add", {**COUNTER, "n": 4}, FORBIDDEN, expect={"count": 8}),
    "a weak method": case("Counter.Grow", COUNTER, ALLOWED, reject={"this.count": 99}),
    "an object's premise": case("Counter.Grow", {"this": "new Counter(10)"}, EXCLUDED),
    "a constructor": case("Counter.constructor", {"start": 1}, FORBIDDEN, expect={"count": 0}),
    "a lemma's local name": case("Named", {"x": 2.5}, ALLOWED, reject={"up": 7}),
    "a whole number for a real": case("Ceil", {"x": "-2"}, FORBIDDEN, "-2.0", expect={"r": -2}),
    "a point in an integer": case("Divide", {"a": 7.0, "b": 2}, HELD, expect={"q": 3.0}),
    "a fraction for an integer": case("Divide", {"a": 1.5, "b": 2}, EXCLUDED, "`a: nat` excludes"),
    "a divisor": case("Gcd", {"a": 12, "b": 18}, HELD, expect={"g": 6}, reject={"g": 3}),
    "a far witness": case("IsCube", {"n": -1000}, FORBIDDEN, expect={"r": False}),
    "a part of a string": case("Has", {"s": '"abc"', "p": '"ac"'}, HELD, expect={"r": False}),
    "a subset": case("Size", {"s": "{10, 20}"}, HELD, expect={"r": 2}, reject={"r": 3}),
    "a choice": case("AddUp", {"s": "{1, 2, 3}"}, HELD, expect={"r": 6}),
    "ragged rows": case("Rows", {"m": [[1], [2, 3]]}, ANOTHER, expect={"r": 3}),
    "a string's recursion": case("Lines", {"s": '"12 3"'}, EXCLUDED),
    "a generic helper": case("Reversed", {"s": [1, 2, 3, 4]}, FORBIDDEN, expect={"r": [1]}),
    "an unknown name": case("Ceil", {"y": 1}, INVALID, '"y" under "given"'),
    "a missing name": case("Ceil", {}, INVALID, "no value for `x`"),
    "a wrong type": case("Ceil", {"x": "true"}, INVALID, '"x" under "given": it does not resolve'),
    "a zero divisor": case("Ceil", {"x": "1.0 / 0.0"}, INVALID, "the divisor is zero"),
    "an axiom": case("IsSmall", {"n": "Magic()"}, INVALID, "`Magic`, which rests on"),
    "a failed proof": case("IsSmall", {"n": "Broken()"}, INVALID, "does not verify"),
}
NOT_PLAIN = [
    "(assume false; 1)",
    "assume false; 1",
    "(assert {:only} true; 1)",
    "1 // ",
    "1 /* ",
    "1) + (2",
    "1 } function G(): int { 2",
    "(var x: int :| false; x)",
    "if forall x: int :: x > 0 then 1 else 2",
    "((x: int) reads * => x)(1)",
    '|"a',
    "1 +",
    "1\0",
    "",
]
CASES |= {repr(text): case("IsSmall", {"n": text}, INVALID, 'under "given"') for text in NOT_PLAIN}


@pytest.fixture(scope="module")
def results(pool):
    found = pool.run(example_jobs.results, TEXT, [written[:2] for written in CASES.values()])
    return dict(zip(CASES, found, strict=True))


@pytest.mark.parametrize("name", CASES)
def test_an_example_has_its_outcome_and_a_failure_is_proved(results, name):
    result, (*_, outcome, words) = results[name], CASES[name]
    assert (result.outcome, result.is_proved) == (outcome, result.is_failure), result.message
    assert words in result.message


def test_a_failure_is_one_sentence_at_the_line_at_fault(results):
    finding = results["a wrong definition"].finding
    assert finding.message == (
        "For `x = 2.0`, the example expects `r = 2`, but `ensures r == Up(x)` demands `r = 3`."
    )
    assert (finding.location.line, finding.quote) == (4, "  ensures r == Up(x)")


def test_only_a_proved_failure_of_an_example_that_was_read_is_a_defect(results):
    failed = results["a wrong definition"]
    drafted = replace(failed, example=replace(failed.example, draft=True))
    lesser = (drafted, replace(failed, evidence=""), results["a second answer"])
    assert failed.finding.level is Level.DEFECT
    assert {result.finding.level for result in lesser} == {Level.WARNING}
    assert results["a right answer"].finding is None


def test_evidence_verifies_when_it_is_pasted(pool, results):
    names = ("a wrong definition", "a default", "an array's cells", "a weak method")
    program = "\n".join(line for line in TEXT.split("\n") if "Broken" not in line)
    pasted = "\n".join(results[name].evidence for name in names)
    assert pool.run(example_jobs.verifies, f"{program}\n{pasted}")


def test_results_come_back_whole_from_json(results):
    adapter, found = TypeAdapter(list[ExampleResult]), list(results.values())
    assert adapter.validate_json(adapter.dump_json(found)) == found


def test_a_counter_example_is_proved_or_refuted_by_dafny(pool):
    cases = [CASES[name][:2] for name in ("a wrong definition", "a right answer", "a wrong type")]
    found = pool.run(example_jobs.results, TEXT, cases, True)
    assert list(map(Standing.of, found)) == list(Standing)
    assert found[1].message == (
        "The contract covers `x = 2.5`; it allows `r = 3`; `ensures r == Up(x)` forbids `r = 2`."
    )
