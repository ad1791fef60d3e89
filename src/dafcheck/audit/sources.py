"""Finding the Dafny files that a user means."""

from collections.abc import Iterator
from pathlib import Path

from dafcheck.dafny.inputs import Origin
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.errors import InputError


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
