"""The edit that leads from one file to another."""

import os
from collections.abc import Iterator
from pathlib import Path

from dafcheck.dafny.location import Location
from dafcheck.dafny.project import Project
from dafcheck.guard.changeset import OPTIONS_CHANGED, Changeset, FileEdit, includes_of
from dafcheck.guard.violation import Rule, Violation
from dafcheck.storage.files import read_text
from dafcheck.workers.pool import Runner


def edit_between(before: Path, after: Path, runner: Runner) -> Changeset:
    """Where the two lie in different folders, the files that they include are compared too."""
    first = FileEdit(after.resolve(), read_text(after), read_text(before), str(before))
    files = {first.path: first}
    folder, old_folder = first.path.parent, before.resolve().parent
    waiting = [first] if folder != old_folder else []
    while waiting:
        included = runner.submit(includes_of, {file.path: file.before for file in waiting}).result()
        waiting = []
        for path in dict.fromkeys(path for paths in included.values() for path in paths):
            old = old_folder / os.path.relpath(path, folder)
            if path not in files and path.is_file() and old.is_file():
                files[path] = FileEdit(path, read_text(path), read_text(old), str(old))
                waiting.append(files[path])
    changed = [file for file in files.values() if file is first or file.before != file.after]
    return Changeset(changed, list(_changed_options(before, after)))


def _changed_options(before: Path, after: Path) -> Iterator[Violation]:
    """With no project file, `before` is taken to be a copy that was put aside."""
    old, new = (Project.of_file(path).config for path in (before, after))
    if old and new and read_text(Path(old)) != read_text(Path(new)):
        yield Violation(Rule.DIRECTIVE, OPTIONS_CHANGED, Location(new, 1))
