"""What Dafny's compiler says of a program. This works only inside a job that a `Pool` runs."""

import json

from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.workers import runtime


def compiler_errors(project: Project) -> list[Diagnostic]:
    """The errors of translating a project to C#, in memory. Nothing is built or run.

    The compiler changes the tree that it is given, so it gets a program of its own.
    """
    program = Program(project)
    if not program.resolve():
        return list(program.errors)
    with runtime.bridge("compile"):
        rows = json.loads(program._session.Compile())
    return [
        Diagnostic(text, Location(file, line), column, ()) for text, file, line, column, _ in rows
    ]
