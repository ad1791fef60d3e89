"""Statements in words: connectives, quantifiers and cases, down to comparisons and tests."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from dafcheck.dafny.logic import bare
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.reading.nouns import named, quotation, variable, with_article
from dafcheck.reading.outline import (
    Outline,
    Shape,
    all_of,
    any_of,
    bulleted,
    conditional,
    headed,
    led,
    plain,
    side_by_side,
    stacked,
)
from dafcheck.reading.terms import Phrases
from dafcheck.text import listed

DEEPEST_STATEMENT = 10
"""Levels of nesting. What lies deeper is quoted, which also bounds the recursion."""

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

type _Leaf = Callable[[Node, int], Outline]


class Statements:
    def __init__(self, terms: Phrases) -> None:
        self._terms = terms

    def every(self, nodes: Iterable[Node], depth: int = 0) -> Outline:
        return all_of(self.conjuncts(nodes, depth))

    def conjuncts(self, nodes: Iterable[Node], depth: int = 0) -> list[Outline]:
        parts: list[Outline] = []
        for node in _operands(nodes, "&&"):
            is_chain = node.kind == Kind.CHAIN
            parts += _chain(self._terms, node) if is_chain else [self._read(node, depth)]
        # A refinement may restate a clause that it inherits.
        return list(dict.fromkeys(parts))

    def value(self, subject: str, node: Node, depth: int = 0) -> Outline:
        """That `subject` is `node`, case by case."""

        def leaf(node: Node, depth: int) -> Outline:
            cases = self._cases(bare(node), leaf, depth + 1) if depth < DEEPEST_STATEMENT else None
            return cases or plain(f"{subject} {self._terms.text(node)}")

        return leaf(node, depth)

    def _one(self, node: Node, depth: int) -> Outline:
        return self.every([node], depth)

    def _read(self, node: Node, depth: int) -> Outline:
        if depth >= DEEPEST_STATEMENT:
            return _fact(self._terms, node)
        return self._compound(node, depth + 1) or _fact(self._terms, node)

    def _compound(self, node: Node, depth: int) -> Outline | None:
        match node.kind, node.operator:
            case Kind.BINARY, "||":
                return any_of([self._one(option, depth) for option in _operands([node], "||")])
            # Dafny's parser has already turned `<==` round.
            case Kind.BINARY, "==>" | "<==":
                return conditional(
                    self._one(node[Role.FIRST], depth), self._one(node[Role.SECOND], depth)
                )
            case Kind.BINARY, "<==>":
                return self._equivalence(node, depth)
            case Kind.BINARY, "==":
                return self._equation(node, depth)
            case Kind.UNARY, "Not":
                return self._negation(bare(node[Role.INNER]), depth)
            case Kind.FORALL | Kind.EXISTS, _:
                return self._quantifier(node, depth)
            case Kind.OLD, _ if self._terms.looks_back(node):
                return headed(
                    f"{self._terms.earlier}, this held", self._one(node[Role.EXPRESSION], depth)
                )
        return self._cases(node, self._one, depth)

    def _equivalence(self, node: Node, depth: int) -> Outline:
        sides = self._one(node[Role.FIRST], depth), self._one(node[Role.SECOND], depth)
        short = side_by_side("{} exactly when {}", *sides)
        return short or bulleted("both of these or neither", sides)

    def _equation(self, node: Node, depth: int) -> Outline | None:
        left, right = node[Role.FIRST], bare(node[Role.SECOND])
        if self._terms.sort(left) == "bool":
            simple = right.kind == Kind.LITERAL and bare(left).kind in _SIMPLE_TESTS
            return None if simple else self._equivalence(node, depth)
        # The left side is repeated in every case, where a variable of its name would capture it.
        bound = {
            part.name
            for part in right.walk()
            if part.kind in (Kind.BOUND_VARIABLE, Kind.NAME_PATTERN)
        }
        if right.kind in _BRANCHING and not bound & set(left.tokens):
            return self.value(f"{self._terms.text(left)} is equal to", right, depth)
        return None

    def _negation(self, node: Node, depth: int) -> Outline:
        connective = node.operator in ("&&", "||", "==>", "<==", "<==>", "Not")
        if connective or node.kind in (*_BRANCHING, *_QUANTIFIERS, Kind.CHAIN):
            return headed("this is false", self._one(node, depth))
        return _fact(self._terms, node, holds=False)

    def _quantifier(self, node: Node, depth: int) -> Outline:
        nouns = [variable(self._terms.program, bound) for bound in node.all(Role.BOUND)]
        limits, body = self._limits(node, depth), bare(node[Role.TERM])
        if node.kind == Kind.EXISTS:
            heading = f"there is {listed([with_article(noun) for noun in nouns])} for which"
            return headed(heading, all_of([*limits, *self.conjuncts([body], depth)]))
        if body.kind == Kind.BINARY and body.operator == "==>":
            limits, body = [*limits, *self.conjuncts([body[Role.FIRST]], depth)], body[Role.SECOND]
        claim = self._one(body, depth)
        heading = f"for {listed([f'every {noun}' for noun in nouns])}"
        return headed(heading, conditional(all_of(limits), claim) if limits else claim)

    def _limits(self, quantifier: Node, depth: int) -> list[Outline]:
        limits, name = [], ""
        for child in quantifier.children:
            if child.role == Role.BOUND:
                name = named(child.name)
            elif child.role == Role.DOMAIN:
                relation = "a key of" if "map" in self._terms.sort(child) else "in"
                limits.append(plain(f"{name} is {relation} {self._terms.text(child)}"))
            elif child.role == Role.RANGE:
                limits += self.conjuncts([child], depth)
        return limits

    def _cases(self, node: Node, leaf: _Leaf, depth: int) -> Outline | None:
        match node.kind:
            case Kind.CONDITIONAL if node.get(Role.TEST):
                return stacked(self._branches(node, leaf, depth))
            case Kind.MATCH if cases := node.all(Role.CASES):
                heading = f"by the first case that fits {self._terms.text(node[Role.SOURCE])}"
                arms = (
                    _arm(case[Role.CASE_PATTERN], leaf(case[Role.BODY], depth)) for case in cases
                )
                return Outline(bulleted(heading, arms).lines)
            case Kind.LET if _is_binding(node):
                return self._bindings(node, leaf, depth)
        return None

    def _branches(self, node: Node, leaf: _Leaf, depth: int) -> Iterator[Outline]:
        lead = "if"
        while node.kind == Kind.CONDITIONAL and (test := node.get(Role.TEST)):
            condition, result = self._one(test, depth), leaf(node[Role.THEN], depth)
            short = side_by_side(f"{lead} {{}}, then {{}}", condition, result)
            yield short or stacked([led(lead, condition), led("then", result)])
            lead, node = "otherwise, if", bare(node[Role.ELSE])
        yield led("otherwise", leaf(node, depth))

    def _bindings(self, node: Node, leaf: _Leaf, depth: int) -> Outline:
        lines = []
        while _is_binding(node):
            pattern = node[Role.LET_PATTERNS]
            name = (
                named(bound.name) if (bound := pattern.get(Role.VARIABLE)) else quotation(pattern)
            )
            lines.append(f"with {name} standing for {self._terms.text(node[Role.LET_VALUES])}")
            node = bare(node[Role.BODY])
        last = headed(lines.pop(), leaf(node, depth))
        return stacked([*(plain(f"{line},") for line in lines), last])


def _fact(terms: Phrases, node: Node, holds: bool = True) -> Outline:
    """A statement with no connective or quantifier: a comparison, a test or a call."""
    if node.kind == Kind.BINARY:
        worded = _comparison(terms, node[Role.FIRST], node.operator, node[Role.SECOND], holds)
    else:
        worded = _test(terms, node, holds)
    return plain(worded or f"{quotation(node)} {'holds' if holds else 'does not hold'}")


def _comparison(
    terms: Phrases, left: Node, sign: str, right: Node, holds: bool = True
) -> str | None:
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


def _chain(terms: Phrases, node: Node) -> list[Outline]:
    """The facts that `a <= b < c` joins."""
    operands, signs = node.all(Role.OPERANDS), node.operator.split()
    # `a !! b !! c` also says that `a` and `c` are disjoint.
    if "!!" in signs or node.get(Role.PREFIX_LIMITS) or len(operands) != len(signs) + 1:
        return [_fact(terms, node)]
    if len(signs) == 2 and set(signs) <= set(_ORDER):
        low, middle, high = operands
        if _RELATIONS.get(terms.sort(middle)) is _ORDER:
            first = f"{terms.text(middle)} is {_ORDER[_MIRRORED[signs[0]]]} {terms.text(low)}"
            return [Outline((f"{first} and {_ORDER[signs[1]]} {terms.text(high)}",), Shape.LINE)]
    links = [_comparison(terms, operands[at], s, operands[at + 1]) for at, s in enumerate(signs)]
    return [plain(link) for link in links if link] if all(links) else [_fact(terms, node)]


def state_of(terms: Phrases, frame: Node, former: bool = False) -> str | None:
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


def _is_fixed(terms: Phrases, name: Node) -> bool:
    member = terms.find(name.target)
    return not member or member.kind == Kind.CONSTANT


def _equality(terms: Phrases, right: Node) -> str:
    if right.kind == Kind.LITERAL:
        return ""
    return "the same object as " if terms.is_reference(right) else "equal to "


def _test(terms: Phrases, node: Node, holds: bool) -> str | None:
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


_BRANCHING = (Kind.CONDITIONAL, Kind.MATCH, Kind.LET)
_QUANTIFIERS = (Kind.FORALL, Kind.EXISTS)
_SIMPLE_TESTS = (Kind.NAME, Kind.DOT_NAME, Kind.SEQ_SELECT, Kind.CALL)


def _operands(nodes: Iterable[Node], operator: str) -> Iterator[Node]:
    """With no recursion, since a chain is as deep as it is long."""
    waiting = list(nodes)[::-1]
    while waiting:
        node = bare(waiting.pop())
        if node.kind == Kind.BINARY and node.operator == operator:
            waiting += reversed(_written(node.children, operator))
        else:
            yield node


def _written(operands: Sequence[Node], operator: str) -> list[Node]:
    """Dafny gives a lone `&& p` a left operand that nobody wrote."""
    return [
        operand
        for operand in operands
        if operand.first < operand.last or operand.tokens != (operator,)
    ]


def _is_binding(node: Node) -> bool:
    return node.kind == Kind.LET and node.operator == ":=" and len(node.all(Role.LET_PATTERNS)) == 1


def _arm(pattern: Node, body: Outline) -> Outline:
    label = "anything else" if pattern.tokens == ("_",) else quotation(pattern)
    return side_by_side("{}: {}", plain(label), body) or headed(label, body)
