"""Dafny's syntax tree, as it was written, with types and names where it has been resolved."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from dafcheck.dafny.location import Location
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.vocabulary import Kind, Role


@dataclass(frozen=True, slots=True)
class Type:
    text: str
    """As Dafny spells it in the module of the declaration that it was found in."""
    head: str
    """What it is under its synonyms and constraints: `int`, `bool`, `real`, `char`, `ORDINAL`,
    `bitvector`, `seq`, `set`, `iset`, `multiset`, `map`, `imap`, `array`, `array2`..., `tuple`,
    `arrow`, `datatype`, `newtype`, `class`, `parameter` or `abstract`."""
    declaration: str | None
    """The name of its declaration, unless it is built in."""
    arguments: tuple["Type", ...]
    base: "Type | None"
    """For a synonym or subset type, `nat` and `string` among them, the type one step under it."""
    is_subset: bool
    """Whether that step adds a constraint."""

    @property
    def expanded(self) -> "Type":
        return self.base.expanded if self.base else self


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """Children are in source order and do not overlap. Every token between them is the node's own.

    Only what a module inherits through `refines` can lie outside its parent.
    """

    kind: str
    """The name of Dafny's class for it. Compare it with a `Kind`."""
    role: str
    """The field of its parent that holds it. Compare it with a `Role`."""
    source: Source = field(repr=False)
    first: int
    last: int
    """Its tokens, both ends included."""
    children: tuple["Node", ...] = field(repr=False)
    name: str
    """What it declares or mentions. An attribute is `verify` or `@Verify`."""
    operator: str
    """As written for a binary operator; a chain has several, with spaces between. A quantifier
    that Dafny rewrites unsoundly has `Rewritten`, a datatype that it finds to have no values has
    `Ungrounded`, and a type that extends a trait with two different arguments has `ExtendsTwice`.
    """
    type: Type | None = None
    target: str | None = None
    """What it declares, mentions or calls: a declaration's name, or `$` and a variable's number."""
    ghost: bool = False

    @property
    def tokens(self) -> tuple[str, ...]:
        return self.source.tokens[self.first : self.last + 1]

    @property
    def start(self) -> int:
        return self.source.offsets[self.first]

    @property
    def end(self) -> int:
        return self.source.end(self.last)

    @property
    def location(self) -> Location:
        return self.source.location(self.first)

    @property
    def text(self) -> str:
        """Without comments."""
        return self.source.spell(self.first, self.last)

    @property
    def is_wildcard(self) -> bool:
        """Whether it is a clause with a `*` among its parts, such as `decreases *` or `reads *`."""
        return self.kind == Kind.CLAUSE and any(part.tokens == ("*",) for part in self.children)

    @property
    def gives_up_termination(self) -> bool:
        """Whether it is the clause `decreases *`."""
        return self.role == Role.DECREASES and self.is_wildcard

    def text_with(self, replacements: Mapping["Node", str]) -> str:
        """`text`, with other text in the place of some of the nodes under it."""
        ranges = {
            (node.first, node.last): text
            for node, text in replacements.items()
            if node.source is self.source and self.first <= node.first <= node.last <= self.last
        }
        return self.source.spell(self.first, self.last, ranges)

    def replaced(self, text: str) -> Edit:
        """The edit to its file that puts this text in its place."""
        return Edit(self.start, self.end, text)

    def preceded(self, text: str) -> Edit:
        return Edit(self.start, self.start, text)

    def followed(self, text: str) -> Edit:
        return Edit(self.end, self.end, text)

    def all(self, *roles: Role) -> tuple["Node", ...]:
        return tuple([child for child in self.children if child.role in roles])

    def get(self, role: Role) -> "Node | None":
        for child in self.children:  # The interpreter is here often, and `next` is twice as slow.
            if child.role == role:
                return child
        return None

    def __getitem__(self, role: Role) -> "Node":
        if child := self.get(role):
            return child
        raise KeyError(f"{self.location}: this {self.kind} has no {role}")

    def walk(self) -> Iterator["Node"]:
        """This node and all under it, in source order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    def holds(self, source: Source, token: int) -> bool:
        return source is self.source and self.first <= token <= self.last

    def parts(self) -> Iterator["Node | int"]:
        """Its children, and the indexes of its own tokens, in source order."""
        token = self.first
        for child in self.children:
            if self.holds(child.source, child.first):
                yield from range(token, child.first)
                token = child.last + 1
            yield child
        yield from range(token, self.last + 1)


def walk(trees: Iterable[Node]) -> Iterator[Node]:
    """Every node of each of these trees, in order."""
    return (node for tree in trees for node in tree.walk())
