"""A batch of items as one request, and its reply taken apart again."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dafcheck.audit.judge.answers import ItemAnswer
from dafcheck.models.schema import closed_object
from dafcheck.storage.cache import digest

ID_LENGTH = 5

_END_OF_THINKING = "</think>"


@dataclass(frozen=True, eq=False)
class ClaimItem:
    """All that a model is told about one claim."""

    fields: Mapping[str, Any]
    definitions: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(json.dumps(self.fields))


@dataclass(frozen=True)
class Invalid:
    reason: str

    def located(self, reply_file: Path, name: str) -> "Invalid":
        """For whoever wrote that file, in which the item has the id `name`."""
        return Invalid(f"{reply_file}: item `{name}`: {self.reason}")


def identified(items: Sequence[ClaimItem]) -> dict[str, ClaimItem]:
    """Ids have no order, so that a reply which is off by one confirms no neighbour."""
    named: dict[str, ClaimItem] = {}
    for item in items:
        name = "c" + digest(item.fields, item.definitions)[:ID_LENGTH]
        while name in named:
            name = "c" + digest(name)[:ID_LENGTH]
        named[name] = item
    return named


def schema_of(answer: type[ItemAnswer]) -> dict[str, Any]:
    """The same for every batch, since a service compiles each new schema and rations that."""
    properties: dict[str, Any] = {"id": {"type": "string"}}
    for name, field in answer.model_json_schema()["properties"].items():
        properties[name] = {key: value for key, value in field.items() if key != "title"}
    return closed_object({"items": {"type": "array", "items": closed_object(properties)}})


def message(domain: str | None, items: Mapping[str, ClaimItem]) -> str:
    """JSON, in which no user's text can pass for a part of the prompt."""
    texts = dict.fromkeys(text for item in items.values() for text in item.definitions)
    numbers = {text: f"d{number}" for number, text in enumerate(texts, 1)}
    document = {
        "domain": domain,
        "definitions": {number: text.split("\n") for text, number in numbers.items()},
        "items": [
            {
                "id": name,
                **item.fields,
                "uses": " ".join(map(numbers.__getitem__, item.definitions)),
            }
            for name, item in items.items()
        ],
    }
    return json.dumps(document, indent=1, ensure_ascii=False).encode(errors="replace").decode()


def items_in(text: str) -> tuple[str | None, dict[str, ClaimItem]]:
    """The domain and the items of a `message`."""
    document = json.loads(text)
    items = {}
    for fields in document["items"]:
        uses = (document["definitions"][number] for number in fields.pop("uses").split())
        name = fields.pop("id")
        items[name] = ClaimItem(fields, tuple("\n".join(lines) for lines in uses))
    return document["domain"], items


def answers_in[A: ItemAnswer](
    text: str, answer: type[A], ids: Sequence[str]
) -> dict[str, A | Invalid]:
    """For each id. One bad item spoils no other."""
    entries = _entries(text)
    if isinstance(entries, Invalid):
        return dict.fromkeys(ids, entries)
    named = [
        entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), str)
    ]
    counts = Counter(entry["id"] for entry in named)
    by_id = {entry["id"]: entry for entry in named}
    return {
        name: _validated(answer, by_id[name])
        if counts[name] == 1
        else Invalid("the reply repeats it" if counts[name] else "the reply leaves it out")
        for name in ids
    }


def _entries(text: str) -> list[Any] | Invalid:
    """A backend with no structured output may put thinking, a fence or prose around the JSON."""
    if not text.strip():
        return Invalid("the reply is empty")
    answer_from = 0
    # Some servers send only the closing tag, since the opening one is part of their prompt.
    if _END_OF_THINKING in text and not text.lstrip().startswith(("{", "```")):
        answer_from = text.index(_END_OF_THINKING) + len(_END_OF_THINKING)
    elif text.lstrip().startswith("<think>"):
        return Invalid("the reply ends while the model is still thinking")
    openings = (re.compile(opening) for opening in (r'\{\s*"items"', r'\{\s*"', r"\{"))
    found = next(filter(None, (opening.search(text, answer_from) for opening in openings)), None)
    start = found.start() if found else answer_from
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    try:
        document, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        return Invalid(f"the reply is not valid JSON at line {error.lineno}: {error.msg}")
    except (ValueError, RecursionError):
        return Invalid("the reply's JSON is too deep or too large")
    if re.search(r'^\s*[,\]}]|\{\s*"', text[end:]):
        return Invalid("the reply goes on with more JSON after its first object")
    entries = document.get("items") if isinstance(document, dict) else None
    return entries if isinstance(entries, list) else Invalid('the reply has no list of "items"')


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that comes twice has no value that can be believed."""
    counts = Counter(key for key, _ in pairs)
    return {key: value for key, value in pairs if counts[key] == 1}


def _validated[A: ItemAnswer](answer: type[A], entry: Mapping[str, Any]) -> A | Invalid:
    try:
        return answer.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "missing":
            return Invalid(f"`{'.'.join(map(str, first['loc']))}` is missing")
        field = f"`{first['loc'][0]}`: " if first["loc"] else ""
        return Invalid(field + first["msg"].removeprefix("Value error, "))
