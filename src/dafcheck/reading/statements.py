"""Connectives, quantifiers and cases, as an outline."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.reading.facts import chain, fact
from dafcheck.reading.nouns import named, quotation, series, variable, with_article
from dafcheck.reading.outline import (
    Outline,
    all_of,
    any_of,
    conditional,
    headed,
    led,
    listed,
    one_line,
    plain,
    stacked,
)
from dafcheck.reading.terms import Terms, bare

DEEPEST_STATEMENT = 10
"""Levels of nesting. What lies deeper is quoted, which also bounds the recursion."""

type _Leaf = Callable[[Node, int], Outline]


class Statements:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms

    def every(self, nodes: Iterable[Node], depth: int = 0) -> Outline:
        return all_of(self.conjuncts(nodes, depth))

    def conjuncts(self, nodes: Iterable[Node], depth: int = 0) -> list[Outline]:
        parts: list[Outline] = []
        for node in _operands(nodes, "&&"):
            is_chain = node.kind == Kind.CHAIN
            parts += chain(self._terms, node) if is_chain else [self._read(node, depth)]
        return parts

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
            return fact(self._terms, node)
        return self._compound(node, depth + 1) or fact(self._terms, node)

    def _compound(self, node: Node, depth: int) -> Outline | None:
        match node.kind, node.operator:
            case Kind.BINARY, "||":
                return any_of([self._one(each, depth) for each in _operands([node], "||")])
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
        short = one_line("{} exactly when {}", *sides)
        return short or listed("both of these or neither", sides)

    def _equation(self, node: Node, depth: int) -> Outline | None:
        left, right = node[Role.FIRST], bare(node[Role.SECOND])
        if self._terms.sort(left) == "bool":
            simple = right.kind == Kind.LITERAL and bare(left).kind in _SIMPLE_TESTS
            return None if simple else self._equivalence(node, depth)
        # The left side is repeated in every case, where a variable of its name would capture it.
        bound = {
            each.name
            for each in right.walk()
            if each.kind in (Kind.BOUND_VARIABLE, Kind.NAME_PATTERN)
        }
        if right.kind in _BRANCHING and not bound & set(left.tokens):
            return self.value(f"{self._terms.text(left)} is equal to", right, depth)
        return None

    def _negation(self, node: Node, depth: int) -> Outline:
        connective = node.operator in ("&&", "||", "==>", "<==", "<==>", "Not")
        if connective or node.kind in (*_BRANCHING, *_QUANTIFIERS, Kind.CHAIN):
            return headed("this is false", self._one(node, depth))
        return fact(self._terms, node, holds=False)

    def _quantifier(self, node: Node, depth: int) -> Outline:
        nouns = [variable(self._terms.program, each) for each in node.all(Role.BOUND)]
        limits, body = self._limits(node, depth), bare(node[Role.TERM])
        if node.kind == Kind.EXISTS:
            heading = f"there is {series([with_article(noun) for noun in nouns])} for which"
            return headed(heading, all_of([*limits, *self.conjuncts([body], depth)]))
        if body.kind == Kind.BINARY and body.operator == "==>":
            limits, body = [*limits, *self.conjuncts([body[Role.FIRST]], depth)], body[Role.SECOND]
        claim = self._one(body, depth)
        heading = f"for {series([f'every {noun}' for noun in nouns])}"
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
                return Outline(listed(heading, arms).lines)
            case Kind.LET if _is_binding(node):
                return self._bindings(node, leaf, depth)
        return None

    def _branches(self, node: Node, leaf: _Leaf, depth: int) -> Iterator[Outline]:
        lead = "if"
        while node.kind == Kind.CONDITIONAL and (test := node.get(Role.TEST)):
            condition, result = self._one(test, depth), leaf(node[Role.THEN], depth)
            short = one_line(f"{lead} {{}}, then {{}}", condition, result)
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
    return [each for each in operands if each.first < each.last or each.tokens != (operator,)]


def _is_binding(node: Node) -> bool:
    return node.kind == Kind.LET and node.operator == ":=" and len(node.all(Role.LET_PATTERNS)) == 1


def _arm(pattern: Node, body: Outline) -> Outline:
    label = "anything else" if pattern.tokens == ("_",) else quotation(pattern)
    return one_line("{}: {}", plain(label), body) or headed(label, body)
