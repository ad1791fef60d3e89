"""The logical shape of expressions."""

from collections.abc import Iterable, Iterator

from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role

COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})

_BINDERS = (Kind.BOUND_VARIABLE, Kind.NAME_PATTERN)


def bare(node: Node) -> Node:
    """Without the parentheses around it, or the proof hints in front of it."""
    while node.kind in (Kind.PARENTHESES, Kind.HINTED):
        node = node[Role.INNER]
    return node


def conjuncts(node: Node) -> Iterator[Node]:
    inner = bare(node)
    if inner.operator == "&&":
        for side in inner.all(Role.FIRST, Role.SECOND):
            yield from conjuncts(side)
    else:
        # A hint in front may be what makes the expression well formed.
        yield node if any(part.kind == Kind.HINTED for part in node.walk()) else inner


def consequents(node: Node) -> Iterator[Node]:
    """What an expression asserts in the end: under its lets, `forall`s and antecedents."""
    inner = bare(node)
    if inner.operator == "&&":
        parts = inner.all(Role.FIRST, Role.SECOND)
    elif inner.operator == "==>":
        parts = (inner[Role.SECOND],)
    elif inner.kind in (Kind.FORALL, Kind.LET):
        parts = inner.all(Role.TERM, Role.BODY)
    else:
        parts = ()
        yield inner
    for part in parts:
        yield from consequents(part)


def asserted_parts(node: Node) -> Iterator[Node]:
    """Its `consequents`, and each implication on the way that is not a quantifier's range."""
    inner = bare(node)
    if inner.kind in (Kind.FORALL, Kind.LET):
        body = bare(inner.all(Role.TERM, Role.BODY)[0])
        is_range = (
            inner.kind == Kind.FORALL and body.operator == "==>" and not inner.get(Role.RANGE)
        )
        yield from asserted_parts(body[Role.SECOND] if is_range else body)
    elif inner.operator == "&&":
        for side in inner.children:
            yield from asserted_parts(side)
    else:
        yield inner
        if inner.operator == "==>":
            yield from asserted_parts(inner[Role.SECOND])


def variables(node: Node) -> set[str]:
    """The targets of the variables that it uses and does not bind."""
    mentions = [part for part in node.walk() if part.target and part.target.startswith("$")]
    bound = {mention.target for mention in mentions if mention.kind in _BINDERS}
    return {
        mention.target for mention in mentions if mention.target and mention.target not in bound
    }


def ranging_variables(node: Node) -> Iterator[Node]:
    """The variables that a node binds to no given value, so that they range over their types."""
    yield from node.all(Role.BOUND)
    if node.kind == Kind.LET and node.operator == ":|":
        yield from (part for pattern in node.all(Role.LET_PATTERNS) for part in pattern.walk())


def include_false(conclusions: Iterable[Node]) -> bool:
    """Whether one is `false` itself, as in a proof by contradiction."""
    return any(conclusion.tokens == ("false",) for conclusion in conclusions)


def is_two_state(node: Node) -> bool:
    return bool({"old", "fresh", "unchanged"} & set(node.tokens))


def is_constrained(type: Type | None) -> bool:
    """Whether it leaves out values of the type that it is made from, as `nat` does."""
    if type is None:
        return False
    if type.head in ("newtype", "bitvector"):
        return True
    if type.base and type.is_subset:
        return True
    return any(map(is_constrained, (type.base, *type.arguments)))


def quoted(node: Node) -> str:
    """On one line and in backquotes, for a message."""
    return f"`{one_line(node.text)}`"


def one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.split("\n")).removeprefix("&& ")


def is_array(formal: Node) -> bool:
    return formal.type is not None and formal.type.head == "array"
