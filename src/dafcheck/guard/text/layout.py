"""A tree without what is only layout: optional tokens, redundant parentheses, clauses' order."""

from collections.abc import Iterator
from typing import NamedTuple

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role


class Token(NamedTuple):
    text: str
    at: int


type Item = Node | Token

_PARENTHESES = frozenset({";", "(", ")"})
_CASES = frozenset({";", "{", "}", "=>"})
_OPTIONAL: dict[str, frozenset[str]] = {
    Kind.IF: _PARENTHESES | {"else"},
    Kind.WHILE: _PARENTHESES,
    Kind.FORALL_STATEMENT: _PARENTHESES,
    **dict.fromkeys((Kind.DATATYPE, Kind.CODATATYPE), frozenset({";", "|", "{", "}"})),
    Kind.NEWTYPE: frozenset({";", "{", "}"}),
    **dict.fromkeys((Kind.MATCH_STATEMENT, Kind.MATCH, Kind.MATCH_CASE), _CASES),
    **dict.fromkeys((Kind.IF_CASE, Kind.WHILE_CASE, Kind.GUARDED_CASE), _CASES),
}
"""Own tokens that say nothing which the children's roles do not. Elsewhere it is only `;`."""
_ASSOCIATIVE = ("&&", "||")


def peeled(node: Node) -> tuple[list[Node], Node]:
    """The statements in front of an expression, and the expression without its parentheses."""
    statements = []
    while True:
        if node.kind == Kind.HINTED:
            statements.append(node[Role.STATEMENT])
            node = node[Role.INNER]
        elif node.kind == Kind.PARENTHESES or _is_lone_bullet(node):
            node = node.children[0]
        else:
            return statements, node


def _is_lone_bullet(node: Node) -> bool:
    return node.operator in _ASSOCIATIVE and len(node.children) == 1


def core(node: Node) -> Node:
    """A statement without its `by` block."""
    return node.children[0] if node.kind == Kind.BY_PROOF else node


def items(node: Node) -> list[Item]:
    """The children and own tokens that carry its meaning."""
    if node.kind == Kind.BY_PROOF:
        return [*items(core(node)), *node.children[1:]]
    if node.operator in _ASSOCIATIVE:
        return list(_operands(node))
    tokens, optional = node.source.tokens, _OPTIONAL.get(node.kind, frozenset(";"))
    if node.kind == Kind.ASSERT:  # Its label only decides where it may be used.
        optional |= {"assert", node.name, ":", "by"}
    found: list[Item] = [
        Token(tokens[part], part) if isinstance(part, int) else part
        for part in node.parts()
        if not isinstance(part, int) or tokens[part] not in optional
    ]
    places = [
        n for n, item in enumerate(found) if isinstance(item, Node) and item.kind == Kind.CLAUSE
    ]
    if places:
        clauses = sorted((c for c in node.children if c.kind == Kind.CLAUSE), key=lambda c: c.role)
        for place, clause in zip(places, clauses, strict=True):
            found[place] = clause
    return found


def _operands(chain: Node) -> Iterator[Node]:
    waiting = list(reversed(chain.children))
    while waiting:
        operand = waiting.pop()
        statements, inner = peeled(operand)
        if inner.operator == chain.operator and not statements:
            waiting.extend(reversed(inner.children))
        else:
            yield operand
