"""Files of records: JSON Lines, or Parquet."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel, ValidationError

from dafcheck.errors import Fault, InputError
from dafcheck.storage.files import parse_json

SUFFIXES = (".jsonl", ".ndjson", ".parquet")
STANDARD_INPUT = Path("-")


def read_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each record after its place, `FILE:LINE`, without holding the file in memory."""
    try:
        if path.suffix.lower() == ".parquet":
            yield from _parquet(path)
        else:
            piped = path == STANDARD_INPUT
            with nullcontext(sys.stdin.buffer) if piped else path.open("rb") as file:
                yield from _json_lines(file, "<stdin>" if piped else str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def validated[M: BaseModel](model: type[M], record: object, place: str) -> M:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        name = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if first["type"] == "missing":
            raise InputError(f"{place}: the field `{name}` is missing") from None
        found = f"{first['input']!r:.60}"
        raise InputError(f"{place}: `{name or model.__name__}` {problem}, not {found}") from None


def json_line(record: object) -> str:
    """In ASCII, since some readers would end a line at U+2028."""
    return json.dumps(record) + "\n"


def pyarrow() -> ModuleType:
    try:
        import pyarrow.parquet
    except ImportError:
        raise Fault("Parquet needs pyarrow: pip install 'dafcheck[parquet]'") from None
    module: ModuleType = pyarrow
    return module


def _json_lines(file: Iterable[bytes], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    lines = (line for chunk in file for line in chunk.splitlines())
    for number, data in enumerate(lines, 1):
        place = f"{name}:{number}"
        try:
            # Files joined with `cat` have a byte-order mark at each seam.
            line = data.decode().removeprefix("\ufeff").rstrip()
        except UnicodeDecodeError:
            raise InputError(f"{place}: this is not UTF-8 text; save it as UTF-8") from None
        if not line:
            continue
        if line == "{" or not line.lstrip().startswith("{"):
            raise InputError(f"{place}: expected JSON Lines, with one whole object on each line")
        yield place, parse_json(line, name, first_line=number)


def _parquet(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    arrow = pyarrow()
    try:
        with path.open("rb") as file:
            batches = arrow.parquet.ParquetFile(file).iter_batches(batch_size=256)
            records = (record for batch in batches for record in batch.to_pylist())
            for number, record in enumerate(records, 1):
                yield f"{path}:{number}", record
    except arrow.ArrowException as error:
        raise InputError(f"{path}: this is not a sound Parquet file: {error}") from None
