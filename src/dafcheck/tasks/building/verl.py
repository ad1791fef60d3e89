"""Rows as veRL reads them."""

from collections.abc import Sequence

from dafcheck.tasks.prompts import messages
from dafcheck.tasks.records import Record, pyarrow
from dafcheck.tasks.rows import Row


def parquet(rows: Sequence[Row], split: str) -> bytes:
    arrow = pyarrow()
    table = arrow.Table.from_pylist([_record(row, n, split) for n, row in enumerate(rows)])
    sink = arrow.BufferOutputStream()
    arrow.parquet.write_table(table, sink)
    return bytes(sink.getvalue())


def _record(row: Row, index: int, split: str) -> Record:
    truth = row.model_dump_json(include={"task", "modified_input", "output"})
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
        },
    }
