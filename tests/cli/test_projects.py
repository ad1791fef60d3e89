"""`explain` and `audit` on folders and projects: options, trust, baselines and ignores."""

import json

import pytest
from fake_judge import answer_files

from dafcheck.audit import explain
from dafcheck.audit.explanation import Explanation
from dafcheck.errors import InputError

GOOD = "function Up(n: nat): nat { n + 1 }\nlemma Good(n: nat) ensures Up(n) == n + 1 {}\n"
EMPTY = "lemma Empty(n: nat) requires n < 0 ensures n == 1 {}\n"
LAZY = "method Pick(n: nat) returns (r: nat)\n  ensures r <= n\n{ r := n / 2; }\n"
OLD = 'function method One(): nat { |"\\uD800"| }\nlemma L() ensures One() == 1 {}\n'
AXIOM = """
    module Base {
      function Size(): nat
      lemma {:axiom} Small() ensures Size() < 10
    }
    lemma A() ensures Base.Size() < 11 { Base.Small(); }
    lemma B() ensures Base.Size() < 12 { Base.Small(); }
"""


def report(space, *arguments):
    done = space.run("explain", *arguments, "--format", "json")
    assert done.out, done.err
    return json.loads(done.out) | {"code": done.code}


def names(data):
    return [result["lemmaName"] for result in data["results"]]


def test_a_folder_shows_only_findings_and_an_unreadable_file_costs_only_itself(space):
    space.write("src/good.dfy", GOOD)
    space.write("src/my dir/empty.dfy", EMPTY)
    space.write("src/broken.dfy", "lemma (")
    space.write("src/.hidden/copy.dfy", EMPTY)
    done = space.run("explain", "src")
    assert done.code == 2
    assert "Good" not in done.out and "Empty  src/my dir/empty.dfy:1" in done.out
    assert "src/broken.dfy\n  skipped: Dafny 4.11.0 cannot read" in done.out
    assert "3 files: 2 read, 1 skipped because of an error in the input.\n2 contracts" in done.out
    assert "Good  src/good.dfy:2\n  For every" in space.run("explain", "src", "--readings").out
    for form in ("json", "markdown", "html", "sarif", "junit"):
        assert "broken.dfy" in space.run("explain", "src", "--format", form).out
    assert names(report(space, "src/good.dfy", "src/my dir")) == ["Good", "Empty"]
    assert space.run("explain", "src/good.dfy", "--findings-only").out.startswith("1 contract")


def test_a_name_goes_before_a_folder_that_is_spelled_alike(space):
    space.write("a.dfy", GOOD + EMPTY)
    space.write("Good/b.dfy", LAZY)
    assert names(report(space, "a.dfy", "Good")) == ["Good"]


def test_a_projects_files_share_jobs_and_outlive_a_broken_one(space):
    space.write("dfyconfig.toml", 'includes = ["src/*.dfy"]\nexcludes = ["src/not.dfy"]')
    space.write("src/not.dfy", EMPTY)
    space.write("src/base.dfy", "module Base { function Up(n: nat): nat { n + 1 } }")
    for n in range(3):
        space.write(
            f"src/m{n}.dfy",
            f"module M{n} {{ import Base lemma L{n}() ensures Base.Up(0) == 1 {{}} }}",
        )
    assert names(report(space, "dfyconfig.toml")) == ["L0", "L1", "L2"]
    assert space.runner.jobs == 3  # One lists the files, and two examine the four.
    space.write("src/m1.dfy", "module (")
    data = report(space, "dfyconfig.toml")
    assert names(data) == ["L0", "L2"]
    assert [file["file"] for file in data["skipped"]] == ["src/m1.dfy"]


