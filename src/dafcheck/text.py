"""Wording, and keeping users' text from acting on a terminal."""

import re
from collections.abc import Iterable

# Controls but for tab and new line; then what reorders text; then halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With each control character spelled out, as `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """As `a, b and c`."""
    *most, last = items
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def fenced(text: str, language: str = "") -> str:
    """As a Markdown block, with a fence that nothing in the text can close."""
    fence = "```"
    while fence in text:
        fence += fence
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
