"""Narrowing a contract to the one `ensures` clause that a claim names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from dafcheck.audit.examination import Examination
from dafcheck.audit.file_survey import FileSurvey
from dafcheck.audit.followups import follow_up
from dafcheck.audit.lookup import Lookup
from dafcheck.audit.settings import Settings
from dafcheck.dafny.contract import Contract, contract_of
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Role
from dafcheck.reading import reading_of
from dafcheck.text import counted
from dafcheck.workers.schedule import Routine


@dataclass(frozen=True)
class Clause:
    """A declaration as it would be with only one of its `ensures` clauses."""

    contract: Contract
    reading: str
    elsewhere: frozenset[Location]
    """The lines that hold only its other `ensures` clauses."""

    def narrow(self, examination: Examination) -> Examination:
        """The proof is still the whole declaration's, so its failures and assumptions stay."""
        findings = tuple(
            finding
            for finding in examination.findings
            if finding.probe == "trust"
            or finding.location not in self.elsewhere
            or finding.location == examination.heading.location
        )
        return replace(examination, contract=self.contract, reading=self.reading, findings=findings)


_CLAUSES = TypeAdapter(list[Clause | str])


def clauses_of(
    survey: FileSurvey, wanted: Sequence[tuple[str, int]], settings: Settings
) -> Routine[list[Clause | str]]:
    """Each declaration's clause of that number, or why it has none."""
    return follow_up(survey, settings, _CLAUSES, _clauses_in, wanted)


def _clauses_in(
    program: Program, wanted: Sequence[tuple[str, int]]
) -> tuple[list[Clause | str], bool]:
    lookup = Lookup(program)
    return [_clause(program, lookup.find(name), name, number) for name, number in wanted], True


def _clause(program: Program, declaration: Declaration, name: str, number: int) -> Clause | str:
    node = declaration.node
    clauses = node.all(Role.ENSURES)
    if not 1 <= number <= len(clauses):
        has = counted(len(clauses), "`ensures` clause")
        return f"`{name}` has {has}, counted from 1, so it has no clause {number}"
    kept = clauses[number - 1]
    others = [clause for clause in clauses if clause is not kept]
    if any(not node.holds(clause.source, clause.first) for clause in clauses):
        return f"`{name}` inherits `ensures` clauses, so a claim cannot name one by its number"
    tokens = list(node.source.tokens)
    for clause in others:
        tokens[clause.first : clause.last + 1] = [""] * (clause.last + 1 - clause.first)
    uses = (
        use
        for use in declaration.uses
        if not any(clause.holds(use.source, use.token) for clause in others)
    )
    children = tuple(child for child in node.children if all(child is not c for c in others))
    narrowed = replace(declaration, node=replace(node, children=children), uses=tuple(uses))
    # A contract is spelled from the source's tokens, of which an empty one is left out.
    source = replace(node.source, tokens=tuple(tokens))
    parts = (replace(c, source=source) if c.source is node.source else c for c in children)
    blanked = replace(node, source=source, children=tuple(parts))
    code = contract_of(program, replace(narrowed, node=blanked)).code
    return Clause(
        Contract(code, contract_of(program, narrowed).definitions),
        reading_of(program, narrowed),
        frozenset(line for clause in others for line in _lines(clause)) - _lines(kept),
    )


def _lines(clause: Node) -> set[Location]:
    return {clause.source.location(token) for token in range(clause.first, clause.last + 1)}
