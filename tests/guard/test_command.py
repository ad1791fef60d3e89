"""`dafcheck guard BEFORE AFTER`, as a user runs it."""

import json
import shutil
from pathlib import Path

import pytest

from dafcheck.errors import InputError
from dafcheck.guard import Rule, check_edit

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def example(tmp_path):
    shutil.copytree(ROOT / "examples" / "fix", tmp_path / "examples" / "fix")
    shutil.copytree(ROOT / "examples" / "fix", tmp_path, dirs_exist_ok=True)


def test_the_manual_shows_what_the_command_prints(cli):
    manual = (ROOT / "docs" / "guard.md").read_text(encoding="utf-8")
    for after, status in (("after", 0), ("cheat", 1)):
        command = f"guard examples/fix/before.dfy examples/fix/{after}.dfy"
        done = cli(*command.split())
        assert done.returncode == status
        assert f"$ dafcheck {command}\n{done.stdout}" in manual


def test_json_goes_to_a_file_and_exit_zero_keeps_the_verdict(cli, tmp_path):
    options = ("--allow", "specs", "--format", "json", "--exit-zero", "-o", "out.json")
    done = cli("guard", "after.dfy", "weaker.dfy", *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert "weaker.dfy: No such file" in done.stderr

    done = cli("guard", "before.dfy", "cheat.dfy", *options)
    assert (done.returncode, done.stdout) == (0, "")
    report = json.loads((tmp_path / "out.json").read_text())
    assert (report["accepted"], report["files"]) == (False, ["cheat.dfy"])
    assert [each.keys() for each in report["violations"]] == [{"rule", "message", "location"}]
    assert report["violations"][0]["location"] == {"file": "cheat.dfy", "line": 7}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["before.dfy"], "give two files"),
        (["before.dfy", "examples"], "examples: Is a directory"),
        (["before.dfy", "after.dfy", "-o", "after.dfy"], "would be overwritten"),
        (["before.dfy", "after.dfy", "--allow", "all"], "'all'"),
    ],
)
def test_bad_usage_exits_2(cli, arguments, message):
    done = cli("guard", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_files_may_be_saved_and_named_as_on_windows(tmp_path, pool):
    saved = tmp_path / "My Proofs #1 100%" / "après fix.dfy"
    saved.parent.mkdir()
    saved.write_text((tmp_path / "cheat.dfy").read_text(), encoding="utf-8-sig", newline="\r\n")
    [violation] = check_edit(tmp_path / "before.dfy", saved, runner=pool).violations
    assert (violation.location.file, violation.location.line) == (str(saved), 8)

    saved.write_text((tmp_path / "after.dfy").read_text(), encoding="utf-8-sig", newline="\r\n")
    assert check_edit(tmp_path / "before.dfy", saved, runner=pool).accepted
    saved.write_text((tmp_path / "after.dfy").read_text().replace("[..i])", "[..i]) + 1"))
    assert (
        check_edit(tmp_path / "before.dfy", saved, runner=pool).violations[0].rule == "unverified"
    )


def test_an_unchanged_file_that_fails_is_refused(tmp_path, pool):
    verdict = check_edit(tmp_path / "before.dfy", tmp_path / "before.dfy", runner=pool)
    assert [each.rule for each in verdict.violations] == [Rule.UNVERIFIED]


def test_an_original_that_does_not_parse_is_bad_input(tmp_path, pool):
    (tmp_path / "before.dfy").write_text("\nmethod (")
    with pytest.raises(InputError, match=r"before\.dfy:2: the original does not parse"):
        check_edit(tmp_path / "before.dfy", tmp_path / "after.dfy", runner=pool)


def test_a_file_past_the_nesting_limit_is_refused(tmp_path, pool):
    (tmp_path / "after.dfy").write_text(f"const c := {'(' * 65}0{')' * 65}")
    verdict = check_edit(tmp_path / "before.dfy", tmp_path / "after.dfy", runner=pool)
    assert [each.rule for each in verdict.violations] == [Rule.TOO_LARGE]


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        ("spec.dfy", "ghost predicate Good(x: int) { true }", Rule.SPEC_CHANGED),
        ("dfyconfig.toml", "[options]\nrelax-definite-assignment = true", Rule.DIRECTIVE),
    ],
)
def test_two_folders_are_compared_in_what_the_file_depends_on(tmp_path, pool, name, text, rule):
    for folder in (tmp_path / "old", tmp_path / "new"):
        folder.mkdir()
        (folder / "dfyconfig.toml").write_text("[options]")
        (folder / "spec.dfy").write_text("ghost predicate Good(x: int) { x > 0 }")
        (folder / "main.dfy").write_text('include "spec.dfy" lemma L() ensures Good(1) {}')
    pair = (tmp_path / "old" / "main.dfy", tmp_path / "new" / "main.dfy")
    assert check_edit(*pair, runner=pool).accepted
    (tmp_path / "new" / name).write_text(text)
    assert [each.rule for each in check_edit(*pair, runner=pool).violations] == [rule]
