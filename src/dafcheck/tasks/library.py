"""A row's library: Dafny text that is read with each answer, from memory, and is not verified."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.program import Program, scan
from dafcheck.dafny.project import Project
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.syntax import walk
from dafcheck.dafny.vocabulary import Role
from dafcheck.errors import Fault
from dafcheck.tasks.problem import Problem
from dafcheck.trust.trusted import NOTHING_TRUSTED, Acceptance, Extent, Trusted

LIBRARY_FILE = "/library.dfy"

_HEADING = "// File: "


def project_of(problem: Problem, text: str) -> Project:
    """A text of the row, or an answer, with the row's library. This works only inside a job.

    The library stands for the files that the input includes, so an `include` of one is dropped.
    """
    return _project(text, problem.library, problem.modified_input)


def program_of(text: str, library: str, *, resolved: bool = True) -> Program:
    """A text whose own includes the library stands for. Its `errors` say if it is unreadable."""
    program = Program(_project(text, library, text))
    if resolved:
        program.resolve()
    return program


def own_declarations(program: Program) -> list[Declaration]:
    """Those that are written in the program and not in its library, in their order there."""
    entries = (entry for entry in program.index.values() if entry.file == program.project.root)
    found = (program[entry.name] for entry in sorted(entries, key=lambda entry: entry.token))
    return [declaration for declaration in found if not declaration.inherited]


def _project(text: str, library: str, given: str) -> Project:
    if not library:
        return Project.of_text(text)
    supplied = {_file_name(path) for path, _ in _includes(scan(given))}
    supplied.update(re.findall(rf"^{_HEADING}(.*)$", library, re.MULTILINE))
    source = scan(text)
    dropped = [edit for path, edit in _includes(source) if _file_name(path) in supplied]
    # The scanner's text has lost its preprocessor lines, and the guard must still see them.
    if dropped and not source.preprocessed:
        text = source.edited(dropped)
    project = Project.of_text(text).with_text(LIBRARY_FILE, library)
    return replace(project, flags=(f"--library={LIBRARY_FILE}",))


def without_includes(text: str) -> tuple[str, list[str]]:
    """The text of one file, fit to be joined to the others of a library, and the paths it named."""
    source = scan(text)
    includes = list(_includes(source))
    return source.edited(edit for _, edit in includes), [path for path, _ in includes]


def library_part(path: str, text: str) -> str:
    """One file of a library, under a heading by which an answer may `include` it."""
    name = " ".join(_file_name(path).splitlines())
    return f"{_HEADING}{name}\n{text.strip()}\n"


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _includes(source: Source) -> Iterator[tuple[str, Edit]]:
    """The path of each included file, and an edit that blanks the directive."""
    for at, (word, path) in enumerate(pairwise(source.tokens)):
        if word == "include":
            start, end = source.offsets[at], source.end(at + 1)
            blank = "\n" * source.text.count("\n", start, end)
            yield path.strip('"'), Edit(start, end, blank)


@dataclass(frozen=True)
class _TrustedBut(Trusted):
    exceptions: frozenset[str] = frozenset()

    def covering(self, name: str, module: str, file: str) -> Acceptance | None:
        return None if name in self.exceptions else super().covering(name, module, file)


@lru_cache(4)
def trust_in(library: str) -> Trusted:
    """All of a library, but for each axiom that constrains its own arguments.

    `predicate Positive(x: real) ensures x > 0.0` has no body, so `Positive(0.0)` proves anything.
    """
    if not library:
        return NOTHING_TRUSTED
    program = Program(Project.of_text(library))
    if not program.resolve():
        raise Fault(f"the row's `library` does not resolve: {program.errors[0].render('library')}")
    functions = (program[e.name] for e in program.index.values() if e.kind in FUNCTIONS)
    unsound = frozenset(function.name for function in functions if _constrains_inputs(function))
    return _TrustedBut((Acceptance(Extent.PATH, LIBRARY_FILE, "the row's library"),), unsound)


def _constrains_inputs(function: Declaration) -> bool:
    """Whether it has no body, and its postconditions never mention its result."""
    results = {function.name, *(result.target for result in function.node.all(Role.RESULT))}
    mentioned = {node.target for node in walk(function.ensures)}
    return bool(function.inputs and mentioned and not function.body and not results & mentioned)
