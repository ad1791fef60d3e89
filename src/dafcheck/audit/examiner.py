"""The job that examines some declarations of a program. It runs in a worker."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from dafcheck.audit.contracts import heading_of, unproved_examination, warnings_by_file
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
from dafcheck.audit.failures import Failed, failures_of, with_failures
from dafcheck.audit.inquiries import Examples, Inquiries
from dafcheck.audit.lookup import Lookup
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.inputs import Inputs
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.uses import reach
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import InputError
from dafcheck.proving.memory import as_part_of
from dafcheck.proving.proofs import failing
from dafcheck.proving.trial import trials_were_repeatable
from dafcheck.storage.cache import Cache
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted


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
    requests: Sequence[FileRequest],
    depth: Depth,
    cache: Cache,
    trusted: Trusted = NOTHING_TRUSTED,
    run: str = "",
) -> list[Survey]:
    """A survey for each request. Files that one project file covers share one resolution.

    Of the jobs that give one name for their `run`, a worker lets only the first wait for a proof
    that times out.
    """
    surveys: dict[int, Survey] = {}
    for number, request in enumerate(requests):
        if number not in surveys:
            program = _warm.program_for(request.project, cache)
            sharing = {number: request} | {
                later: requests[later]
                for later in range(number + 1, len(requests))
                if _is_program_of(program, requests[later].project)
            }
            with as_part_of(run):
                made = _surveys(program, list(sharing.values()), depth, trusted)
            surveys.update(zip(sharing, made, strict=True))
    return [surveys[number] for number in range(len(requests))]


class _Warm:
    """The last program that this worker read. The next job often wants it too."""

    _program: Program | None = None

    def program_for(self, project: Project, cache: Cache) -> Program:
        if self._program and self._program.stored == cache and _serves(self._program, project):
            return self._program
        self._program = None  # Or two large programs would be in memory at once.
        started, program = time.time(), Program(project, cache)
        if project.includes and not program.inputs.touched_since(started):
            self._program = program
        return program


_warm = _Warm()


def _serves(program: Program, project: Project) -> bool:
    """Whether a program from an earlier job is as good as reading this project now."""
    is_sound = not program.errors and trials_were_repeatable(program)
    is_same = program.project == project or _is_program_of(program, project)
    return is_sound and is_same and program.inputs.are_current()


def _is_program_of(program: Program, project: Project) -> bool:
    is_alike = replace(project, root=program.project.root) == program.project
    return is_alike and {program.project.root, project.root} <= program.covered


def _surveys(
    program: Program, requests: Sequence[FileRequest], depth: Depth, trusted: Trusted
) -> list[Survey]:
    if not program.resolve():
        return [Survey(program.inputs, program.errors)] * len(requests)
    warnings = warnings_by_file(program)
    lookups = [Lookup(program, request.project.root) for request in requests]
    found = [_wanted(lookups[at], request.names) for at, request in enumerate(requests)]
    examined = {
        declaration: unproved_examination(program, lookup, declaration, depth, warnings)
        for lookup, results in zip(lookups, found, strict=True)
        for declaration in _declarations(results)
    }
    elsewhere: list[tuple[Failure, ...]] = [()] * len(requests)
    failed: Failed = {}
    if depth.verifies:
        rests = _unclaimed(program, requests, lookups, examined)
        reached = reach(program, (declaration.name for declaration in examined))
        wanted = dict.fromkeys([*reached, *(name for rest in rests for name in rest)])
        failed = failing(program, [name for name in wanted if not _is_in(trusted, program[name])])
        examined = with_failures(program, examined, failed)
        elsewhere = [failures_of(program, dict.fromkeys(rest), failed) for rest in rests]
    asked = [
        list(zip(results, _examples_of(request, len(results)), strict=True))
        for request, results in zip(requests, found, strict=True)
    ]
    exemplified = [
        (result, examples)
        for result, examples in dict.fromkeys(pair for pairs in asked for pair in pairs)
        if isinstance(result, Declaration) and examples and depth is not Depth.READ
    ]
    inquiries = Inquiries(program, examined, failed, trusted)
    finished = inquiries.concluded(exemplified, probes=depth.probes)

    def outcome(result: Declaration | Unexamined, examples: Examples) -> Examination | Unexamined:
        if isinstance(result, Unexamined):
            return result
        return finished.get((result, examples)) or finished[result, ()]

    return [
        Survey(
            program.inputs,
            headings=tuple(heading_of(lookup, declaration) for declaration in lookup.contracts()),
            found=tuple(outcome(*pair) for pair in pairs),
            elsewhere=failures,
            warnings=tuple(warnings[request.project.root]),
            warnings_are_errors=program.warnings_are_errors,
        )
        for request, lookup, pairs, failures in zip(
            requests, lookups, asked, elsewhere, strict=True
        )
    ]


def _wanted(lookup: Lookup, names: Sequence[Target] | None) -> Sequence[Declaration | Unexamined]:
    return lookup.contracts() if names is None else [_find(lookup, name_of(n)) for n in names]


def _examples_of(request: FileRequest, count: int) -> list[Examples]:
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
