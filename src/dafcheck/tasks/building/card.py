"""The data set's README, which also tells Hugging Face's `datasets` how to load it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files

import jinja2

from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.tasks.building.dataset import Dataset
from dafcheck.tasks.rows import Row
from dafcheck.tasks.verdict import Task
from dafcheck.toolchain.installation import versions

SIGNATURE = "Made by `dafcheck tasks build`"
"""By this a later build knows that it may replace the file."""


def card(dataset: Dataset, splits: Mapping[str, Mapping[Task, Sequence[Row]]]) -> str:
    template = jinja2.Template(
        files(__package__).joinpath("card.md.jinja").read_text(encoding="utf-8"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    causes = Counter((each.task or "every task", each.skip.cause) for each in dataset.omissions)
    return template.render(
        signature=SIGNATURE,
        dataset=dataset,
        # `datasets` refuses an empty file.
        filled=[task for task, rows in dataset.rows.items() if rows],
        splits=splits,
        fields=list(Row.model_fields),
        causes=sorted(causes.items()),
        versions=versions(),
        resource_limit=RESOURCE_LIMIT,
    )
