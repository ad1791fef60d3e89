"""Finding the sources that a change touches, wherever Dafny gets them from."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.errors import InputError
from dafcheck.guard.limits import FOR_FILES
from dafcheck.guard.setups import Choices, Earlier, Setups, content, is_compiled
from dafcheck.guard.sides import Changeset, FileEdit, Setup
from dafcheck.guard.violation import Rule, Violation
from dafcheck.storage.files import decode, shown_path
from dafcheck.workers.pool import Runner


@dataclass(frozen=True)
class Scope:
    """What the caller asks about, by the paths of the side after."""

    sources: Sequence[Path]
    always: bool = False
    """Whether they are reviewed even if nothing has changed."""
    gone: Sequence[Path] = ()
    """Every source that is known to be deleted or renamed, wherever it lay."""
    folders: Sequence[Path] = ()
    """Where a deletion counts even if no project had the file."""
    settings: Sequence[Path] = ()
    """Files of settings that may not change, even if no source is read under them."""
    unseen: Sequence[Path] = ()
    """Files and folders that changed, and are not there to be read."""


def compare_sides(earlier: Earlier, scope: Scope, choices: Choices, runner: Runner) -> Changeset:
    """The change to these sources, and to everything that Dafny reads with them."""
    setups = Setups(earlier, choices, scope.sources, runner)
    graph = _Graph(setups, runner)
    graph.add(scope.sources)
    stand_ins = graph.stand_in_for_twins(earlier)

    @cache
    def differs(path: Path) -> bool:
        for unseen in (unseen for unseen in scope.unseen if path.is_relative_to(unseen)):
            raise InputError(f"{unseen}: this has changed, but is not checked out")
        twin = earlier.twin(path)
        if twin == path or content(path) == content(twin):
            return False
        return twin.is_file() or not setups.is_taken_as_it_is(path, graph.setup_of(path))

    stubs = [path for path in scope.sources if _declares(path, choices.implement)]
    touched = graph.touched(scope.sources, scope.sources if scope.always else stubs, differs)
    for path in scope.settings:
        setups.watch(path)
    for path in touched:
        if fault := setups.faults.get(graph.setup_of(path)):
            raise InputError(fault)
    named = set(scope.sources) if scope.always else set()
    gone = {p: _text(earlier.twin(p)) for p in sorted({*scope.gone, *setups.gone})}
    files = [_edit(p, earlier, graph) for p in touched if p in named or differs(p)]
    files = _with_renames(files, gone, earlier)
    moved = {file.renamed_from for file in files}
    deleted = {path: text for path, text in gone.items() if path not in moved}
    deletions = [
        Violation(Rule.FILE_DELETED, "this file was deleted", Location(str(path), 1))
        for path in deleted
        if path in setups.gone or any(map(path.is_relative_to, scope.folders))
    ]
    unchanged = (path for path in touched if path not in named and not differs(path))
    return Changeset(
        files,
        [*deletions, *setups.refused],
        [graph.edit(path, text := _text(path), text) for path in unchanged],
        deleted,
        stand_ins,
        list(setups.notes),
        frozenset({*setups.read, *graph.includes, *map(earlier.twin, graph.includes)}),
    )


class _Graph:
    """Which sources Dafny reads with which: through `include`, and through a project file."""

    def __init__(self, setups: Setups, runner: Runner) -> None:
        self.includes: dict[Path, list[Path]] = {}
        self._setups, self._runner = setups, runner
        self._nearest: dict[Path, Setup] = {}
        self._supplied: dict[Setup, frozenset[Path]] = {}
        self._reached: dict[Path, frozenset[Path]] = {}
        self._readers: dict[Path, Setup] = {}
        self._twins: set[Path] = set()

    def add(self, roots: Iterable[Path]) -> None:
        """Follow all that these files lead to. A file that git ignores is found like any other."""
        new = {root: self._setups.of(root) for root in roots if root not in self._nearest}
        self._nearest |= new
        setups = [setup for setup in dict.fromkeys(new.values()) if setup not in self._supplied]
        members = {setup: [*setup.own, *setup.libraries] for setup in setups}
        self._parse([*new, *(path for paths in members.values() for path in paths)])
        for setup, paths in members.items():
            self._supplied[setup] = self._closure(paths)
            self._readers = dict.fromkeys(self._supplied[setup], setup) | self._readers
        for root, setup in new.items():
            for path in self.reached(root) if setup.config or setup.flags else ():
                self._readers.setdefault(path, setup)

    def stand_in_for_twins(self, earlier: Earlier) -> dict[str, str]:
        """Where the original lies in the edited file's project, Dafny must not read both."""
        pairs = [(earlier.twin(path), path) for path in self.includes]
        twins = {twin: path for twin, path in pairs if twin != path and twin in self.includes}
        included = {path for paths in self.includes.values() for path in paths}
        self.includes |= {twin: [path] for twin, path in twins.items()}
        self._twins = set(twins)
        self._reached.clear()
        self._supplied = {setup: self._closure(paths) for setup, paths in self._supplied.items()}
        return {
            str(twin): f'include "{os.path.relpath(path, twin.parent)}"' if twin in included else ""
            for twin, path in twins.items()
        }

    def touched(
        self, roots: Sequence[Path], wanted: Sequence[Path], differs: Callable[[Path], bool]
    ) -> list[Path]:
        """The roots that are wanted or that read a file that differs, and the files that do."""

        def any_differs(paths: Iterable[Path]) -> bool:
            return any(differs(path) for path in paths if path not in self._twins)

        @cache
        def project_differs(setup: Setup) -> bool:
            return any_differs(self._supplied[setup])

        def is_affected(path: Path) -> bool:
            setup = self.setup_of(path)
            sees_project = not self.is_stray(path) and project_differs(setup)
            return sees_project or any_differs(self.reached(path))

        found = dict.fromkeys([*wanted, *filter(is_affected, roots)])
        waiting, opened = list(found), set[Setup]()
        while waiting:
            path = waiting.pop()
            setup = self.setup_of(path)
            more = {other for other in self.reached(path) if differs(other)}
            if setup not in opened:
                more |= set(filter(differs, self._supplied[setup]))
            if setup not in opened and not self.is_stray(path):
                more |= setup.own
                opened.add(setup)
            more = {p for p in more - found.keys() - self._twins if p.is_file()}
            self.add(new := sorted(path for path in more if not is_compiled(path)))
            found |= dict.fromkeys(new)
            waiting += new
        return sorted(found)

    def setup_of(self, path: Path) -> Setup:
        """That of the project which has the file as its own, or else of one that reads it."""
        own = self._nearest.get(path)
        if own and path in own.own:
            return own
        return self._readers.get(path) or own or self._setups.of(path)

    def is_stray(self, path: Path) -> bool:
        setup = self.setup_of(path)
        return bool(setup.config) and path not in self._supplied[setup]

    def reached(self, path: Path) -> frozenset[Path]:
        if path not in self._reached:
            self._reached[path] = self._closure([path])
        return self._reached[path]

    def edit(self, path: Path, after: str, before: str | None, origin: str = "") -> FileEdit:
        setup, includes = self.setup_of(path), self.reached(path) - {path}
        return FileEdit(path, after, before, origin, None, setup, includes, self.is_stray(path))

    def _parse(self, paths: Iterable[Path]) -> None:
        while waiting := [p for p in dict.fromkeys(paths) if p not in self.includes]:
            texts = {path: _text(path) for path in waiting if not is_compiled(path)}
            including = {path: text for path, text in texts.items() if "include" in text}
            found = self._runner.submit(includes_of, including).result() if including else {}
            self.includes |= {path: found.get(path, []) for path in waiting}
            paths = [path for included in found.values() for path in included]

    def _closure(self, paths: Iterable[Path]) -> frozenset[Path]:
        reached = set(paths)
        waiting = list(reached)
        while waiting:
            new = set(self.includes[waiting.pop()]) - reached
            reached |= new
            waiting += new
        return frozenset(path for path in reached if not is_compiled(path))


