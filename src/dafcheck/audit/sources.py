"""Finding the Dafny files that a user means, and the flags that would let Dafny read one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dafcheck.dafny.inputs import Origin
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import InputError

_REMEDIES = {
    "--function-syntax:4": ("--function-syntax=3",),
    "--function-syntax:3": ("--function-syntax=4",),
    "when Unicode chars are enabled": ("--unicode-char=false",),
    "when Unicode chars are disabled": ("--unicode-char=true",),
    "module Std does not exist": ("--standard-libraries",),
    "--general-traits": ("--general-traits=datatype", "--type-system-refresh"),
    "newtypes must be based on": ("--general-newtypes", "--type-system-refresh"),
    "--reads-clauses-on-methods": ("--reads-clauses-on-methods",),
    "invalid QuantifierExpression": ("--quantifier-syntax=4",),
}
"""The flags that are worth trying, by a part of Dafny's message."""


def files_in(folder: Path) -> Iterator[Path]:
    """The Dafny files under a folder, but for those in hidden folders and `node_modules`."""
    for parent, folders, names in folder.walk():
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "node_modules")
        yield from (parent / name for name in sorted(names) if name.lower().endswith(".dfy"))


def files_of_project(config: str) -> list[Path]:
    """A job that asks Dafny which files a project file includes."""
    empty = str(Path(config).with_name(".dafcheck-empty.dfy"))
    program = Program(Project(empty, {empty: ""}, config))
    own = [f.path for f in program.inputs.files if f.origin is Origin.OWN and f.path != empty]
    if not own and program.errors:
        raise InputError(f"{config}: Dafny cannot read this project:\n{program.errors[0].render()}")
    return list(map(Path, own))


def remedies_for(errors: Sequence[Diagnostic]) -> tuple[str, ...]:
    """The flags that might mend these errors."""
    parts = (part for part in _REMEDIES if any(part in error.message for error in errors))
    return tuple(dict.fromkeys(flag for part in parts for flag in _REMEDIES[part]))


def mending_flags(project: Project, errors: Sequence[Diagnostic]) -> tuple[tuple[str, ...], bool]:
    """A job that tries flags. It returns those that mend an error, and whether none is left."""
    added: tuple[str, ...] = ()
    while new := [flag for flag in remedies_for(errors) if _name(flag) not in map(_name, added)]:
        tried = (*added, *new)
        kept = (flag for flag in project.flags if _name(flag) not in map(_name, tried))
        program = Program(replace(project, flags=(*kept, *tried)))
        if program.resolve():
            return tried, True
        if set(errors) <= set(program.errors):
            break
        added, errors = tried, program.errors
    return added, False


def _name(flag: str) -> str:
    return flag.partition("=")[0]
