import json
import statistics

import pytest

from dafcheck.cli.tasks import report
from dafcheck.errors import InputError
from dafcheck.tasks.report import formats
from dafcheck.tasks.report.estimates import RowSamples, paired_difference, pass_at
from dafcheck.tasks.report.summary import (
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


def reported(capsys, *arguments):
    report.command.main(list(map(str, arguments)), standalone_mode=False)
    return " ".join(capsys.readouterr().out.split())


def test_scores_are_given_with_and_without_marked_rows(jsonl, capsys, caplog):
    lines = [result("a", "passed", marks=["weak_spec"]), result("b", "invalid", marks=[])]
    path = jsonl("m.jsonl", lines)
    assert "without marked loop-invariants 2 0 50.0 ± 50.0 50.0 ± 50.0 1 0.0" in reported(
        capsys, path
    )
    assert "without trivial loop-invariants 1 0 0.0 0.0" in reported(capsys, path, "--clean")
    with pytest.raises(InputError, match="leaves none"):
        reported(capsys, jsonl("marked.jsonl", lines[:1]), "--clean")
    reported(capsys, jsonl("old.jsonl", [result("a", "passed")]), "--clean")
    assert caplog.messages == ["Kept 1 result with no record of the row's marks."]


def test_first_attempts_are_shown_beside_the_final_score(jsonl, capsys):
    lines = [result(str(n), "passed", attempts=n, max_attempts=2) for n in (1, 2)]
    text = reported(capsys, jsonl("m.jsonl", lines))
    assert "first attempt loop-invariants 2 0 100.0 ± 0.0 100.0 ± 0.0 50.0 ± 50.0" in text


@pytest.mark.parametrize(("programs", "student"), [(5, 2.776), (10, 2.262), (100, 1.984)])
def test_a_difference_is_paired_and_clustered(programs, student):
    before, after = ([int(n % 5 < k) for n in range(programs)] for k in (2, 3))
    pairs = [
        (RowSamples(str(n), False, 1, before[n]), RowSamples(str(n), False, 1, after[n]))
        for n in range(programs)
    ]
    gains = [new - old for old, new in zip(before, after, strict=True)]
    margin = student * statistics.stdev(gains) / programs**0.5
    found = paired_difference(1, pairs * 6)
    assert found.interval == pytest.approx((0.2 - margin, 0.2 + margin), abs=1e-3)
    assert paired_difference(1, pairs[:1]).interval is None


def test_two_models_are_compared_only_on_rows_that_both_answered(jsonl, capsys):
    outcomes = {"a": "passed", "b": "invalid", "c": "passed", "d": "passed"}
    old = jsonl("old.jsonl", [result(*entry) for entry in outcomes.items()])
    outcomes = {"a": "passed", "b": "passed", "c": "fault", "e": "invalid"}
    new = jsonl("new.jsonl", [result(*entry) for entry in outcomes.items()])
    apart = jsonl("apart.jsonl", [result("z", "passed")])
    text = reported(capsys, old, new, apart)
    assert "new against old" in text and "apart against" not in text
    assert "all 2 2 50.0 100.0 +50.0 -100.0 to +100.0" in text
    assert "<td>+50.0</td>" in reported(capsys, old, new, "--format", "html")
    (compared,) = json.loads(reported(capsys, old, new, "--format", "json"))["comparisons"]
    assert compared["tasks"]["all"]["1"]["difference"] == 0.5


def test_only_results_of_the_same_setup_are_pooled(jsonl):
    setups = [{}, {}, {"allow": "proofs"}, {"max_attempts": 3}, {"temperature": 0}]
    setups.append({"resource_factor": 4})
    paths = [
        jsonl(f"{n}.jsonl", [result("a", "passed", model="m", **s)]) for n, s in enumerate(setups)
    ]
    runs = summarize(read_results(results_files(paths * 2))).runs
    assert [(str(run.setup), run.ks) for run in runs] == [
        ("m", [1, 2]),
        ("m (proofs allowed)", [1]),
        ("m (up to 3 attempts)", [1]),
        ("m (temperature 0.0)", [1]),
        ("m (resource factor 4.0)", [1]),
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