def includes_of(files: Mapping[Path, str]) -> dict[Path, list[Path]]:
    """A job. No included file is opened."""
    found = {}
    for path, text in files.items():
        if not FOR_FILES.violation(text, ""):
            program = Program(Project(str(path), {str(path): text}, includes=False))
            found[path] = [Path(include.file) for include in program.includes]
    return found


def _declares(path: Path, names: Sequence[str]) -> bool:
    """Whether a file seems to declare one of these. A stub must not pass for being left alone.

    This only chooses what to review. A name that no review finds is bad input.
    """
    words = "|".join(re.escape(name.rpartition(".")[2]) for name in names)
    heading = rf"\b(method|function|predicate|constructor|lemma)\s+(\{{:[^}}]*\}}\s*)*({words})\b"
    return bool(names and re.search(heading, _text(path)))


def _text(path: Path) -> str:
    """A file as Dafny reads it. Only a file whose two versions are compared has to be UTF-8."""
    return (content(path) or b"").decode(errors="replace")


def _edit(path: Path, earlier: Earlier, graph: _Graph) -> FileEdit:
    was, origin = content(earlier.twin(path)), earlier.name(path)
    before = None if was is None else decode(was, origin)
    return graph.edit(path, decode(content(path) or b"", shown_path(str(path))), before, origin)


def _with_renames(
    files: Sequence[FileEdit], gone: Mapping[Path, str], earlier: Earlier
) -> list[FileEdit]:
    """Each new file takes the place of a deleted one that is much like it."""
    left, edits = dict(gone), []
    for file in files:
        if file.before is None and (old := _likeliest_origin(file.after, left)):
            origin = earlier.name(old)
            edits.append(replace(file, before=left.pop(old), origin=origin, renamed_from=old))
        else:
            edits.append(file)
    return edits


def _likeliest_origin(text: str, gone: Mapping[Path, str]) -> Path | None:
    """The deleted file that has most of its words in this one. git sees only staged renames."""
    words = set(text.split())

    def share(path: Path) -> float:
        old = set(gone[path].split())
        return (
            len(old & words) / len(old) + len(old & words) / len(words) / 100 if old & words else 0
        )

    best = max(gone, key=share, default=None)
    return best if best and share(best) > 0.5 else None
