"""The change that leads from one file to another."""

import os
from pathlib import Path

from dafcheck.dafny.project import PROJECT_FILE
from dafcheck.guard.setups import Choices, nearest
from dafcheck.guard.sides import Changeset
from dafcheck.guard.sources import Scope, compare_sides
from dafcheck.storage.files import read_text
from dafcheck.workers.pool import Runner


def edit_between(
    before: Path, after: Path, runner: Runner, choices: Choices | None = None
) -> Changeset:
    """Where the two lie in different folders, all that Dafny reads with them is compared too."""
    for path in (after, before):
        read_text(path)  # This says why a file cannot be read, under the name that the user gave.
    earlier = _OtherFolder(before, after.resolve())
    scope = Scope([after.resolve()], always=True)
    return compare_sides(earlier, scope, choices or Choices(), runner)


class _OtherFolder:
    """The files around the original, each as far from it as its twin is from the edited file."""

    def __init__(self, before: Path, after: Path) -> None:
        self._written, self._before, self._after = before, before.resolve(), after
        old, new = (nearest(path, PROJECT_FILE) for path in (self._before, after))
        self.is_whole = bool(old and new and old != new)

    def twin(self, path: Path) -> Path:
        return self._across(path, self._after, self._before)

    def back(self, twin: Path) -> Path:
        return self._across(twin, self._before, self._after)

    def name(self, path: Path) -> str:
        return str(self._written if path == self._after else self.twin(path))

    def nearest(self, path: Path, name: str) -> Path | None:
        return nearest(self.twin(path), name)

    def _across(self, path: Path, here: Path, there: Path) -> Path:
        """A file that the other side lacks is shared by both, unless each has its own project."""
        if path == here:
            return there
        mirrored = Path(os.path.normpath(there.parent / os.path.relpath(path, here.parent)))
        apart = [folder for folder in here.parents if not there.is_relative_to(folder)]
        is_this_sides = path.is_relative_to(apart[-1] if apart else here.parent)
        return mirrored if mirrored.exists() or (self.is_whole and is_this_sides) else path