def test_an_interrupt_keeps_the_finished_files(space, monkeypatch):
    def interrupted(self, run=Explanation.run):
        yield next(run(self))
        raise KeyboardInterrupt

    space.write("a.dfy", GOOD)
    space.write("b.dfy", GOOD)
    monkeypatch.setattr(Explanation, "run", interrupted)
    data = report(space, ".")
    assert (data["code"], names(data)) == (130, ["Good"])
    assert [file["cause"] for file in data["skipped"]] == ["interrupted"]


def test_a_definition_is_stated_once(space):
    space.write("a.dfy", GOOD + "lemma More(n: nat) ensures Up(Up(n)) == n + 2 {}")
    assert space.run("explain", "a.dfy").out.count("Where:") == 1


def test_an_error_names_the_flags_that_mend_it_and_they_do(space):
    space.write("a.dfy", OLD)
    flags = space.run("explain", "a.dfy").err.partition("Dafny can read it with ")[2].split()
    assert sorted(flags) == [
        "--dafny-option=--function-syntax=3",
        "--dafny-option=--unicode-char=false",
    ]
    assert space.run("explain", "a.dfy", *flags).code == 0
    space.write("old.toml", "[options]\nfunction-syntax = 3\nunicode-char = false")
    assert space.run("explain", "a.dfy", "--project", "old.toml").code == 0


def test_a_file_outside_its_nearest_project_is_read_without_it(space):
    space.write("dfyconfig.toml", 'includes = ["src/*.dfy"]\n[options]\nfunction-syntax = 3')
    source = GOOD + "method M() { var x := Up(1); print x; }"
    space.write("scratch/a.dfy", source)
    done = space.run("explain", "scratch/a.dfy")
    assert done.code == 0 and "was read without dfyconfig.toml" in done.out
    space.write("src/a.dfy", source)
    assert space.run("explain", "src/a.dfy").code == 2


@pytest.mark.parametrize("flag", ["--no-verify", "--dafny-option=--filter-symbol=None"])
def test_a_claim_whose_proof_is_not_checked_is_never_confirmed(space, flag):
    space.write("a.dfy", "function F(n: nat): nat { n }\nlemma Wrong(n: nat) ensures F(n) == 7 {}")
    space.claim("Wrong")
    audit = ("audit", "claims.json", "--backend", "files", "--replies", "r", flag, "--format=json")
    for _ in range(2):
        space.run(*audit)
        answer_files(space.folder / "r")
    data = json.loads(space.run(*audit).out)
    assert (data["results"][0]["status"], data["results"][0]["comparison"]["match"]) == (
        "unjudged",
        True,
    )
    assert "proofs were not checked" in data["notes"][0]


def test_the_advice_for_a_limit_works(space):
    space.write("a.dfy", GOOD)
    space.write("dfyconfig.toml", "[options]\nresource-limit = 10")
    done = space.run("explain", "a.dfy")
    [flag] = {word.rstrip(",") for word in done.out.split() if word.startswith("--dafny-option")}
    assert (done.code, space.run("explain", "a.dfy", flag).code) == (1, 0)


def test_dafnys_warnings_and_a_failure_under_no_contract_are_shown(space):
    space.write("a.dfy", GOOD + "method M() { assume false; }\nmethod N() { assert false; }")
    out = space.run("explain", "a.dfy").out
    assert "Dafny warns:\n  a.dfy:3: assume statement" in out
    assert "a.dfy:4: Dafny does not verify `N`" in out
    jobs = space.runner.jobs
    assert (space.run("explain", "a.dfy").out, space.runner.jobs) == (out, jobs)


def test_an_assumption_is_listed_once_and_trust_accepts_it_for_every_claim(space):
    space.write("a.dfy", AXIOM)
    before = report(space, "a.dfy", "A", "B")
    [assumption] = before["assumptions"]
    assert (before["code"], assumption["declaration"], assumption["trusted"]) == (
        1,
        "Base.Small",
        False,
    )
    assert [claim["lemmaName"] for claim in assumption["claims"]] == ["A", "B"]
    assert space.run("explain", "a.dfy", "--trust", "Base").code == 0
    space.write("dafcheck.toml", '[[trust]]\ndeclaration = "Small"\nreason = "Memory is finite."')
    space.claim("A", "B")
    done = space.audit()
    assert (done.code, " ".join(done.out.split()).count("Memory is finite.")) == (0, 1)
    (space.folder / "dafcheck.toml").unlink()
    assert space.audit().code == 1


