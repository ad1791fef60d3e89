"""The job that examines some declarations of a program. It runs in a worker."""

import bisect
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from dafcheck.audit.assumed import with_assumed
from dafcheck.audit.examination import (
    Depth,
    Examination,
    Failure,
    Heading,
    Target,
    Unexamined,
    WithExamples,
    name_of,
)
from dafcheck.audit.examples.checking import check_each
from dafcheck.audit.examples.example import Example
from dafcheck.audit.finding import Finding, Level
from dafcheck.audit.lookup import Lookup
from dafcheck.audit.probes.catalogue import BROKEN, inquire
from dafcheck.audit.probes.trust import Trust
from dafcheck.dafny.contract import (
    PLACEHOLDER,
    Contract,
    contract_of,
    definitions_of,
    unresolved_statement,
)
from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.inputs import Inputs
from dafcheck.dafny.program import Program, scan
from dafcheck.dafny.project import Project
from dafcheck.dafny.uses import chain, reach
from dafcheck.dafny.verification import Batch, Diagnostic
from dafcheck.errors import InputError
from dafcheck.evaluation.subject import Subject
from dafcheck.proving.attempt import Endings, Inquiry, recorded, together
from dafcheck.proving.proofs import failing
from dafcheck.proving.prover import Prover
from dafcheck.proving.tally import Tally
from dafcheck.proving.trial import trials_were_repeatable
from dafcheck.reading import reading_of
from dafcheck.storage.cache import Cache
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted

type _Examined = dict[Declaration, Examination]
type _Examples = tuple[Example, ...]
type _Finished = dict[tuple[Declaration, _Examples], Examination]
type _Failed = Mapping[str, Sequence[Batch]]


@dataclass(frozen=True)
class Survey:
    inputs: Inputs
    errors: tuple[Diagnostic, ...] = ()
    """Those of parsing or resolution. If there are any, there is nothing else."""
    headings: tuple[Heading, ...] = ()
    """Every contract that the file itself declares."""
    found: tuple[Examination | Unexamined, ...] = ()
    """One for each name that was asked for or, if none was given, for each heading."""
    elsewhere: tuple[Failure, ...] = ()
    """The failures in the file that no claim rests on, if the request asked for them."""
    warnings: tuple[Diagnostic, ...] = ()
    """All of Dafny's warnings about the file."""
    warnings_are_errors: bool = False
    """Whether a warning makes `dafny verify` fail under the project's options."""

    @property
    def repeatable(self) -> bool:
        """Whether `elsewhere` may be stored. Each examination says so for itself."""
        return all(failure.outcome.is_repeatable for failure in self.elsewhere)


@dataclass(frozen=True)
class FileRequest:
    """What is wanted of one file."""

    project: Project
    names: Sequence[Target] | None = None
    """The declarations to examine. None stands for every contract of the file."""
    claimed: Sequence[Target] | None = None
    """Every name that is claimed of the file, in this job or another.

    If it is given, or `names` is not, the rest of the file is verified too, for `Survey.elsewhere`.
    So give it to only one of a file's jobs.
    """


def survey(
    project: Project,
    names: Sequence[Target] | None,
    depth: Depth,
    cache: Cache,
    _tools: str = "",
    trusted: Trusted = NOTHING_TRUSTED,
    claimed: Sequence[str] | None = None,
) -> Survey:
    """One file's survey. `cache` is for Z3's answers, and is usually `stored_proofs()`."""
    return survey_together([FileRequest(project, names, claimed)], depth, cache, trusted)[0]


def survey_together(
    requests: Sequence[FileRequest], depth: Depth, cache: Cache, trusted: Trusted = NOTHING_TRUSTED
) -> list[Survey]:
    """A survey for each request. Files that one project file covers share one resolution."""
    surveys: dict[int, Survey] = {}
    for number, request in enumerate(requests):
        if number not in surveys:
            program = _warm.program_for(request.project, cache)
            sharing = {number: request} | {
                later: requests[later]
                for later in range(number + 1, len(requests))
                if _is_program_of(program, requests[later].project)
            }
            made = _surveys(program, list(sharing.values()), depth, trusted)
            surveys.update(zip(sharing, made, strict=True))
    return [surveys[number] for number in range(len(requests))]


