"""Building the default tasks. The example corpus is built once, and looked at from every side."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
from built_rows import build, lines, reasons

from dafcheck.errors import Fault, InputError
from dafcheck.tasks import PROMPTS, score, user_message
from dafcheck.tasks.building.drafts import draft
from dafcheck.tasks.building.search import BREAKS
from dafcheck.tasks.rewards import compute_score
from dafcheck.tasks.verdict import DEFAULT_TASKS, Task
from dafcheck.workers.faults import Crash

CORPUS = Path(__file__).parents[2] / "examples/corpus"


def rows_in(folder):
    return [row for task in DEFAULT_TASKS for row in lines(folder / f"{task}.jsonl")]


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def built(pool, tmp_path_factory):
    return build(pool, CORPUS, tmp_path_factory.mktemp("rows"), "--test-fraction=0.3", "--verl")


@pytest.fixture
def corpus(tmp_path):
    def write(**programs):
        (tmp_path / "programs").mkdir()
        for name, text in programs.items():
            (tmp_path / f"programs/{name}.dfy").write_text(text, errors="surrogateescape")
        return tmp_path / "programs"

    return write


def test_each_program_has_a_row_or_a_reason_for_each_task(built):
    rows = rows_in(built)
    seen = [(each["test_file"], each["task"]) for each in rows + lines(built / "skipped.jsonl")]
    assert sorted(seen) == sorted(
        (p.name, task) for p in CORPUS.glob("*.dfy") for task in DEFAULT_TASKS
    )
    assert {row["task"] for row in rows} == set(DEFAULT_TASKS)
    assert {row["orig_id"] for row in rows if row["task"] == "termination"} == {"gcd", "range_sum"}


def test_no_comment_or_local_path_is_in_a_row(built):
    for row in rows_in(built):
        assert "//" not in row["modified_input"] + row["output"]
        assert bool(row["error"]) == (row["task"] == "proof-repair")
        assert not row["error"] or re.match(r"program\.dfy\(\d+,\d+\): Error", row["error"])


def test_every_output_passes_and_only_a_trivial_input(built):
    chosen = [row for row in rows_in(built) if row["orig_id"] in ("gcd", "stack")]
    marks = [json.loads(row["meta"])["trivial"] for row in chosen]
    assert set(marks) == {True, False}
    assert all(score(row, row["output"]).passed for row in chosen)
    assert [score(row, row["modified_input"]).passed for row in chosen] == marks


def test_the_seed_picks_among_all_four_ways_of_breaking_a_hint(pool, answer):
    program = answer.passed.replace("i <= n", "0 <= i && i <= n")
    made = {}
    for seed in range(40):
        each = pool.run(draft, Task.PROOF_REPAIR, program, seed)
        made[each.meta["broken"]["how"]] = each
        if made.keys() == BREAKS.keys():
            break
    assert "invariant" not in made["deleted"].modified_input
    assert "    invariant 0 <= i\n" in made["conjunct-dropped"].modified_input
    assert "1 <= i &&" in made["literal-changed"].modified_input
    assert " < " in made["strictness-flipped"].meta["broken"]["into"]


def test_the_prompts_show_the_input_and_not_the_answer(built):
    for row in rows_in(built):
        message = user_message(row)
        assert row["modified_input"] in message and row["error"] in message
        assert row["output"] not in message
        assert "`assume`" in PROMPTS[row["task"]] and "$" not in PROMPTS[row["task"]]


def test_a_split_holds_out_whole_programs(built):
    train, test = (rows_in(built / side) for side in ("train", "test"))
    held = {row["orig_id"] for row in test}
    assert len(held) == 2 and not held & {row["orig_id"] for row in train}
    assert sorted(map(str, train + test)) == sorted(map(str, rows_in(built)))


def test_programs_that_differ_only_in_layout_and_names_stay_on_one_side(
    runner, corpus, answer, tmp_path
):
    twin = "// The same.\n" + answer.passed.replace("i <= n", "(i <= n);").replace("  ", "\t")
    twin = re.sub(r"\bi\b", "done", twin).replace("Count", "Other")
    programs = corpus(a=answer.passed, b=twin, c=answer.passed.replace("i + 1", "1 + i"))
    for seed in "012":
        flags = ("--task=loop-invariants", "--test-fraction=0.5", f"--seed={seed}")
        held = lines(
            build(runner, programs, tmp_path / "rows", *flags) / "test/loop-invariants.jsonl"
        )
        assert [row["orig_id"] for row in held] in (["a", "b"], ["c"])


def test_datasets_loads_the_card_offline(built, tmp_path):
    code = (
        "import datasets, sys; print(datasets.load_dataset(sys.argv[1], 'proof-repair').num_rows)"
    )
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    shown = subprocess.check_output([sys.executable, "-c", code, built], env=os.environ | offline)
    counts = {side: len(lines(built / side / "proof-repair.jsonl")) for side in ("train", "test")}
    assert shown.decode().strip() == str(counts)
    assert "Dafny 4.11.0" in (built / "README.md").read_text()


def test_the_verl_export_feeds_the_verl_reward(built):
    records = pyarrow.parquet.read_table(built / "verl/test.parquet").to_pylist()
    rows = rows_in(built / "test")
    assert [each["extra_info"]["id"] for each in records] == [row["id"] for row in rows]
    first, truth = records[0], records[0]["reward_model"]["ground_truth"]
    assert [message["role"] for message in first["prompt"]] == ["system", "user"]
    assert compute_score(first["data_source"], rows[0]["output"], truth)["score"] == 1


def test_the_bytes_do_not_depend_on_the_workers(runner, cli, corpus, answer, tmp_path):
    programs = corpus(count=answer.passed, gcd=(CORPUS / "gcd.dfy").read_text())
    flags = ("--no-cache", "--verl", "--test-fraction=0.5")
    done = cli("tasks", "build", programs, "-o", "one", "--jobs=1", *flags)
    assert done.returncode == 0, done.stderr
    assert contents(tmp_path / "one") == contents(build(runner, programs, tmp_path / "two", *flags))


def test_a_build_resumes_with_only_what_it_had_not_finished(runner, corpus, answer, tmp_path):
    programs = corpus(a=answer.passed, b=answer.passed.replace("Count", "Unlucky"))
    flags = ("--no-cache", "--task=loop-invariants")
    runner.poison = "Unlucky"
    with pytest.raises(Fault, match=r"retry the faults. The first: b\.dfy"):
        build(runner, programs, tmp_path / "rows", *flags)
    runner.poison, runner.jobs = None, 0
    folder = build(runner, programs, tmp_path / "rows", *flags)
    assert (len(lines(folder / "loop-invariants.jsonl")), runner.jobs) == (2, 2)
    assert not list(folder.glob(".*"))


def test_a_program_that_cannot_be_used_is_one_line_with_its_reason(
    runner, corpus, answer, tmp_path
):
    programs = corpus(
        good=answer.passed,
        wrong=answer.unverified,
        garbled="method {",
        untyped="const c: int := true",
        latin="// \udce9",
        unchecked="lemma {:verify false} L() ensures false {}",
        crashing="method Crashes() {}",
    )
    runner.poison, runner.failure = "Crashes", Crash("stack overflow")
    folder = build(runner, programs, tmp_path / "rows", "--task=loop-invariants")
    assert {name: why.partition(":")[0] for name, why in reasons(folder).items()} == {
        "wrong.dfy": "does not verify",
        "garbled.dfy": "does not parse",
        "untyped.dfy": "does not resolve",
        "latin.dfy": "unreadable",
        "unchecked.dfy": "switches verification off",
        "crashing.dfy": "crashes Dafny",
    }


def test_a_build_does_not_overwrite_what_it_did_not_make(runner, tmp_path):
    (tmp_path / "README.md").write_text("Mine")
    with pytest.raises(InputError, match="not from an earlier build"):
        build(runner, CORPUS, tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine"


def test_one_file_is_built_alone_and_no_omission_is_mentioned(pool, corpus, tmp_path, capsys):
    text = "method Next(x: int) returns (r: int) ensures r == x + 1 { r := x + 1; }"
    file = corpus(next=text, other=text) / "next.dfy"
    folder = build(pool, file, tmp_path / "rows", "--task=implementation")
    assert [row["test_file"] for row in lines(folder / "implementation.jsonl")] == ["next.dfy"]
    assert capsys.readouterr().err.endswith("Used 1 of 1 program.\n")
