"""A task's row, and reading files of them."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo, field_validator
from pydantic_core import PydanticKnownError

from dafcheck.errors import InputError
from dafcheck.storage.stores import Spool
from dafcheck.tasks.records import SUFFIXES, read_records, validated
from dafcheck.tasks.verdict import Mark, Task
from dafcheck.text import printable

SKIPPED_FILE = "skipped.jsonl"

type Id = Annotated[str, BeforeValidator(lambda id: str(id) if type(id) is int else id)]
"""Data frames number their rows."""

logger = logging.getLogger(__name__)


class Row(BaseModel, frozen=True):
    """The fields of the public data set, and two for imported rows. Any other is ignored."""

    id: Id
    orig_id: Id = ""
    task: Task
    modified_input: str
    output: str = Field(default="", validate_default=True)
    """The reference solution. A row of `implementation` or `lemma-proof` may have none."""
    error: str = ""
    meta: str = ""
    test_file: str = ""
    description: str = ""
    """The problem in English, for the prompt."""
    library: str = ""
    """Dafny text that is read with the program and trusted. It stands for the input's includes."""

    @field_validator("output", mode="before")
    @classmethod
    def _present_if_needed(cls, value: object, info: ValidationInfo) -> object:
        if value is not None and value != "":
            return value
        if (task := info.data.get("task")) and task.needs_reference:
            raise PydanticKnownError("missing")
        return ""

    @field_validator(
        "orig_id", "error", "meta", "test_file", "description", "library", mode="before"
    )
    @classmethod
    def _as_text(cls, value: object) -> object:
        """Tables have null for an empty cell, and some tools decode `meta`."""
        if isinstance(value, dict):
            return json.dumps(value, default=str)
        return "" if value is None else value

    @classmethod
    def of(cls, row: "Row | Mapping[str, Any]") -> "Row":
        """A caller's own row, which needs no id."""
        if isinstance(row, Row):
            return row
        return validated(cls, {"id": "", **row} if isinstance(row, Mapping) else row, "row")

    @property
    def origin(self) -> str:
        """The program that it was made from."""
        return self.orig_id or self.id.rpartition("__")[0] or self.id

    @property
    def trivial(self) -> bool | None:
        """Whether `modified_input` passes as it stands. None where `meta` does not say."""
        mark = self._facts().get("trivial")
        return mark if isinstance(mark, bool) else None

    @property
    def marks(self) -> frozenset[Mark]:
        """The reasons in `meta` for which `--clean` leaves it out."""
        facts = self._facts()
        return frozenset(mark for mark in Mark if facts.get(mark))

    def _facts(self) -> dict[str, Any]:
        try:
            facts = json.loads(self.meta)
        except ValueError:
            return {}
        return facts if isinstance(facts, dict) else {}


def read_rows(paths: Sequence[Path]) -> Mapping[str, Row]:
    """The rows of these files and folders, by id and in order."""
    rows: Spool[str, Row] = Spool()
    places: Spool[str, str] = Spool()
    for file in {file.resolve(): file for path in paths for file in _row_files(path)}.values():
        for place, record in read_records(file):
            row = validated(Row, record, place)
            if earlier := places.get(row.id):
                raise InputError(f"{place}: the id {row.id!r} is already used at {earlier}")
            rows[row.id], places[row.id] = row, place
    if not rows:
        raise InputError(f"{', '.join(map(str, paths))}: there are no rows here")
    return rows


def _row_files(path: Path) -> list[Path]:
    """A data set's subfolders repeat its rows, so they count only where it has none of its own."""
    if not path.is_dir():
        return [path]
    return list(_holding_rows(path, "*")) or list(_holding_rows(path, "*/**/*"))


def _holding_rows(folder: Path, pattern: str) -> Iterator[Path]:
    """Answers and results are often kept beside the rows."""
    for file in sorted(folder.glob(pattern)):
        hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if hidden or file.suffix.lower() not in SUFFIXES or file.name == SKIPPED_FILE:
            continue
        _, first = next(read_records(file), ("", None))
        if first is not None and first.keys() & {"modified_input", "output"}:
            yield file
        elif first is not None:
            logger.warning(printable(f"{file} holds no rows, and is passed over."))
