"""Which declaration became which, and which changed definitions each contract reaches."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from dafcheck.dafny.declaration import LEMMAS, Declaration
from dafcheck.dafny.inputs import is_in_standard_library
from dafcheck.dafny.program import Program
from dafcheck.diff.statement import Statement, Words, mentions, renamed
from dafcheck.guard.stubs import is_stub
from dafcheck.trust.assumptions import as_written


class Side:
    """One version of a resolved program, and the files of it that are to be reported on."""

    def __init__(self, program: Program, files: Collection[str]) -> None:
        self.program, self._files = program, files
        self._statements: dict[str, Statement] = {}

    def __getitem__(self, name: str) -> Statement:
        if name not in self._statements:
            self._statements[name] = Statement(self.program, self.program[name])
        return self._statements[name]

    def __contains__(self, name: str) -> bool:
        return name in self.program.index

    @cached_property
    def names(self) -> list[str]:
        """The declarations of those files. What a module inherits counts where it is named."""
        return [
            entry.name
            for entry in self.program.index.values()
            if entry.file in self._files or "refines" in self._words
            if not is_in_standard_library(entry.file)
            if self._is_reported(self.program[entry.name])
        ]

    def reached(self, words: Iterable[str]) -> list[str]:
        """The definitions that some words of this side depend on, nearest first."""
        names = mentions(words)
        seen = set(names)
        for name in names:  # It grows as we go.
            for other in self._mentioned_by(name):
                if other not in seen:
                    seen.add(other)
                    names.append(other)
        return names

    def _mentioned_by(self, name: str) -> list[str]:
        statement = self[name]
        is_fixed = is_in_standard_library(statement.declaration.location.file)
        return statement.mentioned_by_meaning if statement.is_definition and not is_fixed else []

    def _is_reported(self, declaration: Declaration) -> bool:
        if declaration.imported:
            return False
        if not declaration.inherited:
            return declaration.location.file in self._files
        return declaration.module.rpartition(".")[2] in self._words

    @cached_property
    def _words(self) -> set[str]:
        files = (file for file in self.program.files if file in self._files)
        return {token for file in files for token in self.program.source(file).tokens}


@dataclass(frozen=True, eq=False)
class Pair:
    """One declaration, before and after."""

    old: Statement
    new: Statement

    @property
    def name(self) -> str:
        return self.new.declaration.name

    @cached_property
    def is_untouched(self) -> bool:
        """Whether its whole text, proof included, is the same and names the same declarations."""
        return _as_resolved(self.old.declaration) == _as_resolved(self.new.declaration)


def _as_resolved(declaration: Declaration) -> tuple[object, ...]:
    node = declaration.node
    text = [part.tokens for part in (node, *node.children)]
    uses = [use.name for use in declaration.uses]
    around = (declaration.enclosing_attributes, declaration.abstract, node.ghost)
    return text, uses, around, list(declaration.overridden_by)


class Matching:
    """Pairs the declarations of two sides: by name, and then by what they state."""

    def __init__(self, before: Side, after: Side) -> None:
        self.before, self.after = before, after
        gone = [name for name in before.names if name not in after]
        come = [name for name in after.names if name not in before]
        self.renames = _renames(before, gone, after, come)
        """The new name of each declaration that has one."""
        self._old_names = {new: old for old, new in self.renames.items()}
        self.removed = [before[name] for name in gone if name not in self.renames]
        self.added = [after[name] for name in come if name not in self._old_names]
        self.pair: Callable[[str], Pair | None] = cache(self._pair)
        """The two versions of what had this name, if it still exists."""
        self.is_changed: Callable[[str], bool] = cache(self._is_changed)
        """Whether the definition that had this name is now defined otherwise, or is gone."""

    @cached_property
    def pairs(self) -> list[Pair]:
        names = dict.fromkeys([*map(self.old_name, self.after.names), *self.before.names])
        return [pair for name in names if (pair := self.pair(name))]

    def _pair(self, old_name: str) -> Pair | None:
        new_name = self.new_name(old_name)
        is_paired = old_name in self.before and new_name in self.after
        return Pair(self.before[old_name], self.after[new_name]) if is_paired else None

    def new_name(self, old_name: str) -> str:
        return self.renames.get(old_name, old_name)

    def old_name(self, new_name: str) -> str:
        return self._old_names.get(new_name, new_name)

    def same(self, old: Words, new: Words) -> bool:
        """Whether words of the side before are these of the side after, but for renames."""
        return renamed(old, self.renames) == new

    def changed_under(self, old: Iterable[str]) -> list[str]:
        """The changed definitions that some words of the side before depend on, nearest first."""
        return list(filter(self.is_changed, self.before.reached(old)))

    def changed_under_contract(self, old: Statement) -> list[str]:
        """In a function's own contract, its name stands for the result and not for the body."""
        own = old.declaration.name
        return self.changed_under(w for w in old.contract if mentions([w]) != [own])

    def _is_changed(self, name: str) -> bool:
        old = self.before[name]
        if not old.is_definition or is_in_standard_library(old.declaration.location.file):
            return False
        if not (pair := self.pair(name)):
            return True
        if pair.is_untouched:
            return False
        # Whatever fills in a stub is one of the functions that its contract already stood for.
        if is_stub(old.declaration.node) and self.same(old.contract, pair.new.contract):
            return False
        return not self.same(old.meaning, pair.new.meaning)


def _renames(before: Side, gone: list[str], after: Side, come: list[str]) -> dict[str, str]:
    """Pairs of a name that went and a name that came, whose declarations state the same.

    Since several may be renamed together, all such names count as one here. Each pair is then
    compared like any other, so a wrong guess hides nothing.
    """
    if not (gone and come):
        return {}
    olds, news = _by_statement(before, gone), _by_statement(after, come)
    return {
        old: new
        for words in olds
        for old, new in _paired(before, olds[words], after, news.get(words, []))
    }


def _by_statement(side: Side, names: list[str]) -> dict[Words, list[str]]:
    nameless = dict.fromkeys(names, "")
    found = defaultdict(list)
    for name in names:
        statement = side[name]
        is_free = statement.declaration.ensures or statement.declaration.kind in LEMMAS
        words = (*statement.contract, *(() if is_free else statement.body))
        found[renamed(words, nameless)].append(name)
    return found


def _paired(
    before: Side, olds: list[str], after: Side, news: list[str]
) -> Iterator[tuple[str, str]]:
    """Among several that state the same, the last part of the name decides, and then the body."""

    def body(side: Side, name: str) -> Words:
        return node.tokens if (node := side[name].body_node) else ()

    olds, news = list(olds), list(news)
    likenesses: list[Callable[[str, str], bool]] = [
        lambda old, new: as_written(old) == as_written(new),
        lambda old, new: body(before, old) == body(after, new),
        lambda _old, _new: True,
    ]
    for is_like in likenesses:
        for old in list(olds):
            if new := next((new for new in news if is_like(old, new)), None):
                olds.remove(old)
                news.remove(new)
                yield old, new