class _Warm:
    """The last program of a project file that this worker read. The next job often wants it too."""

    _program: Program | None = None

    def program_for(self, project: Project, cache: Cache) -> Program:
        if self._program and self._program.stored == cache and _serves(self._program, project):
            return self._program
        self._program = None  # Or two large programs would be in memory at once.
        started, program = time.time(), Program(project, cache)
        if project.root in program.covered and not program.inputs.touched_since(started):
            self._program = program
        return program


_warm = _Warm()


def _serves(program: Program, project: Project) -> bool:
    """Whether a program from an earlier job is as good as reading this project now."""
    is_sound = not program.errors and trials_were_repeatable(program)
    return is_sound and _is_program_of(program, project) and program.inputs.are_current()


def _is_program_of(program: Program, project: Project) -> bool:
    is_alike = replace(project, root=program.project.root) == program.project
    return is_alike and {program.project.root, project.root} <= program.covered


def _surveys(
    program: Program, requests: Sequence[FileRequest], depth: Depth, trusted: Trusted
) -> list[Survey]:
    if not program.resolve():
        return [Survey(program.inputs, program.errors)] * len(requests)
    warnings = defaultdict(list)
    for warning in sorted(program.warnings, key=_line_number):
        warnings[warning.location.file].append(warning)
    lookups = [Lookup(program, request.project.root) for request in requests]
    found = [_wanted(lookups[at], request.names) for at, request in enumerate(requests)]
    examined = {
        declaration: _read(program, lookup, declaration, depth, warnings)
        for lookup, results in zip(lookups, found, strict=True)
        for declaration in _declarations(results)
    }
    elsewhere: list[tuple[Failure, ...]] = [()] * len(requests)
    failed: _Failed = {}
    if depth.verifies:
        rests = _unclaimed(program, requests, lookups, examined)
        reached = reach(program, (declaration.name for declaration in examined))
        wanted = dict.fromkeys([*reached, *(name for rest in rests for name in rest)])
        failed = failing(program, [name for name in wanted if not _is_in(trusted, program[name])])
        examined = _with_failures(program, examined, failed)
        elsewhere = [_failures_of(program, dict.fromkeys(rest), failed) for rest in rests]
    asked = [
        list(zip(results, _examples_of(request, len(results)), strict=True))
        for request, results in zip(requests, found, strict=True)
    ]
    exemplified = [
        (result, examples)
        for result, examples in dict.fromkeys(pair for pairs in asked for pair in pairs)
        if isinstance(result, Declaration) and examples and depth is not Depth.READ
    ]
    inquiries = _Inquiries(program, examined, failed, trusted)
    finished = inquiries.concluded(exemplified, probes=depth.probes)

    def outcome(result: Declaration | Unexamined, examples: _Examples) -> Examination | Unexamined:
        if isinstance(result, Unexamined):
            return result
        return finished.get((result, examples)) or finished[result, ()]

    return [
        Survey(
            program.inputs,
            headings=tuple(_heading(lookup, declaration) for declaration in lookup.contracts()),
            found=tuple(outcome(*pair) for pair in pairs),
            elsewhere=failures,
            warnings=tuple(warnings[request.project.root]),
            warnings_are_errors=program.warnings_are_errors,
        )
        for request, lookup, pairs, failures in zip(
            requests, lookups, asked, elsewhere, strict=True
        )
    ]


def unresolved_contract(code: str, name: str) -> Contract:
    """For inline code that does not resolve alone. If it does not even parse, only comments go."""
    name = name.rpartition(".")[2]
    program = Program(Project.of_text(code))
    if not program.errors:
        return Contract(unresolved_statement(program.syntax(), name), ())
    source = scan(code)
    named = {(at, at): PLACEHOLDER for at, token in enumerate(source.tokens) if token == name}
    return Contract(source.spell(0, len(source.tokens) - 1, named), ())


def _wanted(lookup: Lookup, names: Sequence[Target] | None) -> Sequence[Declaration | Unexamined]:
    return lookup.contracts() if names is None else [_find(lookup, name_of(n)) for n in names]


def _examples_of(request: FileRequest, count: int) -> list[_Examples]:
    """The examples that go with each of the `count` declarations that a request wants."""
    if request.names is None:
        return [()] * count
    return [target.examples if isinstance(target, WithExamples) else () for target in request.names]


