"""The part of a project that one file needs, since each round of probes resolves it all again."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.source import Source

_known: WeakKeyDictionary[Program, Project] = WeakKeyDictionary()


def excerpt(program: Program) -> Project:
    """Its project, with each file emptied that the root file cannot reach."""
    if program not in _known:
        project = whole = program.project
        # Without a project file, a program is only what its root includes.
        for name in _unreached(program) if project.config else ():
            project = project.with_text(name, "")
        _known[program] = project if project is whole or Program(project).resolve() else whole
    return _known[program]


def _unreached(program: Program) -> list[str]:
    """A file is reached if one that is reached has the name of a module of it, in any role."""
    files = (name for name in program.files if name.startswith("/") and name.endswith(".dfy"))
    modules = {name: set(_modules(program.source(name))) for name in files}
    outside_modules = (entry.file for entry in program.index.values() if "." not in entry.name)
    reached = list(dict.fromkeys([program.project.root, *outside_modules]))
    for name in reached:
        words = set(program.source(name).tokens)
        reached += [other for other in modules if other not in reached and modules[other] & words]
    return [name for name in modules if name not in reached]


def _modules(source: Source) -> Iterator[str]:
    """The last part of the name of each module that it declares."""
    tokens = source.tokens
    for at in (at + 1 for at, token in enumerate(tokens) if token == "module"):
        while tokens[at] == "{:":
            at = tokens.index("}", at) + 1
        while tokens[at + 1 : at + 2] == (".",):
            at += 2
        yield tokens[at]
