"""What one job finds: failures, libraries, several files at once, and what it asks Z3."""

import subprocess
from unittest.mock import patch

import pytest

from dafcheck.audit.examination import Depth
from dafcheck.audit.examiner import FileRequest, survey, survey_together
from dafcheck.dafny.answers import forget
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import BatchOutcome
from dafcheck.storage.cache import NO_CACHE, Cache
from dafcheck.toolchain.installation import ensure_toolchain
from dafcheck.trust.trusted import NOTHING_TRUSTED, Acceptance, Extent, Trusted

LIBRARY = "module Maths { lemma Grows(n: int) ensures n * n > n {} }"
CLIENT = "module App { import Maths lemma Claim(n: int) ensures n * n > n { Maths.Grows(n); } }"


def surveyed(pool, text, names=None, depth=Depth.PROBE, claimed=None):
    arguments = (depth, NO_CACHE, "", NOTHING_TRUSTED, claimed)
    return pool.run(survey, Project.of_text(text), names, *arguments)


def routes(failures):
    return [failure.route for failure in failures]


def probes(examination):
    return {finding.probe for finding in examination.findings}


def asked_of_z3(text, stored):
    """The declarations, probes' attempts among them, whose queries reach Z3 in a new worker."""
    forget()
    asked, verify = [], Program.verify

    def watched(*arguments, **options):
        verification = verify(*arguments, **options)
        asked.extend(batch.declaration for batch in verification.batches if not batch.recalled)
        return verification

    with patch.object(Program, "verify", watched):
        survey(Project.of_text(text), None, Depth.PROBE, stored)
    return asked


def test_after_an_edit_to_one_lemma_only_its_queries_reach_z3(pool, tmp_path):
    def lemma(n, bound):
        return (
            f"function F{n}(x: nat): nat {{ {n + 2} * x }}\n"
            f"lemma L{n}(x: nat) requires x > {bound} ensures F{n}(x) > x {{}}\n"
        )

    stored, before = Cache(tmp_path / "all"), [lemma(n, 10 + n) for n in range(4)]
    first = pool.run(asked_of_z3, "".join(before), stored)
    assert pool.run(asked_of_z3, "// Moved.\n" + "".join(reversed(before)), stored) == []
    edited = pool.run(asked_of_z3, "".join([*before[:3], lemma(3, 6)]), stored)
    by_itself = pool.run(asked_of_z3, lemma(3, 6), NO_CACHE)
    assert "L3" in edited
    assert set(edited) <= set(by_itself)
    assert len(edited) < len(first) / 2


def test_a_failed_proof_does_not_stop_the_probes_of_its_contract(pool):
    text = "lemma L(n: int) ensures n == n { assert n > 0; }"
    [examination] = surveyed(pool, text).found
    assert [failure.is_decided for failure in examination.failures] == [True]
    assert "tautology" in probes(examination)


def test_no_probe_draws_on_a_definition_that_does_not_verify(pool):
    text = """
    function F(n: int): int ensures F(n) != F(n) { n }
    lemma L(n: int) requires F(n) > 0 ensures n > 0 {}
    """
    [examination] = surveyed(pool, text, ["L"]).found
    assert (routes(examination.failures), probes(examination)) == ([("L", "F")], set())


def test_contracts_can_be_probed_with_no_proof_verified(pool):
    text = "lemma L(n: int) ensures n == n { assert n > 0; }"
    [examination] = surveyed(pool, text, depth=Depth.PROBE_UNVERIFIED).found
    assert (examination.failures, probes(examination)) == ((), {"tautology"})


def test_a_proof_that_reaches_its_limit_is_told_from_one_that_fails(pool):
    text = 'lemma {:resource_limit "9"} L(s: seq<int>) ensures s + [] == s {}'
    [examination] = surveyed(pool, text, depth=Depth.VERIFY).found
    assert {failure.outcome for failure in examination.failures} == {BatchOutcome.EXHAUSTED}


def test_each_examination_has_the_warnings_inside_its_declaration(pool):
    text = "lemma A() ensures true {}\nlemma B() ensures true {\n  assume true;\n}"
    found = surveyed(pool, text, depth=Depth.READ)
    assert [[w.location.line for w in one.warnings] for one in found.found] == [[], [3]]
    assert found.warnings == found.found[1].warnings


