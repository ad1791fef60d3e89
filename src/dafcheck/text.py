"""Wording, and keeping users' text from acting on a terminal or a CI system."""

import re
from collections.abc import Iterable, Sequence

# Controls but for tab and new line; then what reorders text; then halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# GitHub obeys `::` at the start of a line. It, Azure and TeamCity obey their `##` anywhere in one.
_COLON_COMMAND = re.compile(r"(?:^|(?<=\r))([^\S\r\n]*):(?=:)", re.MULTILINE)
_HASH_COMMAND = re.compile(r"(?<=#)#(?=(?:vso|teamcity)?\[)", re.IGNORECASE)


def printable(text: str) -> str:
    """With each control character spelled out, as `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def without_ci_commands(text: str, *, markup: bool = False) -> str:
    """The text with nothing in it that a CI system would obey in a log.

    JSON keeps its values, and Dafny code its meaning. With `markup`, so do HTML and XML.
    """
    colon, number_sign = ("&#58;", "&#35;") if markup else ("/**/:", r"\\u0023")
    return _HASH_COMMAND.sub(number_sign, _COLON_COMMAND.sub(rf"\1{colon}", text))


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """As `a, b and c`."""
    *most, last = items
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def some(names: Sequence[str], most: int) -> str:
    """The first few names, and the number of the rest, as `a, b and 3 more`."""
    return listed([*names[:most], *([f"{len(names) - most:,} more"] if names[most:] else [])])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def fenced(text: str, language: str = "") -> str:
    """As a Markdown block, with a fence that nothing in the text can close."""
    fence = "```"
    while fence in text:
        fence += fence
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
