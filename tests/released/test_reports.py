"""Each command of a release's `commands.json`, against the report that the release gave."""

import shlex

import pytest
from released import pins

CASES = [
    pytest.param(release, name, command, id=f"{release.name}-{name}")
    for release in pins.RELEASES
    for name, command in pins.read(release / "commands.json").items()
]


@pytest.mark.parametrize(("release", "name", "command"), CASES, indirect=["release"])
def test_a_report_keeps_its_fields_its_verdicts_and_its_exit_code(release, space, name, command):
    program, *arguments = shlex.split(command["line"])
    stdin = (release / command["stdin"]).read_text("utf-8") if "stdin" in command else ""
    if program == "dafcheck":
        done = space.run(*arguments, stdin=stdin)
        code, out, err = done.code, done.out, done.err
    else:
        done = pins.run_script(program, *arguments, folder=space.folder, stdin=stdin)
        code, out, err = done.returncode, done.stdout, done.stderr
    path = release / "reports" / name
    assert out, err
    assert pins.losses(pins.read(path), pins.parse(out, path.suffix)) == []
    assert code == command["exit"], err


@pytest.mark.parametrize(
    "now",
    [
        {"results": []},
        {"results": [{"message": "m"}]},
        {"results": [{"status": "unjudged", "message": "m"}]},
        {"results": [{"status": "confirmed", "message": None}]},
    ],
)
def test_a_lost_result_or_field_and_another_verdict_or_type_are_noticed(now):
    assert pins.losses({"results": [{"status": "confirmed", "message": "m"}]}, now)


def test_a_new_field_a_new_finding_and_a_reworded_message_are_allowed():
    then = {"findings": [{"probe": "trust", "message": "m"}]}
    now = {"findings": [{"probe": "new"}, {"probe": "trust", "message": "n"}], "more": 1}
    assert pins.losses(then, now) == []
