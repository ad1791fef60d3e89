"""A data set and its folder: the rows, the split, the card, and the files for veRL."""

import contextlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.errors import InputError
from dafcheck.storage.cache import digest
from dafcheck.storage.files import make_folder, write_atomically
from dafcheck.tasks.building.corpus import Skip
from dafcheck.tasks.building.imports import Benchmark
from dafcheck.tasks.prompts import messages
from dafcheck.tasks.records import json_line, pyarrow
from dafcheck.tasks.rows import SKIPPED_FILE, Row
from dafcheck.tasks.verdict import Mark, Task
from dafcheck.text import printable
from dafcheck.toolchain.installation import versions

SIGNATURE = "Made by `dafcheck tasks"
"""By this a later build knows that it may replace the file."""
FAULT = "fault"
"""The cause of a skip that is our failure, and that the next build tries again."""
CARD_FILE = "README.md"
SIDES = ("train", "valid", "test")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Omission:
    test_file: str
    task: Task | None
    """None if the whole program is left out."""
    skip: Skip
    orig_id: str = ""


@dataclass(frozen=True)
class Dataset:
    programs: int
    seed: int
    rows: dict[Task, list[Row]]
    omissions: list[Omission] = field(default_factory=list)
    families: dict[str, str] = field(default_factory=dict)
    """Of each program that verifies, by its file."""
    benchmark: Benchmark | None = None
    """What it was imported from, if it was not built."""

    @property
    def faults(self) -> list[Omission]:
        return [omission for omission in self.omissions if omission.skip.cause == FAULT]

    @property
    def fields(self) -> list[str]:
        """The columns of its files. One that only some rows have is left out if it is empty."""
        rows = [row for rows in self.rows.values() for row in rows]
        return [
            name
            for name in Row.model_fields
            if name not in ("description", "library") or any(getattr(row, name) for row in rows)
        ]

    def marked(self, task: Task, mark: Mark) -> int:
        return sum(mark in row.marks for row in self.rows[task])

    def cleaned(self) -> "Dataset":
        """Without its marked rows. Each program stays on the side of a split where it was."""
        marked = [
            Omission(row.test_file, task, Skip(f"marked {min(row.marks)}"), row.orig_id)
            for task, rows in self.rows.items()
            for row in rows
            if row.marks
        ]
        kept = {task: [row for row in rows if not row.marks] for task, rows in self.rows.items()}
        return replace(self, rows=kept, omissions=[*self.omissions, *marked])

    def own_split(self) -> dict[str, dict[Task, list[Row]]]:
        """The sides that its benchmark gives, if that has any."""
        problems = self.benchmark.problems if self.benchmark else {}
        sides = {name: listing.meta.get("split") for name, listing in problems.items()}
        return {
            side: {
                task: [row for row in rows if sides[row.test_file] == side]
                for task, rows in self.rows.items()
            }
            for side in SIDES
            if side in sides.values()
        }

    def split(self, test_fraction: float) -> dict[str, dict[Task, list[Row]]]:
        """`train` and `test`. All the rows of a family of programs are on one side.

        Each side has at least one family, if there are two.
        """
        drawn = sorted(set(self.families.values()), key=lambda family: digest(self.seed, family))
        test = set(drawn[: min(max(1, round(test_fraction * len(drawn))), len(drawn) - 1)])
        return {
            side: {
                task: [row for row in rows if (self.families[row.test_file] in test) == held]
                for task, rows in self.rows.items()
            }
            for side, held in (("train", False), ("test", True))
        }


def claim(folder: Path) -> None:
    """Make the folder, before the work is done, and be sure that a build there destroys nothing."""
    make_folder(folder)
    readme = folder / CARD_FILE
    ours = readme.is_file() and SIGNATURE.encode() in readme.read_bytes()
    for path in [] if ours else [readme, *(folder / name for name in _derived())]:
        if path.exists():
            raise InputError(f"{path}: this is not from an earlier build; name another folder")


def write(dataset: Dataset, folder: Path, *, test_fraction: float | None, for_verl: bool) -> None:
    splits = dataset.split(test_fraction) if test_fraction else dataset.own_split()
    write_atomically(folder / CARD_FILE, _card(dataset, splits))
    _remove_derived(folder)
    _write_tasks(dataset.rows, folder, dataset.fields)
    write_atomically(folder / SKIPPED_FILE, "".join(_skipped(dataset)))
    for side, rows in splits.items():
        _write_tasks(rows, folder / side, dataset.fields)
    if for_verl:
        _write_verl(splits or {SIDES[0]: dataset.rows}, folder / "verl")
    for task in Task:
        if task not in dataset.rows and (stale := folder / f"{task}.jsonl").exists():
            logger.warning(printable(f"{stale} is from an earlier build, and not in the card."))


def _write_tasks(tasks: Mapping[Task, Iterable[Row]], folder: Path, fields: Sequence[str]) -> None:
    folder.mkdir(exist_ok=True)
    for task, rows in tasks.items():
        lines = (json_line(row.model_dump(include=set(fields))) for row in rows)
        write_atomically(folder / f"{task}.jsonl", "".join(lines))


def _write_verl(splits: Mapping[str, Mapping[Task, Sequence[Row]]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for side, tasks in splits.items():
        if rows := [row for rows in tasks.values() for row in rows]:
            (folder / f"{side}.parquet").write_bytes(_verl_parquet(rows, side))


def _skipped(dataset: Dataset) -> Iterator[str]:
    for left in dataset.omissions:
        place = {"test_file": left.test_file, "orig_id": left.orig_id, "task": left.task}
        yield json_line(place | {"reason": left.skip.reason})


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


def _card(dataset: Dataset, splits: Mapping[str, Mapping[Task, Sequence[Row]]]) -> str:
    """The README, which also tells Hugging Face's `datasets` how to load the files."""
    template = jinja2.Template(
        files(__package__).joinpath("card.md.jinja").read_text(encoding="utf-8"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    causes = Counter((left.task or "every task", left.skip.cause) for left in dataset.omissions)
    return template.render(
        signature=SIGNATURE,
        marks=list(Mark),
        dataset=dataset,
        # `datasets` refuses an empty file.
        filled=[task for task, rows in dataset.rows.items() if rows],
        splits=splits,
        fields=dataset.fields,
        causes=sorted(causes.items()),
        versions=versions(),
        resource_limit=RESOURCE_LIMIT,
    )


def _verl_parquet(rows: Sequence[Row], split: str) -> bytes:
    arrow = pyarrow()
    table = arrow.Table.from_pylist([_verl_record(row, n, split) for n, row in enumerate(rows)])
    sink = arrow.BufferOutputStream()
    arrow.parquet.write_table(table, sink)
    return bytes(sink.getvalue())


def _verl_record(row: Row, index: int, split: str) -> dict[str, Any]:
    scored = {"task", "modified_input", "output", *(["library"] if row.library else [])}
    truth = row.model_dump_json(include=scored)
    return {
        # veRL gives its validation scores by source, so each task is one.
        "data_source": f"dafcheck/{row.task}",
        "prompt": messages(row.model_dump()),
        "ability": "dafny",
        "reward_model": {"style": "rule", "ground_truth": truth},
        "extra_info": {
            "split": split,
            "index": index,
            "id": row.id,
            "orig_id": row.orig_id,
            "trivial": row.trivial,
            **{mark.value: mark in row.marks for mark in Mark},
        },
    }
