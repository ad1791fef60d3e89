"""Showing the parts of a declaration that differ, as code and in literal English."""

from collections import Counter
from collections.abc import Iterable, Iterator

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import text, without_margin
from dafcheck.diff.change import Definition, Excerpt
from dafcheck.diff.matching import Matching, Pair, Side
from dafcheck.diff.statement import Clause, Statement, Words, mentions, renamed
from dafcheck.reading.declarations import Reader
from dafcheck.reading.statements import Statements
from dafcheck.reading.terms import Phrases

type Excerpts = tuple[Excerpt, ...]


def differences(matching: Matching, pair: Pair) -> tuple[Excerpts, Excerpts]:
    """The signature and the clauses that only the side before has, and those of the side after."""
    old = [Clause(c.node, renamed(c.words, matching.renames)) for c in pair.old.clauses]
    gone, come = _beyond(old, pair.new.clauses), _beyond(pair.new.clauses, old)
    before = [_clause(matching.before, pair.old, clause) for clause in gone]
    after = [_clause(matching.after, pair.new, clause) for clause in come]
    if not matching.same(pair.old.signature, pair.new.signature) or not (before or after):
        heads = [Excerpt(_head(statement)) for statement in (pair.old, pair.new)]
        if heads[0] != heads[1]:
            before, after = [heads[0], *before], [heads[1], *after]
    return tuple(before), tuple(after)


def kept(matching: Matching, pair: Pair, *, is_assumed: bool) -> Excerpts:
    """The clauses on both sides that reach a changed definition, or all if it is now assumed."""
    own, olds = pair.old.declaration.name, pair.old.clauses
    touched = {
        renamed(old.words, matching.renames)
        for old in olds
        if is_assumed or matching.changed_under(w for w in old.words if mentions([w]) != [own])
    }
    return tuple(
        _clause(matching.after, pair.new, c.node) for c in pair.new.clauses if c.words in touched
    )


def whole(side: Side, statement: Statement) -> Excerpts:
    """All that a declaration states: for one that only one side has."""
    if not statement.has_contract:
        return (defined(side, statement),)
    clauses = (_clause(side, statement, clause.node) for clause in statement.clauses)
    return (Excerpt(_head(statement)), *clauses)


def definition(matching: Matching, old_name: str) -> Definition:
    old, pair = matching.before[old_name], matching.pair(old_name)
    declaration = (pair.new if pair else old).declaration
    after = defined(matching.after, pair.new) if pair else None
    return Definition(declaration.name, declaration.location, defined(matching.before, old), after)


def defined(side: Side, statement: Statement) -> Excerpt:
    """A function, constant, field or type, with its body and without its members."""
    declaration = statement.declaration
    code = text(declaration.node) if declaration.kind in FUNCTIONS else _head(statement)
    reading = Reader(side.program, declaration).definition(declaration.node.name)
    return Excerpt(code, "\n".join(reading.lines))


def _beyond(clauses: Iterable[Clause], others: Iterable[Clause]) -> Iterator[Node]:
    left: Counter[Words] = Counter(other.words for other in others)
    for clause in clauses:
        left[clause.words] -= 1
        if left[clause.words] < 0:
            yield clause.node


def _clause(side: Side, statement: Statement, clause: Node) -> Excerpt:
    if clause.role not in (Role.REQUIRES, Role.ENSURES):
        return Excerpt(text(clause))
    reader = Statements(Phrases(side.program, statement.declaration))
    return Excerpt(text(clause), "\n".join(reader.every(clause.all(Role.INNER)).lines))


def _head(statement: Statement) -> str:
    """Its text up to its clauses, its body or its members."""
    node = statement.declaration.node
    is_callable = node.kind in {*CALLABLES, Kind.ITERATOR}
    last = node.last
    for part in node.parts():
        if isinstance(part, int):
            ends_head = node.source.tokens[part] == "{"
        else:
            ends_head = is_callable and (part.kind == Kind.CLAUSE or part.role == Role.BODY)
            ends_head &= node.holds(part.source, part.first)
        if ends_head:
            last = (part if isinstance(part, int) else part.first) - 1
            break
    return without_margin(node, node.source.spell(node.first, last))
