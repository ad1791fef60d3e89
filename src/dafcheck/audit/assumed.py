"""What an assumption says, so that a waiver accepts that and not whatever it later becomes."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from dafcheck.audit import released
from dafcheck.audit.finding import Finding, Level
from dafcheck.dafny.contract import meaning_of
from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.storage.cache import digest
from dafcheck.trust.assumptions import Assumption, Hatch, assumptions

HASH_LENGTH = 16

_STATEMENTS = (Hatch.ASSUME, Hatch.EXPECT, Hatch.BODYLESS_LOOP, Hatch.BODYLESS_FORALL)
"""Any other hatch takes its declaration's whole contract on trust."""
_LOOPS = (Kind.WHILE, Kind.WHILE_CASE, Kind.FOR)
_STEPS = (Kind.ASSERT, Kind.ASSUME, Kind.EXPECT, Kind.CALC, Kind.HIDE_REVEAL, Kind.ATTRIBUTE)
"""These give no variable a value. An assumption among them needs a waiver of its own."""

type _Token = tuple[Source, int]


class Assumed(NamedTuple):
    """What `Finding.assumed` holds."""

    released: str
    """The one hash of the whole line that a waiver of format 1 has, if it has one."""
    hashes: tuple[str, ...]
    """One for each assumption on the line, so that it does not matter how lines are broken."""

    @classmethod
    def of(cls, finding: Finding) -> "Assumed":
        old, _, new = finding.assumed.partition("/")
        return cls(old, tuple(new.split()))

    def __str__(self) -> str:
        return f"{self.released}/{' '.join(self.hashes)}"


def with_assumed(program: Program, claimed: Declaration, findings: list[Finding]) -> list[Finding]:
    """The findings of `trust`, each defect with the hashes of all that is assumed on its line."""
    places = {finding.location for finding in findings if finding.level is Level.DEFECT}
    if not places:
        return findings
    reached = [program[name] for name in reach(program, [claimed.name])]
    on_line: dict[object, list[tuple[Declaration, Assumption]]] = {place: [] for place in places}
    for holder in reached:
        for assumption in assumptions(program, holder):
            if assumption.location in places:
                on_line[assumption.location].append((holder, assumption))

    def assumed_by(defect: Finding) -> Assumed:
        if not (found := on_line[defect.location]):
            return Assumed("", (_hash_of_place(program, reached, defect),))
        hashes, statements = [], []
        for holder, assumption in found:
            path = _path_to((assumption.source, assumption.token), holder.node)
            statements.append((holder, path[-1] if assumption.hatch in _STATEMENTS else None))
            # An attribute is about what it stands on, be that a statement or the declaration.
            hashes.append(_hash(program, holder, [n for n in path if n.kind != Kind.ATTRIBUTE]))
        return Assumed(released.assumption_hash(program, statements), tuple(dict.fromkeys(hashes)))

    return [
        replace(finding, assumed=str(assumed_by(finding)))
        if finding.level is Level.DEFECT
        else finding
        for finding in findings
    ]


def _hash(program: Program, holder: Declaration, path: Sequence[Node]) -> str:
    """The hash of the statement at the end of this path, or else of the whole declaration.

    A statement's meaning depends on the contract around it, on the conditions under which it is
    reached, and on whatever gave its variables their values. So all that can run before it counts,
    except for the steps that are known to change nothing.
    """
    if path[1:]:
        tokens = _leading_tokens(program, holder, path[1:])
    elif holder.body and holder.kind in METHODS:
        tokens = list(_Text(program, holder).of(holder.body))
    else:
        tokens = []
    return _hash_of_tokens(program, holder, tokens)


def _hash_of_place(program: Program, reached: Sequence[Declaration], defect: Finding) -> str:
    """For what is no statement or attribute, such as a verifier's bug: all of its declaration."""
    file, line = defect.location.file, defect.location.line
    around = [
        holder
        for holder in reached
        if (node := holder.node).source.name == file
        and node.source.lines[node.first] <= line <= node.source.lines[node.last]
    ]
    if holder := min(around, key=lambda holder: len(holder.node.tokens), default=None):
        node = holder.node
        tokens = [(node.source, at) for at in range(node.first, node.last + 1)]
        return _hash_of_tokens(program, holder, tokens)
    if file not in program.files:
        return digest(defect.quote.split())[:HASH_LENGTH]
    source = program.source(file)
    numbered = zip(source.tokens, source.lines, strict=True)
    return digest([token for token, number in numbered if number == line])[:HASH_LENGTH]