def _declarations(found: Iterable[Declaration | Unexamined]) -> list[Declaration]:
    return [result for result in dict.fromkeys(found) if isinstance(result, Declaration)]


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


def _read(
    program: Program,
    lookup: Lookup,
    declaration: Declaration,
    depth: Depth,
    warnings: Mapping[str, Sequence[Diagnostic]],
) -> Examination:
    contract, reading = contract_of(program, declaration), reading_of(program, declaration)
    node = declaration.node
    first, last = node.source.lines[node.first], node.source.lines[node.last]
    in_file = warnings.get(node.source.name, ())
    start, end = (bisect.bisect_left(in_file, n, key=_line_number) for n in (first, last + 1))
    heading = _heading(lookup, declaration)
    return Examination(heading, contract, reading, depth, warnings=tuple(in_file[start:end]))


def _line_number(diagnostic: Diagnostic) -> int:
    return diagnostic.location.line


def _is_in(trusted: Trusted, declaration: Declaration) -> bool:
    file = declaration.location.file
    return trusted.covering(declaration.name, declaration.module, file) is not None


def _unclaimed(
    program: Program,
    requests: Sequence[FileRequest],
    lookups: Sequence[Lookup],
    examined: Iterable[Declaration],
) -> list[list[str]]:
    """For each request that asks, the declarations of its file that no claim rests on."""
    rests: dict[str, list[str]] = {}
    claimed = list(examined)
    asking = [request.names is None or request.claimed is not None for request in requests]
    for request, lookup in compress(zip(requests, lookups, strict=True), asking):
        rests[request.project.root] = []
        claimed += _declarations(_wanted(lookup, request.claimed or ()))
    reached = reach(program, (declaration.name for declaration in claimed)) if rests else {}
    for entry in program.index.values():
        if entry.file in rests and entry.name not in reached:
            rests[entry.file].append(entry.name)
    return [
        rests.pop(request.project.root, []) if asks else []
        for request, asks in zip(requests, asking, strict=True)
    ]


def _with_failures(program: Program, examined: _Examined, failed: _Failed) -> _Examined:
    def with_failures(declaration: Declaration) -> Examination:
        failures = _failures_of(program, reach(program, [declaration.name]), failed)
        repeatable = all(failure.outcome.is_repeatable for failure in failures)
        return replace(examined[declaration], failures=failures, repeatable=repeatable)

    return {claimed: with_failures(claimed) for claimed in examined} if failed else examined


def _failures_of(
    program: Program, callers: dict[str, str | None], failed: _Failed
) -> tuple[Failure, ...]:
    """The failures in these declarations, each with the route by which it was reached."""
    failures = (
        failure
        for name in callers
        for batch in failed.get(name, ())
        for failure in _failures(program, batch, chain(callers, name))
    )
    return tuple(dict.fromkeys(failures))


def _failures(program: Program, batch: Batch, route: list[str]) -> list[Failure]:
    location = program[batch.declaration].location
    errors = batch.errors or [Diagnostic(f"its verification {batch.outcome}", location, 0)]

    def line_of(error: Diagnostic) -> str:
        return program.line_at(error.location)

    return [
        Failure(
            tuple(route), error, line_of(error), tuple(map(line_of, error.related)), batch.outcome
        )
        for error in errors
    ]


def _contract_stands(program: Program, declaration: Declaration, failed: _Failed) -> bool:
    """Whether the contract is well formed and its definitions verify.

    Otherwise a probe could prove anything, from a definition's false postcondition for example.
    """
    own = failed.get(declaration.name, ())
    if declaration.kind not in FUNCTIONS and any(batch.well_formedness for batch in own):
        return False
    defined = (d.name for d in definitions_of(program, declaration) if d is not declaration)
    return failed.keys().isdisjoint(reach(program, defined))


@dataclass(frozen=True)
class _Inquiries:
    """The probes and the checks of examples, which share the prover's rounds."""

    program: Program
    examined: _Examined
    failed: _Failed
    trusted: Trusted

    def concluded(
        self, exemplified: Sequence[tuple[Declaration, _Examples]], *, probes: bool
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
        trust = Trust(self.program, self.examined, trusted=self.trusted)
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
