"""Finding the flags under which Dafny can read a program that it has just refused."""

from collections.abc import Sequence
from dataclasses import replace

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic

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
_UNANNOUNCED = ("--type-system-refresh", "--quantifier-syntax=3", "--unicode-char=false")
"""A program that needs one of these can fail with any message."""


def remedies_for(errors: Sequence[Diagnostic]) -> tuple[str, ...]:
    """The flags that might mend these errors."""
    parts = (part for part in _REMEDIES if any(part in error.message for error in errors))
    return tuple(dict.fromkeys(flag for part in parts for flag in _REMEDIES[part]))


def mending_flags(project: Project, errors: Sequence[Diagnostic]) -> tuple[tuple[str, ...], bool]:
    """A job that tries flags. It returns those that mend an error, and whether none is left."""
    added: tuple[str, ...] = ()
    while new := [flag for flag in remedies_for(errors) if _name(flag) not in map(_name, added)]:
        tried = (*added, *new)
        program = _under(project, tried)
        if program.resolve():
            return tried, True
        if set(errors) <= set(program.errors):
            break
        added, errors = tried, program.errors
    for flag in _UNANNOUNCED:
        if _under(project, (*added, flag)).resolve():
            return (*added, flag), True
    return added, False


def as_options(flags: Sequence[str]) -> str:
    """How a user gives these flags to dafcheck."""
    return " ".join(f"--dafny-option={flag}" for flag in flags)


def _under(project: Project, flags: Sequence[str]) -> Program:
    kept = (flag for flag in project.flags if _name(flag) not in map(_name, flags))
    return Program(replace(project, flags=(*kept, *flags)))


def _name(flag: str) -> str:
    return flag.partition("=")[0]
