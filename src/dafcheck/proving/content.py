"""Hashes of all that a proof can depend on, so that an edit checks again only what reaches it."""

from pathlib import Path

from dafcheck.dafny.program import Program
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind
from dafcheck.storage.cache import digest


class Content:
    """For the declarations of one program. Layout and comments do not count."""

    def __init__(self, program: Program, tools: str) -> None:
        self._program = program
        self._own: dict[str, str] = {}
        self._whole: dict[str, str] = {}
        # An export set or an `{:only}` changes what Dafny sees of, or checks in, its neighbours.
        sources = (program.source(name) for name in program.files if Path(name).is_absolute())
        wide = [s.tokens for s in sources if {"export", "only", "VerifyOnly"} & set(s.tokens)]
        self._setting = digest(tools, dict(program.inputs.options), wide)

    def of(self, *names: str) -> str:
        return digest([self._of_one(name) for name in names])

    def _of_one(self, name: str) -> str:
        if name not in self._whole:
            reached = sorted(reach(self._program, [name]))
            self._whole[name] = digest(self._setting, name, [self._text(n) for n in reached])
        return self._whole[name]

    def _text(self, name: str) -> str:
        if name not in self._own:
            declaration = self._program[name]
            node = declaration.node
            # A class's range holds all its members, each of which counts only where it is used.
            whole = (
                node.tokens[: node.tokens.index("{")] if _has_members(node.kind) else node.tokens
            )
            self._own[name] = digest(
                name,
                whole,
                [child.tokens for child in node.children],
                [use.name for use in declaration.uses],
                declaration.enclosing_attributes,
                declaration.abstract,
            )
        return self._own[name]


def _has_members(kind: str) -> bool:
    return kind in (Kind.CLASS, Kind.TRAIT)
