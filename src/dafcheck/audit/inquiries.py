"""Running the probes and checking the examples of the declarations that one job examines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from dafcheck.audit.assumed import with_assumed
from dafcheck.audit.examination import (
    Examination,
)
from dafcheck.audit.examples.checking import check_each
from dafcheck.audit.examples.example import Example
from dafcheck.audit.failures import Examined, Failed
from dafcheck.audit.finding import Finding, Level
from dafcheck.audit.probes.catalogue import BROKEN, inquire
from dafcheck.audit.probes.trust import Trust
from dafcheck.dafny.contract import (
    definitions_of,
)
from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.uses import reach
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Endings, Inquiry, recorded, together
from dafcheck.proving.prover import Prover
from dafcheck.proving.tally import Tally
from dafcheck.proving.trial import trials_were_repeatable
from dafcheck.trust.trusted import Trusted

type Examples = tuple[Example, ...]
type _Finished = dict[tuple[Declaration, Examples], Examination]


def _contract_stands(program: Program, declaration: Declaration, failed: Failed) -> bool:
    """Whether the contract is well formed and its definitions verify.

    Otherwise a probe could prove anything, from a definition's false postcondition for example.
    """
    own = failed.get(declaration.name, ())
    if declaration.kind not in FUNCTIONS and any(batch.well_formedness for batch in own):
        return False
    defined = (d.name for d in definitions_of(program, declaration) if d is not declaration)
    return failed.keys().isdisjoint(reach(program, defined))


@dataclass(frozen=True)
class Inquiries:
    """The probes and the checks of examples, which share the prover's rounds."""

    program: Program
    examined: Examined
    failed: Failed
    trusted: Trusted

    def concluded(
        self, exemplified: Sequence[tuple[Declaration, Examples]], *, probes: bool
    ) -> _Finished:
        """Each declaration's examination with no examples, and with each list that was checked."""
        wanted = [pair for pair in exemplified if self._is_fit(pair[0])]
        checking = recorded(check_each(self.program, wanted, self.trusted))
        inquiries: list[Inquiry[Any]] = [
            checking,
            *(self._probing() if probes and self.examined else ()),
        ]
        (checks, endings), *probed = Prover(self.program).conclude(together(inquiries))
        examined = dict(zip(self.examined, probed, strict=True)) if probes else self.examined
        finished: _Finished = {(claimed, ()): examined[claimed] for claimed in examined}
        is_repeatable = all(ending.is_repeatable for ending in endings.values())
        is_repeatable = is_repeatable and trials_were_repeatable(self.program)
        for (declaration, examples), results in zip(wanted, checks, strict=True):
            plain = examined[declaration]
            repeatable = plain.repeatable and is_repeatable
            finished[declaration, examples] = replace(
                plain, examples=results, repeatable=repeatable
            )
        return finished

    def _is_fit(self, declaration: Declaration) -> bool:
        """Whether a proof that we write beside the declaration would mean what it says."""
        if is_rewritten(declaration):
            return False
        has_failures = self.examined[declaration].failures
        return not has_failures or _contract_stands(self.program, declaration, self.failed)

    def _probing(self) -> list[Inquiry[Examination]]:
        verifies = all(examination.depth.verifies for examination in self.examined.values())
        trust = Trust(self.program, self.examined, self.trusted, verifies=verifies)
        assumed = {claimed: trust.findings(claimed) for claimed in self.examined}
        is_repeatable = trials_were_repeatable(self.program)
        return [self._probe(claimed, assumed[claimed], is_repeatable) for claimed in assumed]

    def _probe(
        self, declaration: Declaration, assumed: list[Finding], trust_is_repeatable: bool
    ) -> Inquiry[Examination]:
        program, examination = self.program, self.examined[declaration]
        findings = with_assumed(program, declaration, assumed)
        endings: Endings = {}
        if self._is_fit(declaration):
            verified = examination.depth.verifies and not examination.failures
            proved = verified and not any(finding.level is Level.DEFECT for finding in findings)
            subject = Subject(program, declaration, proved, {Trusted: self.trusted})
            found, endings = yield from recorded(inquire(subject))
            findings += found
        findings.sort(key=lambda finding: list(Level).index(finding.level))
        repeatable = (
            examination.repeatable
            and trust_is_repeatable
            and all(ending.is_repeatable for ending in endings.values())
            and not any(finding.probe == BROKEN for finding in findings)
        )
        tally = Tally.of(endings.values())
        return replace(examination, findings=tuple(findings), tally=tally, repeatable=repeatable)


def is_rewritten(declaration: Declaration) -> bool:
    """Whether it is in a class with `{:autocontracts}`, which adds clauses to our proofs too."""
    return not {"autocontracts", "AutoContracts"}.isdisjoint(declaration.enclosing_attributes)
