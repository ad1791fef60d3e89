"""The programs that a data set is made from."""

from collections.abc import Iterator
from pathlib import Path

from dafcheck.errors import InputError
from dafcheck.storage.files import decode
from dafcheck.tasks.building.products import Skip


def read_corpus(folder: Path) -> dict[str, str | Skip]:
    """Each `.dfy` file's text, by its path from the folder, in the same order on every machine."""
    if not folder.is_dir():
        raise InputError(f"{folder}: this is not a folder")
    names = sorted(_names(folder))
    if not names:
        raise InputError(f"{folder}: there are no .dfy files here")
    return {_spelled(name): _read(folder, name) for name in names}


def _names(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*.dfy"):
        name = path.relative_to(folder)
        if not path.is_dir() and not any(part.startswith(".") for part in name.parts):
            yield name.as_posix()


def _spelled(name: str) -> str:
    """A file's name need not be Unicode, and a row's id must."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _read(folder: Path, name: str) -> str | Skip:
    try:
        return decode((folder / name).read_bytes(), _spelled(name))
    except InputError as error:
        return Skip("unreadable", str(error))
    except OSError as error:
        return Skip("unreadable", str(error.strerror))
