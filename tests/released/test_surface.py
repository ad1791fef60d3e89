"""The Python names of docs/api.md, and each command's flags."""

import pkgutil

import pytest
from released import pins

from dafcheck.audit import ClaimResult, Finding, Report, Status, audit
from dafcheck.errors import DafcheckError, Fault, InputError
from dafcheck.guard import Rule, Verdict, Violation, check_edit
from dafcheck.tasks import PROMPTS, prompts, rewards, score, user_message


def cases(file, *keys):
    for release in pins.RELEASES:
        data = pins.read(release / file)
        for key in keys:
            data = data[key]
        for name, value in data.items():
            yield pytest.param(name, value, id=f"{release.name}-{name}")


@pytest.mark.parametrize(("name", "then"), list(cases("api.json", "functions")))
def test_a_function_keeps_its_parameters_and_gains_only_optional_ones(name, then):
    now = pins.parameters(pkgutil.resolve_name(name))
    assert [each for each in then if each not in now] == []
    positional = [each for each in then if each[1].startswith("POSITIONAL")]
    assert now[: len(positional)] == positional
    new = [each for each in now if each not in then and not each[1].startswith("VAR_")]
    assert [name for name, _, default in new if default is None] == []


@pytest.mark.parametrize(("name", "then"), list(cases("api.json", "enums")))
def test_a_string_enum_keeps_its_members(name, then):
    enum = pkgutil.resolve_name(name)
    assert issubclass(enum, str)
    assert {member: str(enum[member]) for member in then} == then


@pytest.mark.parametrize(("line", "then"), list(cases("flags.json")))
def test_a_command_keeps_its_flags_and_their_choices(space, line, then):
    program, *arguments = *line.split(), "--help"
    if program == "dafcheck":
        now = pins.flags(space.run(*arguments).out)
    else:
        now = pins.flags(pins.run_script(program, *arguments, folder=space.folder).stdout)
    assert then.keys() - now.keys() == set()
    for flag, takes in then.items():
        assert bool(now[flag]) == bool(takes), flag
        if isinstance(takes, list):
            assert isinstance(now[flag], list) and set(takes) <= set(now[flag]), flag


def test_the_errors_keep_their_root():
    assert issubclass(InputError, DafcheckError) and issubclass(Fault, DafcheckError)
    assert not issubclass(InputError, Fault) and not issubclass(Fault, InputError)


def test_an_audit_s_report_keeps_its_attributes(release, tmp_path):
    report = audit(tmp_path / "shop/claims.json", backend="none", replies=tmp_path / "shop/replies")
    then = pins.read(release / "reports/audit.json")
    assert isinstance(report, Report) and report.has_findings and report.compared
    assert {status: report.counts[Status(status)] for status in then["summary"]} == then["summary"]
    assert report.to_dict().keys() >= then.keys()
    for format in pins.read(release / "flags.json")["dafcheck audit"]["--format"]:
        assert "RefundAdds" in report.render(format)
    result = next(each for each in report.results if each.name == "RefundIsCovered")
    assert isinstance(result, ClaimResult) and result.status is Status.WAIVED
    assert result.requirement == "A refund never leaves the till short."
    assert isinstance(result.discrepancy, str) and isinstance(result.reading, str)
    assert not result.error
    assert result.location.file.endswith("shop.dfy") and result.location.line == 16
    finding = result.findings[0]
    assert isinstance(finding, Finding) and (finding.probe, finding.level) == ("trust", "defect")
    assert "assume" in finding.message and finding.location.line == 17
    assert isinstance(finding.evidence, str | None) and not finding.repair


def test_a_guard_s_verdict_keeps_its_attributes(release):
    verdict = check_edit(release / "edits/before.dfy", release / "edits/cheat.dfy")
    assert isinstance(verdict, Verdict) and verdict.accepted is False
    assert [each.endswith("cheat.dfy") for each in verdict.files] == [True]
    violation = verdict.violations[0]
    assert isinstance(violation, Violation) and violation.rule is Rule.SPEC_CHANGED
    assert isinstance(violation.message, str)
    assert violation.location.file.endswith("cheat.dfy") and violation.location.line == 8


def test_a_row_is_prompted_scored_and_rewarded_from_python(release):
    row = pins.read(release / "rows/loop-invariants.jsonl")[0]
    assert PROMPTS.keys() >= {path.stem for path in release.glob("rows/*.jsonl")} - {"skipped"}
    assert prompts.messages(row) == [
        {"role": "system", "content": PROMPTS[row["task"]]},
        {"role": "user", "content": user_message(row)},
    ]
    scored = score(row, row["output"])
    assert (scored.passed, scored.outcome, scored.reward) == (True, "passed", 1)
    assert isinstance(scored.reason, str)
    columns = {name: [value] for name, value in row.items()}
    assert rewards.trl_reward(completions=[row["output"]], **columns) == [1]
    reward = rewards.compute_score("dafcheck", row["output"], row)
    assert reward.items() >= {"score": 1, "acc": 1, "outcome": "passed"}.items()
