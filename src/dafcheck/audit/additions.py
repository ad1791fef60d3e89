"""Adding drafted claims to a claims file, while every byte that it has stays as it is."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dafcheck.audit.requirements import on_one_line
from dafcheck.errors import InputError
from dafcheck.storage.files import parse_json, read_text, write_atomically

type Entry = dict[str, Any]


def entries_in(path: Path) -> list[Entry]:
    """The entries of a claims file, unchecked, since a draft may still have empty requirements."""
    text = read_text(path)
    document = parse_json(text, str(path)) if text.strip() else []
    entries = document.get("claims") if isinstance(document, dict) else document
    if not isinstance(entries, list) or not all(
        isinstance(e, dict) and "requirement" in e for e in entries
    ):
        raise InputError(f"{path}: this is not a claims file, so nothing can be added to it")
    return entries


def add_entries(path: Path, drafted: Sequence[Entry]) -> list[Entry]:
    """Appends those entries that the file lacks, and returns them."""
    present = entries_in(path)
    known = {mark for entry in present for mark in _marks(entry)}
    new = [entry for entry in drafted if not _is_present(entry, known)]
    if new:
        whole = path.resolve()
        mode = whole.stat().st_mode
        write_atomically(whole, _appended(whole.read_bytes().decode(), present, new))
        whole.chmod(mode)
    return new


def _marks(entry: Entry) -> Iterator[tuple[str, ...]]:
    """What an entry is known by: its English, its id, and each declaration that it names."""
    source, names = entry.get("source"), entry.get("lemmaName")
    yield "text", on_one_line(str(entry["requirement"]))
    if "id" in entry:
        yield "id", str(entry["id"])
    elif isinstance(source, dict):
        yield "id", str(source.get("id"))
    for name in names if isinstance(names, list) else [names]:
        yield "name", Path(str(entry.get("file", ""))).name, str(name)


def _is_present(entry: Entry, known: set[tuple[str, ...]]) -> bool:
    if "source" in entry or "id" in entry:
        return ("text", entry["requirement"]) in known or ("id", str(entry.get("id"))) in known
    # A claim that is there may leave its file to --dfy, or qualify the name further.
    names = [mark for mark in _marks(entry) if mark[0] == "name"]
    spelled = {(mark[1], f".{mark[2]}") for mark in known if mark[0] == "name"}
    return all(
        any(other in ("", file) and whole.endswith(f".{name}") for other, whole in spelled)
        for _, file, name in names
    )


def _appended(text: str, present: list[Entry], new: Sequence[Entry]) -> str:
    if not text.strip("\ufeff \t\r\n"):
        text += "[]\n"
    end = len(text[: _closing_bracket(text, present)].rstrip())
    added = json.dumps(new, indent=2, ensure_ascii=False)[1:-2]
    if "\r\n" in text:
        added = added.replace("\n", "\r\n")
    return text[:end] + ("," if present else "") + added + text[end:]


def _closing_bracket(text: str, entries: list[Entry]) -> int:
    """Where the array of claims ends. `json` gives no positions, so each candidate is decoded."""
    for opening in re.finditer(r'\A\ufeff?\s*\[|(?<!\\)"claims"\s*:\s*\[', text):
        found, end = json.JSONDecoder().raw_decode(text, opening.end() - 1)
        if found == entries:
            return end - 1
    raise InputError('the array of "claims" was not found, so nothing can be added to it')