def _hash_of_tokens(program: Program, holder: Declaration, tokens: Sequence[_Token]) -> str:
    kept = set(tokens)
    used = {use.name for use in holder.uses if (use.source, use.token) in kept}
    meanings = [meaning_of(program, program[name]) for name in sorted(used)]
    spelled = [source.tokens[at] for source, at in tokens]
    return digest(meaning_of(program, holder), spelled, meanings)[:HASH_LENGTH]


def _path_to(token: _Token, node: Node) -> list[Node]:
    """The nodes from this one down to the smallest that holds the token."""
    for child in node.children:
        if path := _path_to(token, child):
            return [node, *path]
    return [node] if node.holds(*token) else []


def _leading_tokens(program: Program, holder: Declaration, path: Sequence[Node]) -> list[_Token]:
    """Up to the end of a statement, or of the outermost loop that can come round to it again."""
    text = _Text(program, holder, kept={*path, *path[-1].walk()})
    last = next((depth for depth, node in enumerate(path) if node.kind in _LOOPS), len(path) - 1)
    while True:
        text.declarations.clear()
        tokens = [
            token
            for outer, inner in pairwise(path[: last + 1])
            for token in text.of(outer, before=inner)
        ]
        tokens += text.of(path[last])
        unread = {node for node in text.declarations if _is_unread(node, tokens)}
        if not unread:
            return tokens
        text.dropped |= unread


def _is_unread(declaration: Node, tokens: Sequence[_Token]) -> bool:
    """Whether none of these tokens, outside a `var` statement, names one of its variables."""
    names = {local.name for local in declaration.all(Role.LOCALS)}
    return bool(names) and not any(
        source.tokens[at] in names and not declaration.holds(source, at) for source, at in tokens
    )


class _Text:
    """The tokens of a declaration's statements, less those that only help to prove something."""

    def __init__(
        self, program: Program, holder: Declaration, kept: Set[Node] = frozenset()
    ) -> None:
        self._kept = kept
        self._program = program
        self._holder = holder
        self.dropped: set[Node] = set()
        self.declarations: list[Node] = []
        """The `var` statements so far that have no other effect than to declare."""

    def of(self, node: Node, before: Node | None = None) -> Iterator[_Token]:
        for part in node.parts():
            if part is before:
                return
            if isinstance(part, int):
                yield node.source, part
            elif part in self._kept:
                yield from self.of(part)
            elif part not in self.dropped and not self._is_step(part):
                if part.kind == Kind.VAR and not self._calls(part, METHODS):
                    self.declarations.append(part)
                yield from self.of(part)

    def _is_step(self, node: Node) -> bool:
        """Whether it is known to change no variable and no flow of control."""
        if node.kind in _STEPS or node.role in (Role.INVARIANT, Role.DECREASES):
            return True
        if node.kind == Kind.ASSIGN:
            # A lemma may also be called in a hint, inside the argument of a method.
            is_call = not node.all(Role.TARGETS)
            return is_call and self._calls(node, LEMMAS) and not self._calls(node, METHODS)
        if node.kind in (Kind.IF, Kind.FORALL_STATEMENT):
            branches = node.all(Role.THEN, Role.ELSE, Role.BODY)
            return bool(branches) and all(map(self._is_idle, branches))
        return False

    def _is_idle(self, branch: Node) -> bool:
        statements = branch.children if branch.kind == Kind.BLOCK else (branch,)
        return all(map(self._is_step, statements))

    def _calls(self, node: Node, kinds: frozenset[Kind]) -> bool:
        """Whether a statement uses a declaration of one of these kinds."""
        uses = (use for use in self._holder.uses if node.holds(use.source, use.token))
        return any(self._program[use.name].kind in kinds for use in uses)
