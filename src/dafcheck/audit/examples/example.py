"""An example as the claims file gives it: an input, and an answer that is right or wrong."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dafcheck.errors import InputError

MOST_EXAMPLES = 200
"""For one claim. People write a handful."""
MOST_ENTRIES = 100
"""In one of `given`, `expect` and `reject`."""
LONGEST_VALUE = 20_000
"""Characters in a name or a value."""
DEEPEST_VALUE = 40
"""How deeply the lists or the brackets of a value may be nested."""

PARTS = ("given", "expect", "reject")

type Written = str | bool | int | float | tuple[Written, ...] | None
"""A Dafny expression in a string, or a JSON value whose spelling depends on its Dafny type."""
type Entries = tuple[tuple[str, Written], ...]


@dataclass(frozen=True)
class Example:
    given: Entries = ()
    """A value for each parameter. The contract must cover this input."""
    expect: Entries = ()
    """An answer that the contract must allow."""
    reject: Entries = ()
    """An answer that the contract must forbid."""
    draft: bool = False
    """Whether a model wrote it and nobody has read it yet."""

    @classmethod
    def from_json(cls, written: Mapping[str, Any], place: str = "the example") -> "Example":
        """The example in a JSON object. A fault is an `InputError` that begins with `place`."""
        for key in written.keys() - {*PARTS, "draft"}:
            # Other fields are the user's own, but a slip would leave an answer unchecked.
            if close := difflib.get_close_matches(key[:20].lower(), PARTS, n=1, cutoff=0.75):
                raise InputError(
                    f'{place}: "{key[:40]}" is not a field; did you mean "{close[0]}"?'
                )
        if not isinstance(draft := written.get("draft", False), bool):
            raise InputError(f'{place}: "draft" should be true or false')
        given, expect, reject = (
            _entries(written.get(part, {}), f'{place}: "{part}"') for part in PARTS
        )
        return cls(given, expect, reject, draft)

    def to_json(self) -> dict[str, Any]:
        """The example as a claims file holds it, without the fields that say nothing."""
        parts = {
            part: {name: _as_json(value) for name, value in getattr(self, part)}
            for part in PARTS
            if part == "given" or getattr(self, part)
        }
        return {**parts, **({"draft": True} if self.draft else {})}


def parse_examples(field: object, place: str) -> tuple[tuple[Example, ...], str]:
    """The examples in a claim's `examples` field, and a note if the field was ignored.

    Claims files have used the field for other things, so only a list that has an object with
    `given`, `expect` or `reject` is taken as ours. A fault in such a list is an `InputError`.
    """
    if field is None or field == []:
        return (), ""
    if not isinstance(field, list) or not any(map(_is_example, field)):
        return (), (
            'The field "examples" was ignored, because it is not a list of objects with '
            '"given", "expect" or "reject".'
        )
    if len(field) > MOST_EXAMPLES:
        raise InputError(f"{place}: it has more than {MOST_EXAMPLES} examples")
    examples = []
    for number, entry in enumerate(field, 1):
        own_place = f"{place}: example {number}"
        if not isinstance(entry, dict) or not entry.keys() & set(PARTS):
            raise InputError(f'{own_place}: expected an object with "given"')
        examples.append(Example.from_json(entry, own_place))
    return tuple(examples), ""


def _is_example(entry: object) -> bool:
    return isinstance(entry, dict) and any(isinstance(entry.get(part), dict) for part in PARTS)


def _entries(written: object, place: str) -> Entries:
    if not isinstance(written, dict):
        raise InputError(f"{place} should be an object that gives a value for each name")
    if len(written) > MOST_ENTRIES:
        raise InputError(f"{place} has more than {MOST_ENTRIES} names")
    entries = []
    for name, value in written.items():
        own_place = f'{place}: "{str(name)[:60]}"'
        entries.append((str(name).strip(), held := _value(value, own_place, DEEPEST_VALUE)))
        if max(len(str(name)), len(str(held))) > LONGEST_VALUE:
            raise InputError(f"{own_place} is longer than {LONGEST_VALUE:,} characters")
    return tuple(entries)


def _value(value: object, place: str, depth: int) -> Written:
    if isinstance(value, list | tuple):
        if not depth:
            raise InputError(f"{place} is nested more than {DEEPEST_VALUE} deep")
        return tuple(_value(element, place, depth - 1) for element in value)
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{place} is not a finite number")
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(
        f"{place} should be a Dafny expression in a string, or a number, a boolean or a list"
    )


def _as_json(value: Written) -> object:
    return list(map(_as_json, value)) if isinstance(value, tuple) else value
