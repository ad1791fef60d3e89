"""Plain questions for Dafny, as jobs for a `Pool`."""

from dafcheck.dafny.inputs import Inputs
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Verification


def inputs_of(project: Project) -> Inputs:
    """Every input of a project. This parses it, and resolves nothing."""
    return Program(project).inputs


def verify(project: Project, resource_limit: int = 0) -> Verification:
    """What `dafny verify --allow-warnings` would say. It reports up to five errors a batch."""
    program = Program(project)
    if not program.resolve():
        return Verification((), program.errors, program.warnings)
    return program.verify(resource_limit=resource_limit, error_limit=5)
