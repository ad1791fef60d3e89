"""A data set, before it is written."""

from dataclasses import dataclass, field

from dafcheck.tasks.building.products import Skip
from dafcheck.tasks.building.splits import held_out
from dafcheck.tasks.rows import Row
from dafcheck.tasks.verdict import Task

FAULT = "fault"
"""The cause of a skip that is our failure, and that the next build tries again."""


@dataclass(frozen=True)
class Omission:
    test_file: str
    task: Task | None
    """None if the whole program is left out."""
    skip: Skip


@dataclass(frozen=True)
class Dataset:
    programs: int
    seed: int
    rows: dict[Task, list[Row]]
    omissions: list[Omission] = field(default_factory=list)
    families: dict[str, str] = field(default_factory=dict)
    """Of each program that verifies, by its file."""

    @property
    def faults(self) -> list[Omission]:
        return [each for each in self.omissions if each.skip.cause == FAULT]

    def split(self, test_fraction: float) -> dict[str, dict[Task, list[Row]]]:
        """`train` and `test`. All the rows of a family of programs are on one side."""
        test = held_out(self.families.values(), test_fraction, self.seed)
        return {
            side: {
                task: [row for row in rows if (self.families[row.test_file] in test) == held]
                for task, rows in self.rows.items()
            }
            for side, held in (("train", False), ("test", True))
        }
