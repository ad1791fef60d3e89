"""The chain of an invariant, where a proof in it fails, is not checked, or is accepted."""

from dafcheck.audit.finding import Level
from dafcheck.audit.probes.catalogue import inquire
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.prover import Prover
from dafcheck.trust.trusted import Acceptance, Extent, Trusted

SOURCE = """
datatype Tank = Tank(level: int)
predicate Safe(t: Tank) { 0 <= t.level <= 10 }
function Fill(t: Tank): Tank { Tank(t.level + 1) }
lemma Step(t: Tank) requires Safe(t) ensures t.level < 10 BODY
lemma FillKeeps(t: Tank) requires Safe(t) ensures Safe(Fill(t)) { Step(t); }
lemma Claim(t: Tank) requires Safe(t) ensures t.level <= 10 {}
"""


def chain_finding(body, proved=True, accepted=()):
    program = Program(Project.of_text(SOURCE.replace("BODY", body)))
    assert program.resolve()
    [claim] = (program[name] for name in program.index if name.endswith("Claim"))
    trusted = Trusted(tuple(Acceptance(Extent.NAME, name, "") for name in accepted))
    findings = Prover(program).conclude(
        inquire(Subject(program, claim, proved, {Trusted: trusted}))
    )
    [finding] = (finding for finding in findings if finding.probe == "invariant-chain")
    return finding


def test_a_failed_proof_under_a_keeping_lemma_is_a_warning(pool):
    finding = pool.run(chain_finding, "{}")
    assert (finding.level, finding.released) == (Level.WARNING, None)
    assert finding.message.endswith("kept by `FillKeeps`, but that proof fails in `Step`.")


def test_a_chain_that_was_not_verified_says_so(pool):
    finding = pool.run(chain_finding, "{}", False)
    assert finding.level is Level.NOTE
    assert finding.message.endswith("Those proofs were not checked.")


def test_an_accepted_assumption_in_the_chain_is_no_warning(pool):
    assumed = "{ assume {:axiom} false; }"
    assert pool.run(chain_finding, assumed).level is Level.WARNING
    assert pool.run(chain_finding, assumed, True, ["Step"]).level is Level.NOTE
