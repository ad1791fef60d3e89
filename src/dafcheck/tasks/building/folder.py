"""A data set's files."""

import contextlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from dafcheck.errors import InputError
from dafcheck.storage.files import write_atomically
from dafcheck.tasks.building import verl
from dafcheck.tasks.building.card import SIGNATURE, card
from dafcheck.tasks.building.dataset import Dataset
from dafcheck.tasks.records import json_line
from dafcheck.tasks.rows import SKIPPED_FILE, Row
from dafcheck.tasks.verdict import Task
from dafcheck.text import printable

CARD_FILE = "README.md"
SIDES = ("train", "test")

logger = logging.getLogger(__name__)


def claim(folder: Path) -> None:
    """Make the folder, before the work is done, and be sure that a build there destroys nothing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        readme = folder / CARD_FILE
        ours = readme.exists() and SIGNATURE.encode() in readme.read_bytes()
    except OSError as error:
        raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
    for path in [] if ours else [readme, *(folder / name for name in _derived())]:
        if path.exists():
            raise InputError(f"{path}: this is not from an earlier build; name another folder")


def write(dataset: Dataset, folder: Path, *, test_fraction: float | None, for_verl: bool) -> None:
    splits = dataset.split(test_fraction) if test_fraction else {}
    write_atomically(folder / CARD_FILE, card(dataset, splits))
    _remove_derived(folder)
    _write_tasks(dataset.rows, folder)
    write_atomically(folder / SKIPPED_FILE, "".join(_skipped(dataset)))
    for side, rows in splits.items():
        _write_tasks(rows, folder / side)
    if for_verl:
        _write_verl(splits or {SIDES[0]: dataset.rows}, folder / "verl")
    for task in Task:
        if task not in dataset.rows and (stale := folder / f"{task}.jsonl").exists():
            logger.warning(printable(f"{stale} is from an earlier build, and not in the card."))


def _write_tasks(tasks: Mapping[Task, Iterable[Row]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for task, rows in tasks.items():
        lines = (json_line(row.model_dump()) for row in rows)
        write_atomically(folder / f"{task}.jsonl", "".join(lines))


def _write_verl(splits: Mapping[str, Mapping[Task, Sequence[Row]]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for side, tasks in splits.items():
        if rows := [row for rows in tasks.values() for row in rows]:
            (folder / f"{side}.parquet").write_bytes(verl.parquet(rows, side))


def _skipped(dataset: Dataset) -> Iterator[str]:
    for each in dataset.omissions:
        yield json_line(
            {"test_file": each.test_file, "task": each.task, "reason": each.skip.reason}
        )


def _derived() -> Iterator[str]:
    for side in SIDES:
        yield f"verl/{side}.parquet"
        yield from (f"{side}/{task}.jsonl" for task in Task)


def _remove_derived(folder: Path) -> None:
    """Files of an earlier split would put held-out programs into training."""
    for name in _derived():
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            (folder / name).unlink()
    for name in (*SIDES, "verl"):
        with contextlib.suppress(OSError):
            (folder / name).rmdir()