def test_a_baseline_outlives_moved_lines_and_excuses_nothing_new(space):
    space.write("a.dfy", EMPTY + LAZY)
    assert space.run("explain", "a.dfy", "--write-baseline", "base.json").code == 0
    space.run("explain", "a.dfy", "--format", "json", "-o", "report.json")
    space.write("dafcheck.toml", 'baseline = "base.json"\nfail-on = "warning"')
    space.write("a.dfy", "// New.\n\n" + LAZY + EMPTY)
    done = space.run("explain", "a.dfy", "--findings-only")
    assert done.code == 0 and "defect[" not in done.out and "The baseline excuses" in done.out
    assert space.run("explain", "a.dfy", "--baseline", "report.json").code == 0
    assert "<failure" not in space.run("explain", "a.dfy", "--format", "junit").out
    space.write("a.dfy", LAZY + EMPTY + LAZY.replace("Pick", "Take"))
    done = space.run("explain", "a.dfy", "--findings-only")
    assert done.code == 1 and "Take" in done.out and "Pick" not in done.out
    for flags in (("--write-baseline", "a.dfy"), ("--baseline", "no.json"), ("-o", "base.json")):
        assert space.run("explain", "a.dfy", *flags).code == 2
    space.write("base.json", '{"baseline": [{"declaration": "Pick"}]}')
    assert "base.json: at entry 1, `file`: Field required" in space.run("explain", "a.dfy").err


@pytest.mark.parametrize(
    ("comment", "source", "code", "said"),
    [
        ("ignore[lazy-body, second-answer] Any will do.", LAZY, 0, "Comments silence"),
        ("ignore[lazy-body, second-answer]", LAZY, 1, "until a reason follows"),
        ("ignore[tautology] Another probe.", LAZY, 1, "warning[lazy-body]"),
        ("ignore[impossible-premise] Please.", EMPTY, 1, "cannot silence a defect"),
    ],
)
def test_a_comment_silences_a_warning_and_never_a_defect(space, comment, source, code, said):
    space.write("a.dfy", f"// dafcheck: {comment}\n{source}")
    done = space.run("explain", "a.dfy", "--fail-on", "warning")
    assert (done.code, said in done.out) == (code, True), done.out


def test_python_has_the_same_options(space):
    old, lazy = space.write("old/a.dfy", OLD), space.write("b.dfy", LAZY)
    both = explain(old.parent, lazy, no_verify=True)
    assert [r.name for r in both.results] == ["Pick"] and both.skipped[0].file == str(old)
    assert explain(old, dafny_options=["--function-syntax=3", "--unicode-char=false"]).results
    assert explain(lazy, fail_on="warning").has_findings and not explain(lazy).has_findings
    with pytest.raises(InputError, match="list of strings"):
        explain(lazy, trust="Base")


def test_a_mistyped_flag_is_refused_and_does_not_switch_verification_off(space):
    space.write("a.dfy", GOOD)
    done = space.run("explain", "a.dfy", "--dafny-option=--funtion-syntax=3")
    assert done.code == 2 and "did you mean --function-syntax?" in done.err


def test_the_command_line_goes_before_dafcheck_toml(space):
    space.write("a.dfy", GOOD.replace("== n + 1", "== n"))
    space.write("dafcheck.toml", "no-verify = true")
    assert report(space, "a.dfy")["results"][0]["unverified"] == "--no-verify"
    assert report(space, "a.dfy", "--verify")["results"][0]["status"] == "verify-failed"


