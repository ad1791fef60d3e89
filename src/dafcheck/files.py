"""Reading users' files, and writing ours so that an interruption leaves no half of one."""

import json
import uuid
from pathlib import Path
from typing import Any

from dafcheck.errors import InputError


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
        raise InputError(f"{place}: this is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}:{first_line}: this JSON is too deep or too large") from None


def write_atomically(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a reader sees the old text or the new."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def shown_path(path: str) -> str:
    """From the working folder where it lies under that, which editors and CI can follow."""
    inside = Path(path).is_relative_to(Path.cwd()) and Path.cwd().parent != Path.cwd()
    return Path(path).relative_to(Path.cwd()).as_posix() if inside else path
