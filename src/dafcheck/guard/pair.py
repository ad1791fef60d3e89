"""The edit that leads from one file to another."""

import os
from pathlib import Path

from dafcheck.dafny.pool import Runner
from dafcheck.files import read_text
from dafcheck.guard.edit import Edit, FileEdit, includes_of


def edit_between(before: Path, after: Path, runner: Runner) -> Edit:
    """Where the two lie in different folders, the files that they include are compared too."""
    first = FileEdit(after.resolve(), read_text(after), read_text(before), str(before))
    files = {first.path: first}
    folder, old_folder = first.path.parent, before.resolve().parent
    waiting = [first] if folder != old_folder else []
    while waiting:
        included = runner.submit(includes_of, {each.path: each.before for each in waiting}).result()
        waiting = []
        for path in dict.fromkeys(path for paths in included.values() for path in paths):
            old = old_folder / os.path.relpath(path, folder)
            if path not in files and path.is_file() and old.is_file():
                files[path] = FileEdit(path, read_text(path), read_text(old), str(old))
                waiting.append(files[path])
    return Edit([each for each in files.values() if each is first or each.before != each.after])
