import json

import pyarrow.parquet
import pytest

from dafcheck.errors import InputError
from dafcheck.tasks.answers import read_answers
from dafcheck.tasks.rows import Row, read_rows


@pytest.mark.parametrize(
    "layout",
    ["\ufeffA\nB\n", "A\r\nB\r\n", "A\rB\r", "\nA\n \n\nB", "\ufeffA\n\ufeffB\n", "  A \n\tB\n"],
)
def test_rows_are_the_same_however_the_file_was_saved(tmp_path, row, layout):
    rows = [row | {"id": "é\u2028"}, row | {"id": "second"}]
    first, second = (json.dumps(each, ensure_ascii=False) for each in rows)
    path = tmp_path / "my rows.jsonl"
    path.write_bytes(layout.translate({ord("A"): first, ord("B"): second}).encode())
    assert list(read_rows([path]).values()) == [Row.of(each) for each in rows]


def test_parquet_with_empty_cells_and_numbered_rows_is_read(tmp_path, row):
    table = pyarrow.Table.from_pylist([row | {"id": 7, "error": None, "meta": {"trivial": True}}])
    pyarrow.parquet.write_table(table, tmp_path / "rows.parquet")
    found = read_rows([tmp_path])["7"]
    assert (found.output, found.error, found.trivial) == (row["output"], "", True)


def test_a_folder_gives_its_rows_and_not_its_answers_or_splits(tmp_path, jsonl, row):
    jsonl("rows.jsonl", [row])
    jsonl("train/rows.jsonl", [row])
    jsonl("termination.jsonl", [])
    jsonl("answers.jsonl", [{"id": row["id"], "answer": ""}])
    jsonl("skipped.jsonl", [{"test_file": "a.dfy", "task": None, "reason": "no"}])
    assert list(read_rows([tmp_path, tmp_path / "rows.jsonl"])) == [row["id"]]


def test_a_download_with_its_rows_in_subfolders_is_read(tmp_path, jsonl, row):
    jsonl("data/loop-invariants/train.jsonl", [row])
    assert list(read_rows([tmp_path])) == [row["id"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"id": "a", ', r"rows.jsonl:3:\d+: this is not valid JSON"),
        (b"[1]", "rows.jsonl:3: expected JSON Lines"),
        (b'{"id": "\xe9"}', "rows.jsonl:3: this is not UTF-8"),
        (b'{"id": "a"}', "rows.jsonl:3: the field `task` is missing"),
        (b'{"id": "a", "task": "chess"}', "rows.jsonl:3: `task` should be 'loop-inv.*not 'chess'"),
        (None, "rows.jsonl:3: the id 'count__li' is already used at .*rows.jsonl:1"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(jsonl, row, line, message):
    path = jsonl("rows.jsonl", [row])
    path.write_bytes(path.read_bytes() + b"\n" + (line or path.read_bytes()))
    with pytest.raises(InputError, match=message):
        read_rows([path])


@pytest.mark.parametrize(
    ("name", "message"),
    [("rows.jsonl", "no rows here"), ("rows.parquet", "not a sound Parquet"), (None, "No such")],
)
def test_an_empty_or_missing_file_is_an_error(tmp_path, name, message):
    if name:
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=message):
        read_rows([tmp_path / (name or "absent")])


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([{"id": "other", "answer": ""}], "answers.jsonl:1: no row has the id 'other'"),
        ([{"id": "count__li", "answer": None}], "answers.jsonl:1: `answer` should be a valid str"),
        ([], "answers.jsonl: there are no answers"),
    ],
)
def test_a_bad_answer_is_named_by_file_and_line(jsonl, row, answers, message):
    with pytest.raises(InputError, match=message):
        read_answers(jsonl("answers.jsonl", answers), {row["id"]: Row.of(row)})


@pytest.mark.parametrize("meta", ["", "{}", "[]", "7", "not JSON", '{"trivial": "false"}'])
def test_a_row_that_is_not_marked_is_not_known_to_be_trivial_or_not(row, meta):
    assert Row.of(row | {"meta": meta}).trivial is None
