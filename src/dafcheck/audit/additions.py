"""Adding claims or examples to a claims file, while every byte that it has stays as it is."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dafcheck.audit.requirements import on_one_line
from dafcheck.errors import InputError
from dafcheck.storage.files import parse_json, read_text, write_atomically

type Entry = dict[str, Any]

_SIGNIFICANT = re.compile(r"[^\s,:]")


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
        _rewrite(path, _appended(path.read_bytes().decode(), present, new))
    return new


def add_examples(
    path: Path, entries: Sequence[Mapping[str, Any]], examples: Mapping[int, Sequence[Entry]]
) -> None:
    """Gives examples to the entries at these places, if the file still has these entries."""
    present = entries_in(path)
    if json.dumps(present) != json.dumps(entries):
        raise InputError(f"{path}: it changed while examples were drafted; run this again")
    text = path.read_bytes().decode()
    newline = "\r\n" if "\r\n" in text else "\n"
    pieces, done = [], 0
    for index, (start, _) in enumerate(_values(text, _array_of(text, present)[0])):
        if index in examples:
            first, last, added = _with_examples(text, start, examples[index])
            pieces += [text[done:first], added.replace("\n", newline)]
            done = last
    _rewrite(path, "".join([*pieces, text[done:]]))


def _with_examples(text: str, start: int, examples: Sequence[Entry]) -> tuple[int, int, str]:
    """The span to replace in the entry that begins at `start`, and what to put there."""
    parts = list(_values(text, start))
    keys, values = parts[::2], parts[1::2]
    gap = text[start + 1 : keys[0][0]]
    # An entry on one line is given its examples on that line.
    margin = "\n" + gap.rpartition("\n")[2] if "\n" in gap else ""
    lines = (json.dumps(example, ensure_ascii=False) for example in examples)
    step = "\t" if "\t" in margin else "  "
    inner = margin + step if margin else ""
    array = f"[{inner}{f',{inner or " "}'.join(lines)}{margin}]"
    for (first, last), value in reversed(list(zip(keys, values, strict=True))):
        if json.loads(text[first:last]) == "examples":
            return *value, array
    return values[-1][1], values[-1][1], f',{margin or " "}"examples": {array}'


def _values(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """The span of each element of a valid JSON array, or of each key and value of an object."""
    end = opening + 1
    while (found := _SIGNIFICANT.search(text, end)) and found[0] not in "]}":
        _, end = json.JSONDecoder().raw_decode(text, found.start())
        yield found.start(), end


def _rewrite(path: Path, text: str) -> None:
    whole = path.resolve()
    mode = whole.stat().st_mode
    write_atomically(whole, text)
    whole.chmod(mode)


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
    end = len(text[: _array_of(text, present)[1]].rstrip())
    added = json.dumps(new, indent=2, ensure_ascii=False)[1:-2]
    if "\r\n" in text:
        added = added.replace("\n", "\r\n")
    return text[:end] + ("," if present else "") + added + text[end:]


def _array_of(text: str, entries: list[Entry]) -> tuple[int, int]:
    """The brackets of the array of claims. `json` gives no positions, so candidates are decoded."""
    for opening in re.finditer(r'\A\ufeff?\s*\[|(?<!\\)"claims"\s*:\s*\[', text):
        found, end = json.JSONDecoder().raw_decode(text, opening.end() - 1)
        if found == entries:
            return opening.end() - 1, end - 1
    raise InputError('the array of "claims" was not found, so nothing can be added to it')
