"""Putting users' text into Markdown so that it stays text."""

import re
from collections.abc import Iterable

_ACTIVE = re.compile(r"[\\`*_\[\]<>&~|$@#]")
_BAR = re.compile(r"(?<!\\)\|")
_SPAN = re.compile(r"(`[^`]+`)")


def plain(text: str) -> str:
    """The text on one line, with nothing in it that Markdown or HTML would act on."""
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))


def prose(text: str) -> str:
    """The same as `plain`, but that code in backquotes stays code."""
    if "``" in text:
        return plain(text)
    parts = _SPAN.split(" ".join(text.split()))
    return "".join(part if n % 2 else _ACTIVE.sub(r"\\\g<0>", part) for n, part in enumerate(parts))


def table_row(cells: Iterable[str]) -> str:
    """A row of cells that are Markdown already. In a table, a bar ends a cell even inside code."""
    return f"| {' | '.join(_BAR.sub(r'\\|', cell) for cell in cells)} |"


def code(text: str) -> str:
    """The text as code on one line, or as plain text if it has a backquote."""
    return plain(text) if "`" in text else f"`{' '.join(text.split())}`"
