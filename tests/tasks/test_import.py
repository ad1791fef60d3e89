"""`tasks import`, on small files in the shape of the two benchmarks."""

import json
from contextlib import nullcontext

import pytest
from built_rows import lines

from dafcheck.cli import tasks
from dafcheck.errors import InputError
from dafcheck.tasks import score, user_message

STUB = "{\n  assume {:axiom} false;\n}"
DOUBLE = "method Double(x: int) returns (r: int)\n  ensures r == Twice(x)"
TASK = {
    "id": "DA0",
    "language": "dafny",
    "vc-description": "Double a number.",
    "vc-preamble": "ghost function Twice(x: int): int { 2 * x }",
    "vc-helpers": "",
    "vc-spec": DOUBLE,
    "vc-code": STUB,
}


@pytest.fixture
def imported(pool, monkeypatch, tmp_path):
    monkeypatch.setattr("dafcheck.cli.tasks.build.open_runner", lambda *_: nullcontext(pool))

    def run(*arguments):
        words = ["import", *map(str, arguments), f"-o{tmp_path / 'rows'}"]
        tasks.command.main(words, standalone_mode=False)
        skipped = lines(tmp_path / "rows/skipped.jsonl")
        return tmp_path / "rows", {one["orig_id"]: one["reason"].split(":")[0] for one in skipped}

    return run


def test_each_vericoding_task_is_a_row_or_has_a_reason(imported, jsonl):
    changes = {
        "weak": {"vc-spec": DOUBLE.replace("== Twice(x)", ">= x")},
        "broken": {"vc-preamble": "ghost function Twice(x: int): int { 2 / x }"},
        "undefined": {"vc-preamble": None},
        "placeholder": {"vc-code": "{ r := 0; }"},
        "axiom": {"vc-preamble": "function Twice(x: int): int ensures Twice(x) == 2 * x"},
        "opaque": {"vc-preamble": "function Twice(x: int): int"},
        "solved": {"vc-spec": "method M()", "vc-code": "{}"},
        "rust": {"language": "verus"},
    }
    records = [TASK, *(TASK | change | {"id": id} for id, change in changes.items())]
    folder, skipped = imported("vericoding", jsonl("tasks.jsonl", records))
    assert skipped == {
        "undefined": "does not resolve",
        "solved": "has no stub to implement",
        "rust": "is not Dafny",
    }
    rows = lines(folder / "implementation.jsonl")
    marks = {row["id"]: list(json.loads(row["meta"]).get("why", ())) for row in rows}
    assert marks == {
        "DA0__im": [],
        "weak__im": ["weak_spec"],
        "broken__im": ["unfair"],
        "placeholder__im": [],
        "axiom__im": ["unfair"],
        "opaque__im": ["unfair"],
    }
    row = rows[0]
    assert (row["orig_id"], row["output"]) == ("DA0", "")
    assert "Double a number." in user_message(row)
    assert not score(row, row["modified_input"]).passed
    assert score(row, row["modified_input"].replace(STUB, "{ r := x + x; }")).passed


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([TASK, TASK], r"tasks\.jsonl:2: the id 'DA0' is already used"),
        ([{"id": "DA0"}], r"tasks\.jsonl:1: the field `vc-spec` is missing"),
        ([], "there are no tasks here"),
    ],
)
def test_a_file_that_is_not_vericodings_is_refused_at_its_line(imported, jsonl, records, words):
    with pytest.raises(InputError, match=words):
        imported("vericoding", jsonl("tasks.jsonl", records))


def test_a_minif2f_row_carries_its_library_and_keeps_its_split(imported, tmp_path):
    include = 'include "../library.dfy"\n'
    files = {
        "definitions": "\ufefffunction {:axiom} log(x: real): real\r\n",
        "library": 'include "definitions.dfy"\nlemma {:axiom} LogOne() ensures log(1.0) == 0.0',
        "test/hard": include + "lemma hard() ensures log(1.0) <= 0.0 {}",
        "valid/easy": include + "lemma easy() ensures 1 + 1 == 2 {}",
        "example_solutions/other": "lemma other() {}",
    }
    for name, text in files.items():
        (path := tmp_path / f"mini/dataset/{name}.dfy").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    folder, skipped = imported("minif2f", tmp_path / "mini")
    [row] = lines(folder / "test/lemma-proof.jsonl")
    assert (row["id"], skipped) == ("hard__lp", {"easy": "passes as it stands"})
    assert not score(row, row["modified_input"]).passed
    proved = row["modified_input"].replace("{}", "{ LogOne(); }")
    assert score(row, 'include "../definitions.dfy"\n' + proved).passed

    folder, skipped = imported("minif2f", tmp_path / "mini/dataset", "--keep-trivial")
    [easy] = lines(folder / "valid/lemma-proof.jsonl")
    assert json.loads(easy["meta"])["trivial"] and not skipped
    with pytest.raises(InputError, match="no test/ or valid/"):
        imported("minif2f", tmp_path / "mini/dataset/test")
