"""Reading users' files, and writing ours so that an interruption leaves no half of one."""

import contextlib
import errno
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from dafcheck.errors import InputError

type StrPath = str | os.PathLike[str]


def decode(data: bytes, name: str) -> str:
    """UTF-8 text without its byte-order mark, and with `\\n` for every line end."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: this is not UTF-8 text; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def parse_json(text: str, name: str, *, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{name}:{error.lineno + first_line - 1}:{error.colno}"
        raise InputError(f"{place}: this is not valid JSON: {_cause(error)}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}:{first_line}: this JSON is too deep or too large") from None


def _cause(error: json.JSONDecodeError) -> str:
    """Python words the two commonest slips only as what it expected in their place."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return f"remove the comma before this `{rest[0]}`"
    return error.msg


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Python's error for a full disk names no file, and a run may be writing to several disks."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename:
            error.filename = str(path)
        raise


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror}") from None


def write_atomically(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a reader sees the old text or the new.

    The draft always has the same name, so the next run uses up one that `kill -9` left.
    """
    draft = path.with_name(f".{path.name}.draft")
    with writing(path), _locked(draft) as file:
        try:
            file.truncate(0)
            file.write(text.encode("utf-8", "backslashreplace"))
            file.flush()
            draft.replace(path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    while True:
        with path.open("ab") as file:
            _lock(file, fcntl.LOCK_EX)
            try:
                if _is_at(file, path):  # Whoever held the lock has usually renamed it.
                    yield file
                    return
            finally:
                _lock(file, fcntl.LOCK_UN)  # Closing is not enough after a fork.


def _lock(file: BinaryIO, operation: int) -> None:
    with contextlib.suppress(OSError):  # Some network file systems have no locks.
        fcntl.flock(file, operation)


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def shown_path(path: str) -> str:
    """From the working folder where it lies under that, which editors and CI can follow."""
    inside = Path(path).is_relative_to(Path.cwd()) and Path.cwd().parent != Path.cwd()
    return Path(path).relative_to(Path.cwd()).as_posix() if inside else path


def repository_of(folder: Path) -> Path:
    """The top of the git repository that holds this absolute folder, or else the folder itself."""
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), folder)
