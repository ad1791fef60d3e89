import json
import statistics

import pytest

from dafcheck.errors import InputError
from dafcheck.tasks.report import formats
from dafcheck.tasks.report.summary import (
    RowSamples,
    pass_at,
    read_results,
    results_files,
    summarize,
)
from dafcheck.tasks.results import diff


def result(program, outcome, **others):
    return {
        "id": f"{program}__li",
        "passed": outcome == "passed",
        "outcome": outcome,
        "task": "loop-invariants",
        "orig_id": program,
        "trivial": False,
    } | others


def test_pass_at_k_is_the_unbiased_estimate():
    rows = [RowSamples("a", False, drawn=5, passed=2)]
    assert [pass_at(k, rows).value for k in (1, 2, 4)] == pytest.approx([0.4, 0.7, 1])
    assert pass_at(6, rows) is None
    assert pass_at(1, rows).standard_error is None


def test_more_rows_of_the_same_programs_do_not_shrink_the_error():
    rows = [RowSamples(str(n), False, 1, passed) for n, passed in enumerate([1, 0, 0, 1, 1])]
    plain = statistics.stdev([1, 0, 0, 1, 1]) / 5**0.5
    assert pass_at(1, rows).standard_error == pytest.approx(plain)
    assert pass_at(1, rows * 6).standard_error == pytest.approx(plain)


def test_trivial_rows_are_counted_apart_and_faults_not_at_all(jsonl):
    lines = [
        result("a", "passed", trivial=True, input_tokens=10, output_tokens=1),
        result("b", "passed", input_tokens=20, output_tokens=2),
        result("c", "unverified"),
        result("d", "fault"),
    ]
    summary = summarize(read_results([jsonl("tiny.jsonl", lines)]))
    (run,) = json.loads(formats.as_json(summary))["runs"]
    figures = run["tasks"][0]
    assert run["model"] == "tiny"
    assert figures["pass_at"]["1"]["value"] == pytest.approx(2 / 3)
    assert figures["pass_at_without_trivial"]["1"] == {
        "value": 0.5,
        "standard_error": 0.5,
        "rows": 2,
    }
    assert (figures["outcomes"]["fault"], figures["input_tokens"]) == (1, 30)
    text = formats.as_text(summary)
    assert "loop-invariants 4 1 66.7 ± 33.3 50.0 ± 50.0" in " ".join(text.split())
    assert "pass@1 rests on the 3 of 4 rows" in text


def test_only_results_of_the_same_setup_are_pooled(jsonl):
    setups = [{}, {}, {"allow": "proofs"}, {"max_attempts": 3}]
    paths = [
        jsonl(f"{n}.jsonl", [result("a", "passed", model="m", **s)]) for n, s in enumerate(setups)
    ]
    runs = summarize(read_results(results_files(paths * 2))).runs
    assert [(str(run.setup), run.ks) for run in runs] == [
        ("m", [1, 2]),
        ("m (proofs allowed)", [1]),
        ("m (up to 3 attempts)", [1]),
    ]


def test_results_with_only_the_five_fixed_fields_are_reported(jsonl):
    line = {"id": "a", "passed": True, "outcome": "passed", "reason": "", "reward": 1, "new": 0}
    (run,) = summarize(read_results([jsonl("old.jsonl", [line])])).runs
    assert (run.total.pass_at[1].value, run.total.pass_at_without_trivial[1]) == (1, None)


def test_a_result_that_contradicts_itself_is_refused(jsonl):
    with pytest.raises(InputError, match=r"bad.jsonl:1: .*`passed`"):
        summarize(read_results([jsonl("bad.jsonl", [result("a", "unverified", passed=True)])]))


def test_a_models_text_stays_text(jsonl):
    hostile = "<script>alert(1)</script>\x1b[2J"
    line = result(hostile, "unfaithful", reason=hostile, model=hostile, diff=f"+{hostile}")
    results = list(read_results([jsonl("results.jsonl", [line])]))
    html = formats.as_html(summarize(results), results)
    assert "<ins>+&lt;script&gt;" in html
    assert "<script" not in html
    assert "\x1b" not in html + formats.as_text(summarize(results))


def test_a_diff_overlooks_indentation():
    assert diff("a\n  b\n", "  a\n  new\n\tb") == "@@ -1,2 +1,3 @@\n   a\n+  new\n \tb"
