"""A Dafny file's text and tokens."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dafcheck.dafny.location import Location


class Edit(NamedTuple):
    """New text for a range of a file's characters. An insertion has an empty range."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """The tokens are those of Dafny's scanner, so none is in a comment and none is left out."""

    name: str
    """An absolute path, or the address of a library inside Dafny."""
    text: str = field(repr=False)
    """As the parser saw it: after the preprocessor, with `\\n` for every line end."""
    tokens: tuple[str, ...] = field(repr=False)
    offsets: tuple[int, ...] = field(repr=False)
    """Where in `text` each token starts."""
    lines: tuple[int, ...] = field(repr=False)
    """The line on which each token starts."""
    preprocessed: bool
    """Whether `#if` and its kin changed the text. They act even inside comments."""
    unclosed_comment: bool
    """Whether it ends inside `/*`. Dafny accepts that, and it swallows whatever is appended."""

    def end(self, token: int) -> int:
        return self.offsets[token] + len(self.tokens[token])

    def location(self, token: int) -> Location:
        return Location(self.name, self.lines[token])

    def line_at(self, token: int) -> str:
        """The whole line on which a token starts, as it is written."""
        start = self.text.rfind("\n", 0, self.offsets[token]) + 1
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None]

    def module_paths(self) -> Iterator[tuple[str, ...]]:
        """The parts of the name of each module that it declares: two for `module A.B`."""
        tokens = (*self.tokens, "", "")
        for start in (at + 1 for at, token in enumerate(tokens) if token == "module"):
            depth = 0
            while tokens[start] and (depth or tokens[start] == "{:"):
                depth += (tokens[start] in ("{", "{:")) - (tokens[start] == "}")
                start += 1
            end = start
            while tokens[end + 1] == ".":
                end += 2
            yield tokens[start : end + 1 : 2]

    def gap(self, token: int) -> str:
        """The white space and comments before a token."""
        return self.text[self.end(token - 1) if token else 0 : self.offsets[token]]

    def spell(
        self, first: int, last: int, replace: Mapping[tuple[int, int], str] | None = None
    ) -> str:
        """Tokens `first` to `last` in their layout, less comments and blank lines.

        `replace` maps ranges of tokens, both ends included, to the text that stands for them.
        """
        edits = {start: (end, text) for (start, end), text in sorted((replace or {}).items())}
        pieces: list[str] = []
        token = first
        while token <= last:
            end, text = edits.get(token) or (token, self.tokens[token])
            if text:
                pieces += [self._spacing(token) if pieces else "", text]
            token = end + 1
        return "".join(pieces)

    def _spacing(self, token: int) -> str:
        gap = self.gap(token)
        if "\n" not in gap:
            return " " if gap else ""
        last_line = gap.rpartition("\n")[2]
        return "\n" + last_line[: len(last_line) - len(last_line.lstrip(" \t"))]

    def edited(self, edits: Iterable[Edit | tuple[int, int, str]]) -> str:
        """The whole text after these edits, whose ranges all refer to the text as it is now."""
        pieces, done = [], 0
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [self.text[done:start], new]
            done = max(done, end)
        return "".join([*pieces, self.text[done:]])
