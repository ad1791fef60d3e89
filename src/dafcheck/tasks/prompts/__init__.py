"""What a model is told. The words are in the text files beside this one."""

import functools
import re
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from types import MappingProxyType
from typing import Any

from dafcheck.errors import InputError
from dafcheck.tasks.verdict import Score, Task
from dafcheck.text import fenced

_QUOTED_CLAUSE = re.compile(r" by the clause `.*`$", re.MULTILINE)


@functools.cache
def _text(name: str) -> str:
    return files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8").strip()


def system_prompt(task: str, allow: str = "hints") -> str:
    """The task, and the rules that the scorer enforces under that policy."""
    return Template(_text(task)).substitute(
        allowed=_text(f"allow-{allow}"), rules=_text("rules"), reply=_text("reply")
    )


PROMPTS: Mapping[str, str] = MappingProxyType({task.value: system_prompt(task) for task in Task})
"""Each task's system prompt."""


def user_message(row: Mapping[str, Any]) -> str:
    """The row's program, with its library, its English and Dafny's errors where it has them.

    It never shows `output` or `meta`.
    """
    if not isinstance(row.get("modified_input"), str):
        raise InputError("row: the field `modified_input` is missing")
    program = fenced(row["modified_input"], "dafny")
    if description := _field(row, "description"):
        program = Template(_text("description")).substitute(
            description=fenced(description), program=program
        )
    if library := _field(row, "library"):
        program = Template(_text("library")).substitute(
            library=fenced(library, "dafny"), program=program
        )
    if error := _field(row, "error"):
        program = Template(_text("errors")).substitute(program=program, errors=fenced(error))
    return program


def _field(row: Mapping[str, Any], name: str) -> str:
    """Its text, or nothing if it is blank. A data frame has NaN for none."""
    value = row.get(name)
    return value if isinstance(value, str) and value.strip() else ""


def messages(row: Mapping[str, Any], allow: str = "hints") -> list[dict[str, str]]:
    """The row as a chat, which is how trainers take a prompt."""
    if row.get("task") not in PROMPTS:
        raise InputError(f"row: `task` must be one of {', '.join(Task)}, not {row.get('task')!r}")
    return [
        {"role": "system", "content": system_prompt(row["task"], allow)},
        {"role": "user", "content": user_message(row)},
    ]


def retry_message(row: Mapping[str, Any], code: str | None, score: Score) -> str:
    """The row again, with the last answer to it and why that failed.

    A clause of the reference is left out of the reason, or the next attempt could copy it.
    """
    return Template(_text("retry")).substitute(
        question=user_message(row),
        answer=fenced(code or "", "dafny"),
        outcome=score.outcome,
        reason=fenced(_QUOTED_CLAUSE.sub("", score.reason)),
    )
