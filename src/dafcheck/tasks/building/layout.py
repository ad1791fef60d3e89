"""A program's text with some tokens cut out, and no trace of where they were."""

from collections.abc import Iterable

from dafcheck.dafny.source import Source

type Cut = tuple[int, int, str]
"""A range of tokens, both ends included, and the text that takes its place."""


def laid_out(source: Source, cuts: Iterable[Cut] = ()) -> str:
    """The whole program without comments. Unlike `Source.spell`, it keeps paragraphs apart.

    A cut that lies inside another goes with it.
    """
    widest = {first: (last, text) for first, last, text in sorted(cuts)}
    pieces: list[str] = []
    gaps: list[str] = []
    token = 0
    while token < len(source.tokens):
        last, text = widest.get(token) or (token, source.tokens[token])
        gaps.append(source.gap(token))
        if text:
            pieces += [_spacing(gaps) if pieces else "", text]
            gaps = []
        token = last + 1
    return "".join([*pieces, "\n"])


def _spacing(gaps: list[str]) -> str:
    """One gap in the place of all those around what was cut."""
    broken = [gap.split("\n") for gap in gaps if "\n" in gap]
    if not broken:
        return " " if any(gaps) or len(gaps) > 1 else ""
    blank = any(not line.strip() for lines in broken for line in lines[1:-1])
    last_line = broken[-1][-1]
    indent = last_line[: len(last_line) - len(last_line.lstrip(" \t"))]
    return "\n" * (1 + blank) + indent
