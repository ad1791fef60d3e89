"""Statements with no connective or quantifier: comparisons, tests and calls of predicates."""

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.reading.nouns import quotation
from dafcheck.reading.outline import Outline, Shape, plain
from dafcheck.reading.terms import Terms, bare

_ORDER = {"<": "less than", "<=": "at most", ">": "greater than", ">=": "at least"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"!=": "==", "!in": "in"}
_INCLUSION = {
    "<": "a proper subset of",
    "<=": "a subset of",
    ">": "a proper superset of",
    ">=": "a superset of",
    "in": "in",
    "!!": "disjoint from",
}
_RELATIONS = {
    "int": _ORDER,
    "real": _ORDER,
    "char": _ORDER,
    "bitvector": _ORDER,
    "ORDINAL": _ORDER,
    "seq": {"<": "a proper prefix of", "<=": "a prefix of", "in": "in"},
    "set": _INCLUSION,
    "iset": _INCLUSION,
    "multiset": {"in": "in", "!!": "disjoint from"},
    "map": {"in": "a key of"},
    "imap": {"in": "a key of"},
}
"""By the sort of the right operand."""


def fact(terms: Terms, node: Node, holds: bool = True) -> Outline:
    if node.kind == Kind.BINARY:
        worded = comparison(terms, node[Role.FIRST], node.operator, node[Role.SECOND], holds)
    else:
        worded = _test(terms, node, holds)
    return plain(worded or f"{quotation(node)} {'holds' if holds else 'does not hold'}")


def comparison(terms: Terms, left: Node, sign: str, right: Node, holds: bool = True) -> str | None:
    if sign in _OPPOSITE:
        sign, holds = _OPPOSITE[sign], not holds
    if sign in _MIRRORED and left.kind == Kind.LITERAL and terms.sort(right) in ("int", "real"):
        left, sign, right = right, _MIRRORED[sign], left
    if sign == "==":
        relation = _equality(terms, bare(right))
    elif relation := _RELATIONS.get(terms.sort(right), {}).get(sign, ""):
        relation += " "
    else:
        return None
    return f"{terms.text(left)} {_is(holds)} {relation}{terms.text(right)}"


def chain(terms: Terms, node: Node) -> list[Outline]:
    """The facts that `a <= b < c` joins."""
    operands, signs = node.all(Role.OPERANDS), node.operator.split()
    # `a !! b !! c` also says that `a` and `c` are disjoint.
    if "!!" in signs or node.get(Role.PREFIX_LIMITS) or len(operands) != len(signs) + 1:
        return [fact(terms, node)]
    if len(signs) == 2 and set(signs) <= set(_ORDER):
        low, middle, high = operands
        if _RELATIONS.get(terms.sort(middle)) is _ORDER:
            first = f"{terms.text(middle)} is {_ORDER[_MIRRORED[signs[0]]]} {terms.text(low)}"
            return [Outline((f"{first} and {_ORDER[signs[1]]} {terms.text(high)}",), Shape.LINE)]
    links = [comparison(terms, operands[at], s, operands[at + 1]) for at, s in enumerate(signs)]
    return [plain(link) for link in links if link] if all(links) else [fact(terms, node)]


def state_of(terms: Terms, frame: Node, former: bool = False) -> str | None:
    """What an expression of `modifies` or `unchanged` covers."""
    held = frame.get(Role.FRAMED)
    if not held or held.tokens != frame.tokens or held.kind == Kind.WILDCARD:
        return None
    fixed = held.kind == Kind.THIS or (held.kind == Kind.NAME and _is_fixed(terms, held))
    objects = (
        terms.operand(held) if fixed or not former else f"{terms.former} {terms.operand(held)}"
    )
    if terms.is_reference(held):
        return f"the {'fields' if terms.sort(held) == 'class' else 'items'} of {objects}"
    return f"the contents of the objects in {objects}"


def _is_fixed(terms: Terms, name: Node) -> bool:
    member = terms.find(name.target)
    return not member or member.kind == Kind.CONSTANT


def _equality(terms: Terms, right: Node) -> str:
    if right.kind == Kind.LITERAL:
        return ""
    return "the same object as " if terms.is_reference(right) else "equal to "


def _test(terms: Terms, node: Node, holds: bool) -> str | None:
    owner = terms.find(node.target)
    tests_kind = node.name.endswith("?") and owner and owner.node.get(Role.CONSTRUCTORS)
    match node.kind:
        case Kind.LITERAL:
            return "true" if (node.text == "true") == holds else "false"
        case Kind.DOT_NAME | Kind.NAME if tests_kind:
            value = terms.text(node[Role.HEAD]) if node.get(Role.HEAD) else "this value"
            return f"{value} {_is(holds)} of the kind {node.name[:-1]}"
        case Kind.NAME | Kind.DOT_NAME | Kind.SEQ_SELECT:
            return f"{terms.text(node)} is {'true' if holds else 'false'}"
        case Kind.FRESH if holds and node.tokens[1] == "(":
            every = "" if terms.is_reference(node[Role.INNER]) else "every object in "
            return f"{every}{terms.operand(node[Role.INNER])} was created {terms.since}"
        case Kind.UNCHANGED if holds and node.tokens[1] == "(" and len(node.children) == 1:
            if state := state_of(terms, node.children[0]):
                return f"{state} are as they were {terms.earlier}"
    return None


def _is(holds: bool) -> str:
    return "is" if holds else "is not"
