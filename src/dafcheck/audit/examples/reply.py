"""How a model writes an example, whether as a draft or as the judge's counter-example.

Structured-output services accept no object whose keys are free, so names and values come as a
list of pairs.
"""

from importlib.resources import files
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, WithJsonSchema, model_validator

from dafcheck.audit.examples.example import Example
from dafcheck.errors import InputError
from dafcheck.models.schema import closed_object

_TEXT = {"type": "string"}
_ENTRIES = {"type": "array", "items": closed_object({"name": _TEXT, "value": _TEXT})}
EXAMPLE_SCHEMA = closed_object(
    {"why": _TEXT, "given": _ENTRIES, "expect": _ENTRIES, "reject": _ENTRIES}
)
"""The schema of a `RepliedExample`, with no references in it."""


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    value: str


class RepliedExample(BaseModel):
    """Stored replies hold these fields, so none may change its name or meaning."""

    model_config = ConfigDict(frozen=True)

    why: str
    given: list[_Entry]
    expect: list[_Entry]
    reject: list[_Entry]

    @property
    def example(self) -> Example:
        """The example, marked as a draft."""
        parts = {"given": self.given, "expect": self.expect, "reject": self.reject}
        written = {part: {entry.name: entry.value for entry in parts[part]} for part in parts}
        if any(len(written[part]) < len(parts[part]) for part in parts):
            raise InputError("the example gives one name two values")
        return Example.from_json({**written, "draft": True})

    @model_validator(mode="after")
    def _is_an_example(self) -> Self:
        try:
            _ = self.example
        except InputError as error:
            raise ValueError(str(error)) from None
        return self


RepliedExamples = Annotated[
    list[RepliedExample], WithJsonSchema({"type": "array", "items": EXAMPLE_SCHEMA})
]
"""The type of a field of a model's answer that holds any number of examples."""


def prompt_text(name: str) -> str:
    """One of the prompts: `draft`, or `notation`, which says how to write an example."""
    return files(__package__).joinpath(f"prompts/{name}.txt").read_text("utf-8").strip()