def test_a_failure_that_no_claim_rests_on_is_returned_once(pool):
    text = """
    lemma Fine() ensures 1 < 2 {}
    lemma Broken() ensures 2 < 1 {}
    function Divides(n: int): int { 1 / n }
    type Empty = n: int | false
    datatype Pair = Pair(n: nat := -1)
    trait Shape { function Area(): int }
    class Square extends Shape { function Area(): int requires false { 1 } }
    """
    unclaimed = [("Divides",), ("Empty",), ("Pair",), ("Square.Area",)]
    assert sorted(routes(surveyed(pool, text, depth=Depth.VERIFY).elsewhere)) == unclaimed
    shared = surveyed(pool, text, ["Fine"], Depth.VERIFY, claimed=["Fine", "Broken"])
    assert sorted(routes(shared.elsewhere)) == unclaimed
    assert surveyed(pool, text, ["Fine"], Depth.VERIFY).elsewhere == ()


def client_of(library, folder):
    (folder / "app.dfy").write_text(CLIENT)
    options = f'includes = ["app.dfy"]\n[options]\nlibrary = ["{library}"]\n'
    (folder / "dfyconfig.toml").write_text(options)
    return Project.of_file(folder / "app.dfy")


def failures_behind_the_claim(pool, project, trusted=NOTHING_TRUSTED):
    found = pool.run(survey, project, ["Claim"], Depth.VERIFY, NO_CACHE, "", trusted)
    assert not found.errors
    return routes(found.found[0].failures)


def test_a_source_library_is_verified_unless_it_is_trusted(pool, tmp_path):
    (tmp_path / "maths.dfy").write_text(LIBRARY)
    project = client_of("maths.dfy", tmp_path)
    assert failures_behind_the_claim(pool, project) == [("App.Claim", "Maths.Grows")]
    trusted = Trusted((Acceptance(Extent.MODULE, "Maths", "It is proved elsewhere."),))
    assert failures_behind_the_claim(pool, project, trusted) == []


def test_what_a_claim_reaches_in_a_built_library_is_verified(pool, tmp_path):
    (tmp_path / "maths.dfy").write_text(LIBRARY.replace("Maths", "Std.Maths"))
    toolchain = ensure_toolchain()
    build = ["build", "--target=lib", "--hidden-no-verify", "maths.dfy"]
    subprocess.run(
        [*toolchain.command, *build], cwd=tmp_path, env=toolchain.dotnet.environment(), check=True
    )
    project = client_of("maths.doo", tmp_path)
    (tmp_path / "app.dfy").write_text(CLIENT.replace("import Maths", "import Std.Maths"))
    assert failures_behind_the_claim(pool, project) == [("App.Claim", "Std.Maths.Grows")]


def programs_read(jobs, edit):
    """How many programs each of these jobs reads in one worker, and the last job's surveys."""
    counts, surveys = [], []
    for number, projects in enumerate(jobs):
        if number == len(jobs) - 1:
            edit[0].write_text(edit[1])
        with patch("dafcheck.audit.examiner.Program", wraps=Program) as made:
            surveys = survey_together(list(map(FileRequest, projects)), Depth.VERIFY, NO_CACHE)
        counts.append(made.call_count)
    return counts, surveys


def test_the_files_of_a_project_share_one_resolution_until_an_input_changes(pool, tmp_path):
    (tmp_path / "dfyconfig.toml").write_text('excludes = ["loose.dfy"]')
    for name in ("a", "b", "loose"):
        (tmp_path / f"{name}.dfy").write_text(f"module {name} {{ lemma L() ensures 1 < 2 {{}} }}")
    a, b, loose = (Project.of_file(tmp_path / f"{name}.dfy") for name in ("a", "b", "loose"))
    edit = (tmp_path / "b.dfy", "module b { lemma L() ensures 2 < 1 {} }")
    counts, surveys = pool.run(programs_read, [[loose, a, b], [b], [a, b]], edit)
    assert counts == [2, 0, 1]
    assert [routes(found.found[0].failures) for found in surveys] == [[], [("b.L",)]]


NESTINGS = {
    "brackets": lambda depth: "(" * depth + "n" + ")" * depth,
    "calls": lambda depth: "G(" * depth + "n" + ")" * depth,
    "operators": lambda depth: " + ".join("n" * depth),
    "signs": lambda depth: "- " * depth + "n",
    "cases": lambda depth: "if n == 1 then 1 else " * depth + "n",
}


def nested(kind, depth):
    return f"function G(n: int): int\nlemma L(n: int) ensures {NESTINGS[kind](depth)} > 0 {{}}"


@pytest.mark.parametrize("kind", NESTINGS)
def test_deep_nesting_is_an_error_at_its_place(pool, kind):
    [error] = surveyed(pool, nested(kind, 5000)).errors
    assert error.message.startswith("this is nested too deeply")
    assert error.location.line == 2


@pytest.mark.parametrize(("kind", "depth"), [("brackets", 499), ("operators", 990)])
def test_nesting_within_the_limits_is_read(pool, kind, depth):
    [examination] = surveyed(pool, nested(kind, depth), depth=Depth.READ).found
    assert examination.reading
