"""How large a text may be. Past these, Dafny's parser and resolver take minutes, or crash."""

from dataclasses import dataclass

from dafcheck.dafny.location import Location
from dafcheck.dafny.program import scan
from dafcheck.guard.violation import Rule, Violation

MOST_BRACKETS = 64
"""Open at once."""
MOST_PREFIXES = 200
"""Operators such as `!` in a row."""

_STEPS = {"(": 1, "[": 1, "{": 1, "{:": 1, ")": -1, "]": -1, "}": -1}


@dataclass(frozen=True)
class Limits:
    characters: int

    def oversize(self, text: str) -> str | None:
        if len(text) > self.characters:
            return f"it has {len(text):,} characters, and the limit is {self.characters:,}"
        return None

    def violation(self, text: str, file: str) -> Violation | None:
        """This works only inside a job."""
        if message := self.oversize(text):
            return Violation(Rule.TOO_LARGE, message, Location(file, 1))
        source = scan(text)
        depth = run = 0
        for token, line in zip(source.tokens, source.lines, strict=True):
            depth = max(0, depth + _STEPS.get(token, 0))
            run = run + 1 if token in ("!", "-", "|") else 0
            if depth > MOST_BRACKETS or run > MOST_PREFIXES:
                message = f"it is nested too deeply: the limit is {MOST_BRACKETS} open brackets"
                return Violation(Rule.TOO_LARGE, message, Location(file, line))
        return None


FOR_ANSWERS = Limits(200_000)
"""DafnyBench's largest program has 29,000 characters."""
FOR_FILES = Limits(5_000_000)
