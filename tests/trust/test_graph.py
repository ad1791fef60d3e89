"""What a proof rests on: through traits, abstract imports, patterns, type arguments and options."""

import importlib.util
from dataclasses import replace
from pathlib import Path

import pytest

from dafcheck.audit.probes.trust import Trust
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.uses import reach
from dafcheck.trust.assumptions import is_standard
from dafcheck.trust.doubts import Doubts
from dafcheck.trust.trusted import NOTHING_TRUSTED, Acceptance, Extent, Trusted

SHAPES = (Path(__file__).parent / "shapes.dfy").read_text()
PROJECT = Project.of_text(SHAPES)

FINDINGS = {
    "Traits.ThroughTrait": {("defect", "assume")},
    "Traits.OfHonestClass": set(),
    "Traits.Unimplemented": {("warning", "abstract")},
    "Client.Borrows": {("note", "abstract")},
    "Interface.Open": {("warning", "abstract")},
    "Generics.AtEmpty": {("defect", "no-body")},
    "Generics.AtEmptyInTurn": {("defect", "no-body")},
    "Generics.AtInt": set(),
    "Generics.GivenOne": set(),
    "Generics.InTuple": {("defect", "no-body")},
    "Generics.InOption": set(),
    "Generics.Constructed": {("defect", "no-body")},
    "Plugins.Circular": {("defect", "recursion"), ("note", "cross-module-termination")},
    "Plugins.Straight": {("note", "cross-module-termination")},
    "Marked.MadeUp": set(),
    "Marked.Unknown": {("warning", "unknown-attribute")},
    "Marked.CallsOut": {("note", "external-code")},
}


def resolved(project):
    program = Program(project)
    assert program.resolve(), program.errors
    return program


def findings_of(project, names, trusted=NOTHING_TRUSTED):
    program = resolved(project)
    trust = Trust(program, [program[name] for name in names], trusted)
    return {name: trust.findings(program[name]) for name in names}


def reach_of(name):
    return set(reach(resolved(PROJECT), [name]))


def doubts_about(names, trusted=NOTHING_TRUSTED):
    return list(map(Doubts(resolved(PROJECT), trusted).about, names))


def standard_names(project):
    program = resolved(project)
    return [name for name in program.index if is_standard(program[name])]


def coverage():
    path = Path(__file__).parents[2] / "benchmarks" / "trust_coverage.py"
    specification = importlib.util.spec_from_file_location("trust_coverage", path)
    benchmark = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(benchmark)
    found = benchmark.check(PROJECT, errors=True)
    return found.counts, found.misses


@pytest.fixture(scope="module")
def findings(pool):
    return pool.run(findings_of, PROJECT, list(FINDINGS))


@pytest.mark.parametrize("name", FINDINGS)
def test_each_assumption_is_found_at_its_level_and_no_other(findings, name):
    assert {(finding.level, finding.kind) for finding in findings[name]} == FINDINGS[name]


def test_only_what_the_last_release_found_keeps_a_released_wording(findings):
    [new], [old] = findings["Traits.ThroughTrait"], findings["Traits.Unimplemented"]
    assert (new.holder, new.released) == ("Traits.Overdrawn.Balance", None)
    assert old.released == old.message


@pytest.mark.parametrize(
    ("name", "reached", "apart"),
    [
        ("Traits.Honest.Balance", "Traits.Account.Balance", "Traits.Overdrawn.Balance"),
        ("Client.Borrows", "Interface.Fails", "Filled.Open"),
        ("Fields.Counter.constructor", "Fields.Small", "Generics.Box"),
        ("Traits.Low.Rank", "Traits.High.Rank", "Traits.Honest"),
        ("Patterns.IsLimit", "Patterns.Limit", "Patterns.Other"),
    ],
)
def test_the_graph_has_what_a_proof_can_depend_on(pool, name, reached, apart):
    found = pool.run(reach_of, name)
    assert reached in found and apart not in found


def test_a_doubt_follows_overrides_and_refinements_and_names_its_file(pool):
    names = ["Traits.ThroughTrait", "Interface.Open", "Traits.OfHonestClass"]
    override, refinement, honest = pool.run(doubts_about, names)
    assert override.startswith("an `assume` (program.dfy, line ")
    assert refinement.startswith("an `assume`") and honest is None


def test_an_accepted_assumption_is_a_note_with_its_reason_and_no_doubt(pool):
    name = "Traits.ThroughTrait"
    trusted = Trusted((Acceptance(Extent.DECLARATION, "Overdrawn", "it is a mock"),))
    [finding] = pool.run(findings_of, PROJECT, [name], trusted)[name]
    assert (finding.level, finding.trusted) == ("note", "it is a mock")
    assert finding.message.endswith("It is trusted: it is a mock.")
    assert pool.run(doubts_about, [name], trusted) == [None]


def test_an_option_that_may_switch_a_check_off_is_a_warning_at_its_line(pool, tmp_path):
    (tmp_path / "a.dfy").write_text("lemma L() {}")
    config = tmp_path / "dfyconfig.toml"
    config.write_text("[options]\nisolate-assertions = true\nrelax-definite-assignment = true\n")
    [finding] = pool.run(findings_of, Project.of_file(tmp_path / "a.dfy"), ["L"])["L"]
    assert (finding.level, finding.holder) == ("warning", "relax-definite-assignment")
    assert str(finding.location) == f"{config}:3"


def test_a_library_is_not_standard_for_being_named_std(pool, tmp_path):
    (tmp_path / "lib.dfy").write_text("module Std.Fake { lemma {:axiom} L() ensures false }")
    (tmp_path / "a.dfy").write_text("lemma M() {}")
    flags = (f"--library={tmp_path / 'lib.dfy'}",)
    assert pool.run(standard_names, replace(Project.of_file(tmp_path / "a.dfy"), flags=flags)) == []


def test_boogie_and_dafnys_auditor_find_nothing_that_trust_misses(pool):
    counts, misses = pool.run(coverage)
    assert misses == []
    assert all(counts[f"{check} checked"] for check in ("uses", "assumptions", "errors"))
