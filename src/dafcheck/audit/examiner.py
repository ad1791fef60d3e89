"""The job that examines some declarations of one file. It runs in a worker."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dafcheck.audit.assumed import with_assumed
from dafcheck.audit.examination import Depth, Examination, Failure, Heading, Unexamined
from dafcheck.audit.finding import Level
from dafcheck.audit.lookup import Lookup
from dafcheck.audit.probes.catalogue import BROKEN, inquire
from dafcheck.audit.probes.trust import Trust
from dafcheck.dafny.contract import PLACEHOLDER, Contract, contract_of, unresolved_statement
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.inputs import Inputs
from dafcheck.dafny.program import Program, scan
from dafcheck.dafny.project import Project
from dafcheck.dafny.uses import chain, reach
from dafcheck.dafny.verification import Batch, Diagnostic
from dafcheck.errors import InputError
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Endings, Inquiry, recorded, together
from dafcheck.proving.content import Content
from dafcheck.proving.ending import are_repeatable
from dafcheck.proving.proofs import failing
from dafcheck.proving.prover import Prover
from dafcheck.proving.tally import Tally
from dafcheck.proving.trial import trials_were_repeatable
from dafcheck.reading import reading_of
from dafcheck.storage.cache import Cache

type _Examined = dict[Declaration, Examination]


@dataclass(frozen=True)
class Survey:
    inputs: Inputs
    errors: tuple[Diagnostic, ...] = ()
    """Those of parsing or resolution. If there are any, there is nothing else."""
    headings: tuple[Heading, ...] = ()
    """Every contract that the file itself declares."""
    found: tuple[Examination | Unexamined, ...] = ()
    """One for each name that was asked for."""


def survey(
    project: Project, names: Sequence[str], depth: Depth, cache: Cache, tools: str
) -> Survey:
    program = Program(project)
    if not program.resolve():
        return Survey(program.inputs, program.errors)
    lookup = Lookup(program)
    found = [_find(lookup, name) for name in names]
    declarations = [result for result in dict.fromkeys(found) if isinstance(result, Declaration)]
    examined = {
        declaration: _read(program, lookup, declaration, depth) for declaration in declarations
    }
    if depth >= Depth.VERIFY and examined:
        content = Content(program, tools)
        examined = _verified(program, examined, content, cache)
        if depth >= Depth.PROBE:
            examined = _probed(program, examined, Prover(program, content, cache))
    return Survey(
        program.inputs,
        headings=tuple(_heading(lookup, declaration) for declaration in lookup.contracts()),
        found=tuple(
            examined[result] if isinstance(result, Declaration) else result for result in found
        ),
    )


def unresolved_contract(code: str, name: str) -> Contract:
    """For inline code that does not resolve alone. If it does not even parse, only comments go."""
    name = name.rpartition(".")[2]
    program = Program(Project.of_text(code))
    if not program.errors:
        return Contract(unresolved_statement(program.syntax(), name), ())
    source = scan(code)
    named = {(at, at): PLACEHOLDER for at, token in enumerate(source.tokens) if token == name}
    return Contract(source.spell(0, len(source.tokens) - 1, named), ())


def _find(lookup: Lookup, name: str) -> Declaration | Unexamined:
    try:
        return lookup.find(name)
    except InputError as error:
        return Unexamined(str(error), bad_input=True)


def _heading(lookup: Lookup, declaration: Declaration) -> Heading:
    return Heading(
        declaration.name.partition("#")[0],
        lookup.shortest_name(declaration),
        declaration.noun,
        declaration.location,
        declaration.node.source.line_at(declaration.name_token),
        declaration.doc or _comment_above(declaration),
    )


def _comment_above(declaration: Declaration) -> str:
    """Dafny takes only `/** */` above a declaration as its doc comment, but people write `//`."""
    node = declaration.node
    lines = node.source.gap(node.first).split("\n")[1 if node.first else 0 : -1]
    comment: list[str] = []
    while lines and lines[-1].lstrip().startswith("//"):
        comment.insert(0, lines.pop().strip().lstrip("/").strip())
    return "\n".join(comment).strip()


def _read(program: Program, lookup: Lookup, declaration: Declaration, depth: Depth) -> Examination:
    contract, reading = contract_of(program, declaration), reading_of(program, declaration)
    return Examination(_heading(lookup, declaration), contract, reading, depth)


def _verified(program: Program, examined: _Examined, content: Content, cache: Cache) -> _Examined:
    reached = reach(program, (claimed.name for claimed in examined))
    failed = failing(program, reached, content, cache)

    def with_failures(declaration: Declaration) -> Examination:
        callers = reach(program, [declaration.name])
        batches = [batch for name in callers for batch in failed.get(name, ())]
        failures = (
            failure
            for batch in batches
            for failure in _failures(program, batch, chain(callers, batch.declaration))
        )
        unique = tuple(dict.fromkeys(failures))
        return replace(examined[declaration], failures=unique, repeatable=are_repeatable(batches))

    return {claimed: with_failures(claimed) for claimed in examined} if failed else examined


def _failures(program: Program, batch: Batch, route: list[str]) -> list[Failure]:
    location = program[batch.declaration].location
    errors = batch.errors or [Diagnostic(f"its verification {batch.outcome}", location, 0)]
    line_of = functools.partial(_line_of, program)
    return [
        Failure(tuple(route), error, line_of(error), tuple(map(line_of, error.related)))
        for error in errors
    ]


def _line_of(program: Program, error: Diagnostic) -> str:
    file, line = error.location.file, error.location.line
    return program.source(file).text.split("\n")[line - 1] if file in program.files else ""


def _probed(program: Program, examined: _Examined, prover: Prover) -> _Examined:
    trust = Trust(program, examined)
    trusted = {claimed: trust.findings(claimed) for claimed in examined}
    trust_is_repeatable = trials_were_repeatable(program)

    def examine(declaration: Declaration) -> Inquiry[Examination]:
        examination = examined[declaration]
        findings = with_assumed(program, declaration, trusted[declaration])
        endings: Endings = {}
        # A class with `{:autocontracts}` would add clauses to the probes as well.
        rewritten = {"autocontracts", "AutoContracts"} & set(declaration.enclosing_attributes)
        if not examination.failures and not rewritten:
            proved = not any(finding.level is Level.DEFECT for finding in findings)
            found, endings = yield from recorded(inquire(Subject(program, declaration, proved)))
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

    return dict(zip(examined, prover.conclude(together(map(examine, examined))), strict=True))
