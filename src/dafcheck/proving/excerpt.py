"""The part of a project that some files need, so that an edited copy is quick to resolve."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from weakref import WeakKeyDictionary

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project

_known: WeakKeyDictionary[Program, tuple[frozenset[str], Project]] = WeakKeyDictionary()
"""For each program, the files that its last excerpt emptied, and that excerpt."""


def excerpt(program: Program, needed: Iterable[str] = (), least_share: float = 0) -> Project:
    """Its project, with each file emptied that neither the root file nor a needed one can reach.

    To check the excerpt takes a resolution, so none is made for less than this share of the files.
    """
    whole, needed = program.project, list(needed)
    # Without a project file, a program is only what its root includes.
    if not whole.config:
        return whole
    if program not in _known or not _known[program][0].isdisjoint(needed):
        emptied = _unreached(program, needed)
        project = replace(whole, texts={**whole.texts, **dict.fromkeys(emptied, "")})
        is_worth_it = len(emptied) > least_share * len(program.files)
        usable = is_worth_it and Program(project).resolve()
        _known[program] = (frozenset(emptied), project) if usable else (frozenset(), whole)
    return _known[program][1]


def _unreached(program: Program, needed: list[str]) -> list[str]:
    """A file is reached if one that is reached has the name of a module of it, in any role."""
    files = [name for name in program.files if name.startswith("/") and name.endswith(".dfy")]
    declaring = defaultdict(list)
    for name in files:
        for path in program.source(name).module_paths():
            declaring[path[-1]].append(name)
    outside_modules = (entry.file for entry in program.index.values() if "." not in entry.name)
    reached = {program.project.root, *needed, *outside_modules}
    waiting = list(reached)
    while waiting:
        for word in declaring.keys() & program.source(waiting.pop()).tokens:
            waiting += set(declaring[word]) - reached
            reached.update(declaring.pop(word))
    return [name for name in files if name not in reached]
