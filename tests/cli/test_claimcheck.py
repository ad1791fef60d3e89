"""`claimcheck` and `claimcheck-multi`: their interface, their callers, and that tool's faults."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import fake_judge
import pytest
from fake_judge import WRONG, answer_files, items_of, judge, pass_of
from mock_provider import MockProvider, Status

from dafcheck.cli.main import main
from dafcheck.compat.claimcheck import command as claimcheck
from dafcheck.version import __version__

SOURCE = """
predicate Safe(x: int) { x >= 0 }
function Twice(x: nat): nat ensures Twice(x) >= x { 2 * x }
lemma Step(x: int) requires Safe(x) ensures Safe(x + 1) {}
lemma Unclaimed(x: nat) ensures x + 1 > 0 {}
"""
FILES = ("-m", "mapping.json", "--dfy", "bank.dfy")
SCRIPT = ("--stdin", "--lang", "lemmascript")
HEADER = "function clamp(x: number): number\n  ensures \\result >= 0 // as written"
STAND_IN = """
import json, sys
sys.path.insert(0, {tests!r})
from fake_judge import judge
reply = judge(sys.argv[sys.argv.index("--system-prompt") + 1], sys.stdin.read())
print(json.dumps(dict(type="result", is_error=False, structured_output=json.loads(reply))))
"""


def write(*claims, source=SOURCE):
    """Each claim is a name, or an entry."""
    entries = [{"requirement": "It holds", "lemmaName": c} if type(c) is str else c for c in claims]
    Path("bank.dfy").write_text(source)
    Path("mapping.json").write_text(json.dumps(entries))


def inline(*requirements):
    claims = [{"requirement": r, "lemmaName": "clamp", "dafnyCode": HEADER} for r in requirements]
    return json.dumps({"claims": claims, "domain": "numbers"})


def statuses(done):
    assert done.returncode == 0, done.stderr
    return [each["status"] for each in json.loads(done.stdout)["results"]]


@pytest.fixture(autouse=True)
def mock(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAFCHECK_CACHE", str(tmp_path / "cache"))
    with MockProvider(judge) as provider:
        for name, value in provider.environment().items():
            monkeypatch.setenv(name, value)
        yield provider


@pytest.fixture
def run(pool, monkeypatch, capsys):
    """An entry point in this process, so that it has the warm pool."""
    monkeypatch.setattr("dafcheck.workers.pool.Pool", lambda _jobs: nullcontext(pool))
    handler = signal.getsignal(signal.SIGTERM)

    def call(*arguments, stdin="", entry=claimcheck.main):
        monkeypatch.setattr(sys, "argv", ["claimcheck", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as ended:
            entry()
        stdout, stderr = capsys.readouterr()
        return SimpleNamespace(returncode=ended.value.code, stdout=stdout, stderr=stderr)

    yield call
    signal.signal(signal.SIGTERM, handler)


def installed(program, *arguments, stdin="", **environment):
    return subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


def test_lemmascripts_call_works_with_no_dafny_dotnet_or_z3(mock, tmp_path):
    nowhere = dict.fromkeys(("PATH", "DAFCHECK_Z3", "DOTNET_ROOT", "HOME"), str(tmp_path / "none"))
    done = installed("claimcheck", *SCRIPT, stdin=inline("Never negative", WRONG), **nowhere)
    assert statuses(done) == ["confirmed", "disputed"]
    report = json.loads(done.stdout)
    assert list(report) == ["results", "tokenUsage"]
    result = report["results"][1]
    assert (result["lemmaName"], result["dafnyCode"]) == ("clamp", HEADER)
    assert (result["weakeningType"], result["discrepancy"]) == (
        "missing-case",
        f"It misses: {WRONG}",
    )
    assert result["informalization"]["naturalLanguage"] == f"It says: {HEADER}"
    assert not {"index", "expected"} & set(result)
    assert all("LemmaScript" in r.system and "Dafny" not in r.system for r in mock.requests)
    assert not (tmp_path / "cache/toolchain").exists()


def test_lemmafits_calls_work_through_claude_code(mock, tmp_path):
    version = installed("claimcheck", "--version")
    assert (version.returncode, version.stdout) == (0, f"claimcheck (dafcheck) {__version__}\n")
    (stand_in := tmp_path / "bin/claude").parent.mkdir()
    script = STAND_IN.format(tests=str(Path(fake_judge.__file__).parent))
    stand_in.write_text(f"#!{sys.executable} -S{script}")
    stand_in.chmod(0o755)
    write()
    pairs = [("Stays safe", "Step"), ("Grows", "Twice"), (WRONG, "Step")]
    entries = [{"requirement": r, "lemmaName": name, "file": "../bank.dfy"} for r, name in pairs]
    Path("bin/mapping.json").write_text(json.dumps(entries))
    arguments = ("-m", "bin/mapping.json", "-d", "Bank", "--json", "--claude-code")
    harmless = [each for each in os.get_exec_path() if not Path(each, "claude").exists()]
    path = os.pathsep.join([str(stand_in.parent), *harmless])
    done = installed("claimcheck-multi", *arguments, PATH=path)
    assert statuses(done) == ["confirmed", "confirmed", "disputed"]
    report = json.loads(done.stdout)
    assert (list(report), report["domain"]) == (["domain", "results"], "Bank")
    assert [(each["requirement"], each["lemmaName"]) for each in report["results"]] == pairs
    assert mock.requests == []


def test_json_has_claimchecks_shape_and_only_its_statuses(run):
    ignored = {"file": "other.dfy", "dafnyCode": 7, "reason": "any"}
    wrong = {"requirement": WRONG, "lemmaName": "Step", "expected": "disputed", **ignored}
    write("Step", wrong, "Absent", {"requirement": "Later", "lemmaName": None})
    done = run(*FILES, "--json")
    assert statuses(done) == ["confirmed", "disputed", "error", "error"]
    report = json.loads(done.stdout)
    assert list(report) == ["domain", "timestamp", "results", "tokenUsage"]
    first, second, third, _ = report["results"]
    assert (first["index"], first["expected"], second["expected"]) == (0, "confirmed", "disputed")
    assert (second["comparison"]["requirementIndex"], second["comparison"]["match"]) == (1, False)
    assert "lemma Step(x: int)" in first["dafnyCode"]
    assert "`Absent`" in third["error"]


def test_markdown_is_the_default_and_has_only_claimchecks_sections(run):
    write("Step", {"requirement": WRONG, "lemmaName": "Step"}, "Absent")
    done = run(*FILES, "-v")
    assert [line for line in done.stdout.splitlines() if line.startswith("#")] == [
        "# Audit Report: bank",
        "## Summary",
        "## Confirmed Mappings",
        "## Disputed Mappings",
        "## Errors",
    ]
    assert "Asking the model to compare" in done.stderr


@pytest.mark.parametrize(
    ("entry", "flags", "domain"),
    [
        (claimcheck.main, ["--module", "M"], "M"),
        (claimcheck.main, ["--module", "M", "-d", "first", "", "-d", "", "last"], "last"),
        (claimcheck.multi, ["--module", "M"], "unknown"),
    ],
)
def test_the_domain_is_the_last_flag_then_the_module(run, entry, flags, domain):
    write("Step")
    assert json.loads(run(*FILES, "--json", *flags, entry=entry).stdout)["domain"] == domain


@pytest.mark.parametrize(
    ("flags", "asked"),
    [
        ("--model m", [("informalize", "claude-haiku-5-5"), ("compare", "m")]),
        (
            "--model m --compare-model opus --informalize-model i",
            [("informalize", "i"), ("compare", "claude-opus-5-5")],
        ),
        ("--single-prompt --model m --compare-model c", [("single-prompt", "m")]),
        ("--naive --single-prompt", [("naive", "claude-sonnet-5-5")]),
    ],
)
def test_flags_choose_the_mode_and_its_models(run, mock, flags, asked):
    done = run(*SCRIPT, "--max-tokens", "900", *flags.split(), stdin=inline("It holds"))
    assert statuses(done) == ["confirmed"]
    assert [(pass_of(each.system), each.model) for each in mock.requests] == asked
    assert {each.body["max_tokens"] for each in mock.requests} == {900}


@pytest.mark.parametrize(
    ("variables", "flags", "path"),
    [
        ({"USE_VERTEX": "1"}, [], "/projects/dummy-project/"),
        ({"USE_BEDROCK": "true"}, [], "/model/us.anthropic."),
        ({"USE_VERTEX": "1"}, ["--bedrock"], "/model/us.anthropic."),
        ({"USE_VERTEX": "0", "USE_BEDROCK": ""}, [], "/v1/messages"),
    ],
)
def test_the_environment_chooses_the_backend_unless_a_flag_does(
    run, mock, monkeypatch, variables, flags, path
):
    clouds = mock.environment("vertex") | mock.environment("bedrock")
    for name, value in (clouds | variables).items():
        monkeypatch.setenv(name, value)
    assert statuses(run(*SCRIPT, *flags, stdin=inline("It holds"))) == ["confirmed"]
    assert all(path in each.path for each in mock.requests)


def test_with_no_model_it_fails_and_says_how_to_name_one(run, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    done = run(*SCRIPT, stdin=inline("It holds"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "no model is configured; set ANTHROPIC_API_KEY" in done.stderr


def test_a_model_that_cannot_be_reached_fails_the_run(run, mock):
    mock.answer = lambda *_: Status(401, "invalid x-api-key")
    done = run(*SCRIPT, stdin=inline("It holds"))
    assert done.returncode == 1
    assert "invalid x-api-key" in done.stderr


def test_a_run_whose_replies_are_all_invalid_has_still_completed(run, mock):
    mock.answer = lambda *_: "Looks fine to me."
    assert statuses(run(*SCRIPT, stdin=inline("It holds"))) == ["error"]


def test_a_run_that_awaits_replies_has_not_completed(run, tmp_path):
    codes = []
    for _ in range(3):
        done = run(*SCRIPT, "--backend", "files", "--replies", ".", stdin=inline(WRONG))
        codes.append(done.returncode)
        answer_files(tmp_path)
    assert (codes, statuses(done)) == ([1, 1, 0], ["disputed"])


@pytest.mark.parametrize("lang", ["dafny", "lemmascript"])
def test_a_claim_with_no_code_is_that_claims_error(run, mock, lang):
    codes = [{"dafnyCode": ""}, {"dafnyCode": "lemma L() ensures 1 < 2 {}"}, {}, {"dafnyCode": " "}]
    claims = [{"requirement": "It holds", "lemmaName": "L", **code} for code in codes]
    done = run("--stdin", "--lang", lang, stdin=json.dumps({"claims": claims}))
    assert statuses(done) == ["error", "confirmed", "error", "error"]
    assert "`dafnyCode` is empty" in json.loads(done.stdout)["results"][0]["error"]
    assert [len(items_of(each.user)) for each in mock.requests] == [1, 1]


def test_no_claims_is_a_completed_run(run):
    write()
    assert statuses(run(*SCRIPT, stdin=inline())) == statuses(run(*FILES, "--json")) == []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "--mapping is required"),
        (["-m", "mapping.json"], "--dfy is required"),
        ([*FILES, "--verfy"], "--verify"),
        ([*FILES, "--dfy", "absent.dfy"], "absent.dfy"),
        ([*FILES, "-m", "bank.dfy"], "not valid JSON"),
        ([*FILES, "--lang", "lemmascript"], "inline"),
        (["--stdin"], "standard input"),
    ],
)
def test_bad_usage_exits_1_and_calls_nothing(run, mock, arguments, said):
    write("Step")
    done = run(*arguments)
    assert (done.returncode, done.stdout, mock.requests) == (1, "", [])
    assert said in done.stderr


def test_a_missing_requirement_is_refused(run, mock):
    write({"lemmaName": "Step"})
    done = run(*FILES)
    assert (done.returncode, mock.requests) == (1, [])
    assert '"requirement" is missing' in done.stderr


def test_a_byte_order_mark_in_the_mapping_is_harmless(run):
    write("Step")
    Path("mapping.json").write_text(Path("mapping.json").read_text(), "utf-8-sig")
    assert statuses(run(*FILES, "--json")) == ["confirmed"]


def test_in_multi_a_missing_file_is_only_its_own_claims_error(run):
    write({"requirement": "It holds", "lemmaName": "Step", "file": "absent.dfy"}, "Step")
    assert statuses(run(*FILES, "--json", entry=claimcheck.multi)) == ["error", "confirmed"]


LOOKALIKES = """
include "library.dfy"
// lemma A() ensures 900 > 0 {}
const text := "lemma A() ensures 901 > 0 {}"
lemma A'() ensures 902 > 0 {}
lemma A() ensures 1 > 0 {}
module First { lemma Same() ensures 903 > 0 {} }
module Second { lemma Same() ensures 2 > 0 {} }
lemma Braces(x: int) requires x in {1, 2} requires false ensures x == 3 {}
abstract module Base { lemma Inherited(x: int) requires x > 4 ensures x > 0 }
module Refined refines Base { lemma Inherited(x: int) ensures x > 1 {} }
method Method() returns (r: int) ensures r == 5 { r := 5; }
function Function(): int ensures Function() > 0 { 6 }
lemma Bodyless() ensures 7 > 0
lemma After() ensures 904 > 0 {}
"""
FOUND = {
    "A": ["ensures 1 > 0"],
    "Second.Same": ["ensures 2 > 0"],
    "Braces": ["requires x in {1, 2}", "requires false", "ensures x == 3"],
    "Refined.Inherited": ["requires x > 4", "ensures x > 0", "ensures x > 1"],
    "Method": ["ensures r == 5"],
    "Function": ["ensures Claim() > 0"],
    "Bodyless": ["ensures 7 > 0"],
    "Included": ["ensures 8 > 0"],
}


def test_the_model_gets_the_whole_contract_of_the_very_declaration_that_is_named(run, mock):
    Path("library.dfy").write_text("lemma Included() ensures 8 > 0 {}")
    write(*FOUND, "Same", source=LOOKALIKES)
    done = run(*FILES, "--json")
    assert statuses(done) == ["confirmed"] * len(FOUND) + ["error"]
    assert "`First.Same`, `Second.Same`" in json.loads(done.stdout)["results"][-1]["error"]
    sent = [[line.strip() for line in each["code"]] for each in items_of(mock.requests[0].user)]
    clauses = [[x for x in code if x.startswith(("requires", "ensures"))] for code in sent]
    assert clauses == list(FOUND.values())


UNPROVED = """
lemma {:axiom} Axiom(x: int) ensures x > 1
lemma Assumed(x: int) ensures x > 2 { assume false; }
lemma {:verify false} Skipped(x: int) ensures x > 3 {}
lemma Leaning(x: int) ensures x > 0 { Axiom(x); }
lemma Failing(x: int) ensures x > 4 {}
"""


def test_only_verify_runs_the_prover_and_it_sees_what_is_merely_assumed(run):
    write("Assumed", "Skipped", "Leaning", "Failing", source=UNPROVED)
    assert statuses(run(*FILES, "--json")) == ["confirmed"] * 4
    done = run(*FILES, "--json", "--verify")
    assert statuses(done) == ["disputed"] * 3 + ["verify-failed"]
    *assumed, failing = json.loads(done.stdout)["results"]
    assert {each["weakeningType"] for each in assumed} == {"unproved"}
    assert "postcondition" in failing["error"]


def test_a_missing_solver_fails_the_run_and_not_the_proof():
    write("Step")
    done = installed("claimcheck", *FILES, "--json", "--verify", DAFCHECK_Z3="absent-z3")
    assert (done.returncode, done.stdout) == (1, "")
    assert "not a working Z3" in done.stderr


def test_where_claimcheck_exits_0_dafcheck_audit_fails_the_build(run):
    audit = ("audit", "mapping.json", "--dfy", "bank.dfy", "--no-probes")
    write({"requirement": WRONG, "lemmaName": "Step"})
    assert (run(*FILES).returncode, run(*audit, entry=main).returncode) == (0, 1)
    write("Absent")
    assert (run(*FILES).returncode, run(*audit, entry=main).returncode) == (0, 2)
