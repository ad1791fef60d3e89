"""Covering a change with few programs, each of which is resolved once on each side."""

import os
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.vocabulary import Kind
from dafcheck.guard.sides import Changeset, FileEdit

_OUTSIDE_MODULES = ""
"""Stands for all that a file has outside any module. Two files that have such a thing could change
each other's meaning."""


@dataclass(frozen=True)
class Group:
    """A program, and the files of it whose declarations it is to compare."""

    root: FileEdit
    others: tuple[FileEdit, ...] = ()
    is_deleted: bool = False
    """Whether the root no longer exists."""
    parts: tuple["Group", ...] = ()
    """If it is several programs that are read as one, each of them."""

    @property
    def files(self) -> tuple[FileEdit, ...]:
        return (self.root, *self.others)

    @property
    def paths(self) -> frozenset[Path]:
        """Every source that its root leads to."""
        return self.root.includes | {self.root.path}


def groups_of(files: Iterable[FileEdit]) -> Iterator[Group]:
    """The file that includes most is taken first, with all that Dafny reads along with it."""
    left = {file.path: file for file in sorted(files, key=lambda file: -len(file.includes))}
    while left:
        root = left.pop(next(iter(left)))
        is_project = root.setup.config and not root.is_stray
        others = [
            left.pop(file.path)
            for file in list(left.values())
            if file.setup is root.setup
            if file.path in root.includes or (is_project and not file.is_stray)
        ]
        yield Group(root, tuple(others))


def bundled(groups: Sequence[Group]) -> list[Group]:
    """A job. Programs that share files, and whose names do not clash, become one.

    Twenty tests that include one library would otherwise resolve it twenty times.
    """
    names = cache(_top_level_names)
    bundles: list[list[Group]] = []

    def fits(group: Group, bundle: list[Group]) -> bool:
        first = bundle[0].root
        theirs = frozenset[Path]().union(*(part.paths for part in bundle))
        if first.setup.config or first.setup is not group.root.setup or not group.paths & theirs:
            return False
        taken = {name for path in theirs for name in names(path, first.setup.flags)}
        return all(taken.isdisjoint(names(p, first.setup.flags)) for p in group.paths - theirs)

    for group in groups:
        if bundle := next((bundle for bundle in bundles if fits(group, bundle)), None):
            bundle.append(group)
        else:
            bundles.append([group])
    return list(map(_as_one, bundles))


def taken_apart(bundle: Group, broken: Set[Path]) -> list[Group]:
    """Each part that has a broken file by itself, and the rest still together."""
    guilty = [part for part in bundle.parts if part.paths & broken] or list(bundle.parts)
    rest = [part for part in bundle.parts if part not in guilty]
    return [*guilty, *([_as_one(rest)] if rest else [])]


def projects_of(group: Group, changeset: Changeset) -> tuple[Project, Project]:
    """The group's program before and after.

    The root may be new, or may include more than it did. So the side before has a root of our
    own, which includes each file of the group that existed.
    """
    before = changeset.project_before(group.root)
    if group.is_deleted:
        return before, Project.of_text("")
    existed = [file.renamed_from or file.path for file in group.files if file.before is not None]
    if existed[1:] or group.root.before is None:
        before = _including(before, existed)
    after = changeset.project_after(group.root)
    if group.parts:
        after = _including(after, [part.root.path for part in group.parts])
    return before, after


def _including(project: Project, paths: Iterable[Path]) -> Project:
    root = f"{project.root}.all.dfy"
    includes = (f'include "{os.path.relpath(path, Path(root).parent)}"\n' for path in paths)
    return replace(project.with_text(root, "".join(includes)), root=root)


def _as_one(parts: Sequence[Group]) -> Group:
    root, *others = (file for part in parts for file in part.files)
    return Group(root, tuple(others), parts=tuple(parts)) if parts[1:] else parts[0]


def _top_level_names(path: Path, flags: tuple[str, ...]) -> set[str]:
    """Its modules, and `_OUTSIDE_MODULES` if it has anything else."""
    program = Program(Project(str(path), flags=flags, includes=False))
    if program.errors:
        return {_OUTSIDE_MODULES}
    parts = program.syntax().children
    return {part.name if part.kind == Kind.MODULE else _OUTSIDE_MODULES for part in parts}