def test_trusting_a_claims_own_declaration_does_not_pass_for_a_proof(space):
    space.write("a.dfy", GOOD.replace("== n + 1", "== n"))
    [result] = report(space, "a.dfy", "--trust", "Good")["results"]
    assert result["status"] == "verify-failed" or result["unverified"] == "`trust`"


def test_trust_also_accepts_an_assumption_under_the_lemma_that_keeps_an_invariant(space):
    space.write(
        "a.dfy",
        """
        predicate Inv(n: int) { n >= 0 }
        function Next(n: int): int
        lemma {:axiom} Grows(n: int) ensures Next(n) > n
        lemma Keeps(n: int) requires Inv(n) ensures Inv(Next(n)) { Grows(n); }
        lemma Claim(n: int) requires Inv(n) ensures n >= 0 {}
        """,
    )
    for flags, level in (((), "warning"), (("--trust", "Grows"), "note")):
        [result] = report(space, "a.dfy", "Claim", *flags)["results"]
        assert [f["level"] for f in result["findings"] if f["probe"] == "invariant-chain"] == [
            level
        ]


def test_what_is_usual_in_dafny_is_a_warning_only_of_a_declaration_that_is_named(space):
    space.write(
        "a.dfy",
        """
        abstract module Domain { function F(): int  lemma Open() ensures F() > 0 }
        method {:extern} Clock() returns (t: int) ensures t > 0
        method Safe(n: int) requires n > 0 { print 1 / n; }
        function Second(a: int, b: int): int { b }
        lemma Spelled(a: int, b: int) ensures Second(a, b) == b {}
        function Up(n: int): (r: int) ensures r > n { n + 1 }
        lemma Repeated(n: int) ensures Up(n) > n {}
        trait Shape { function Area(): int ensures Area() > 0 }
        function Twice(s: Shape): int ensures Twice(s) > 1 { 2 * s.Area() }
        function Half(n: int): int { n / 2 }
        lemma Guarded(n: int) requires n > 7 ensures Half(2 * n) == n {}
        lemma Loose(n: int) ensures Half(2 * n) <= n {}
        lemma Caller() ensures Half(16) == 8 { Guarded(8); Loose(8); }
        lemma Hidden(a: int, b: nat) ensures Second(a, b) >= 0 {}
        """,
    )

    def warned(*named):
        return [
            result["lemmaName"]
            for result in report(space, "a.dfy", *named)["results"]
            if any(
                finding["level"] == "warning"
                for finding in result["findings"]
                if finding["probe"] not in ("lazy-body", "second-answer")
            )
        ]

    usual = ["Open", "Clock", "Safe", "Spelled", "Repeated", "Twice", "Guarded", "Loose"]
    assert (warned(), warned(*usual)) == (["Hidden"], usual)


def test_a_finding_that_contracts_share_is_printed_in_full_once(space):
    space.write("a.dfy", AXIOM)
    text = space.run("explain", "a.dfy", "--findings-only").out
    assert text.count("The proof rests on") == 1
    assert text.count("defect[trust]: As above, at a.dfy:") == 2


def test_an_audit_lists_the_chain_of_an_invariant_once(space):
    space.write(
        "a.dfy",
        """
        predicate Inv(n: int) { n >= 0 }
        function Next(n: int): int { n + 1 }
        lemma Keeps(n: int) requires Inv(n) ensures Inv(Next(n)) {}
        lemma A(n: int) requires Inv(n) ensures Next(n) > 0 {}
        lemma B(n: int) requires Inv(n) ensures Next(n) != 0 {}
        """,
    )
    claims = [{"requirement": "It holds.", "lemmaName": name, "file": "a.dfy"} for name in "AB"]
    space.write("claims.json", json.dumps(claims))
    for form in ("text", "markdown", "html"):
        assert space.audit("--format", form).out.count("A and B: It assumes the invariant") == 1
