"""What an assumption says, so that a waiver accepts that and not whatever it later becomes."""

from dataclasses import replace

from dafcheck.audit.finding import Finding, Level
from dafcheck.dafny.contract import contract_of
from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.uses import reach
from dafcheck.storage.cache import digest
from dafcheck.trust.assumptions import Hatch, assumptions

_STATEMENTS = (Hatch.ASSUME, Hatch.EXPECT, Hatch.BODYLESS_LOOP, Hatch.BODYLESS_FORALL)
"""Any other hatch takes its declaration's whole contract on trust."""


def with_assumed(program: Program, claimed: Declaration, findings: list[Finding]) -> list[Finding]:
    """The findings of `trust`, each defect with a hash of all that is assumed on its line."""
    places = {finding.location for finding in findings if finding.level is Level.DEFECT}
    if not places:
        return findings
    said: dict[object, list[object]] = {}
    for holder in (program[name] for name in reach(program, [claimed.name])):
        for assumption in assumptions(program, holder):
            if assumption.location not in places:
                continue
            texts = said.setdefault(assumption.location, [])
            if assumption.hatch in _STATEMENTS:
                nodes = [
                    n for n in holder.node.walk() if n.holds(assumption.source, assumption.token)
                ]
                node = min(nodes, key=lambda n: n.last - n.first, default=holder.node)
                used = {use.name for use in holder.uses if node.holds(use.source, use.token)}
                defined = (program[name] for name in sorted(used))
                meant = [_words(program, d) for d in defined if d.kind not in LEMMAS | METHODS]
                texts += [node.tokens, meant]
            else:
                texts.append(_words(program, holder))
    return [
        replace(finding, assumed=digest(said[finding.location])[:12])
        if finding.location in said
        else finding
        for finding in findings
    ]


def _words(program: Program, declaration: Declaration) -> list[list[str]]:
    contract = contract_of(program, declaration)
    return [text.split() for text in (contract.code, *dict(contract.definitions).values())]
