"""An interpreter for Dafny's expressions, which says how far each of its values can be trusted.

It is tested against Dafny on random expressions. It is no verifier: it notices a fault only on the
path that it takes, and checks a type's constraint only at a conversion and a function's parameter.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import combinations, pairwise

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation import operators
from dafcheck.evaluation.binders import Binders
from dafcheck.evaluation.calls import Calls, value_of
from dafcheck.evaluation.concrete import (
    Array,
    Concrete,
    Map,
    Multiset,
    Record,
    Unsupported,
    members,
    require,
)
from dafcheck.evaluation.machine import (
    OLD,
    PARTS_PER_STEP,
    STEPS,
    THIS,
    Bindings,
    Certainty,
    Evaluation,
    Rule,
    type_arguments,
)

__all__ = [
    "PARTS_PER_STEP",
    "STEPS",
    "Bindings",
    "Certainty",
    "Evaluation",
    "Evaluator",
    "type_arguments",
]


class Evaluator(Calls, Binders):
    """Evaluates expressions of one resolved program, within one budget of steps."""

    def evaluate(self, node: Node, bindings: Bindings) -> Evaluation:
        """The value of an expression and its certainty. Use this wherever a verdict rests on it."""
        return self._attempt(lambda: self._value(node, bindings))

    def membership(self, type: Type | None, value: Concrete) -> Evaluation:
        """Whether a value, and all that is inside it, meets the constraints of a type."""
        return self._attempt(lambda: self._belongs(type, value))

    def value(self, node: Node, bindings: Bindings) -> Concrete | None:
        """The value, exact or guessed, or None. This suits a search whose finds Dafny checks."""
        return self.evaluate(node, bindings).value

    def hold(self, nodes: Iterable[Node], bindings: Bindings) -> bool:
        """Whether the `value` of every one is true."""
        return all(self.value(node, bindings) is True for node in nodes)

    def result(self, function: Declaration, arguments: Sequence[Concrete]) -> Concrete | None:
        """The `value` of a call."""
        return self._attempt(lambda: self._call(function, arguments, {})).value

    def admits(self, type: Type | None, value: Concrete) -> bool:
        """Whether a value seems to meet a type's own constraint. Its parts are not looked at."""
        return self._attempt(lambda: self._meets(type, value)).value is True

    def forget(self) -> None:
        """Empty `visited`, and drop the remembered calls, which would hide their functions."""
        self.visited.clear()
        self._results.clear()

    def _conversion(self, node: Node, bindings: Bindings) -> Concrete:
        value, target = self._inner(node, bindings), self._underlying(node.type)
        value = operators.converted(value, target) if target else value
        require(self._meets(node.type, value), "the value is outside the type")
        return value

    def _inner(self, node: Node, bindings: Bindings) -> Concrete:
        return self._value(node[Role.INNER], bindings)

    def _parenthesised(self, node: Node, bindings: Bindings) -> Concrete:
        values = self._values(node.children, bindings)
        return values[0] if len(values) == 1 else self._weighed(Record.tuple_of(values))

    def _tuple(self, node: Node, bindings: Bindings) -> Concrete:
        if any(node.source.tokens[part.first - 1] == ":=" for part in node.children):
            raise Unsupported("a tuple's components are given by name")
        return self._weighed(Record.tuple_of(self._values(node.children, bindings)))

    def _binary(self, node: Node, bindings: Bindings) -> Concrete:
        symbol, first, second = node.operator, node.children[0], node.children[-1]
        # Dafny gives a lone `&& p` or `|| p` a left operand that nobody wrote.
        if first is second or node.source.tokens[first.last] == symbol in ("&&", "||"):
            return self._value(second, bindings)
        if symbol == "<==":
            first, second = second, first
        left = self._value(first, bindings)
        if symbol == "&&":
            return left and self._value(second, bindings)
        if symbol in ("||", "==>", "<=="):
            return left == (symbol == "||") or self._value(second, bindings)
        left, right = self._compared(left), self._compared(self._value(second, bindings))
        return self._weighed(operators.binary(symbol, left, right, self._underlying(node.type)))

    def _chain(self, node: Node, bindings: Bindings) -> Concrete:
        symbols = node.operator.split()
        if len(node.children) != len(symbols) + 1:
            raise Unsupported("prefixes of codatatype values are compared")
        operands = (self._value(operand, bindings) for operand in node.children)
        # `a !! b !! c` also says that `a` and `c` are disjoint.
        links = combinations(operands, 2) if "!!" in symbols else pairwise(operands)
        return all(
            operators.binary(symbols[at % len(symbols)], *map(self._compared, link))
            for at, link in enumerate(links)
        )

    def _unary(self, node: Node, bindings: Bindings) -> Concrete:
        value = self._inner(node, bindings)
        if node.operator == "Cardinality":
            return len(value if type(value) is tuple else members(self._weighed(value)))
        if node.kind == Kind.NEGATION:
            return operators.fitted(-value, self._underlying(node.type))
        if node.operator != "Not":
            raise Unsupported("the heap is not evaluated")
        if isinstance(value, bool):
            return not value
        return operators.fitted(~value, self._underlying(node.type))

    def _fresh(self, node: Node, bindings: Bindings) -> Concrete:
        """Only an array that says whether it is new gives an exact value."""
        inner = node[Role.INNER]
        array = bindings.get(inner.target) if inner.kind == Kind.NAME else None
        if isinstance(array, Array) and array.is_new is not None:
            return array.is_new
        self._guesses += 1
        return True

    def _unchanged(self, node: Node, bindings: Bindings) -> Concrete:
        arrays = self._values((frame[Role.FRAMED] for frame in node.children), bindings)
        if not all(isinstance(array, Array) for array in arrays):
            raise Unsupported("the heap is not evaluated")
        return all(array.cells == array.old_cells for array in arrays)

    def _cell(self, node: Node, bindings: Bindings) -> Concrete:
        array, *indices = self._values(node.children, bindings)
        require(array is not None, "the array is null")
        return reduce(
            operators.element, indices, array.old_cells if OLD in bindings else array.cells
        )

    def _select(self, node: Node, bindings: Bindings) -> Concrete:
        whole = self._value(node[Role.COLLECTION], bindings)
        require(whole is not None, "the array is null")
        if isinstance(whole, Array):
            whole = whole.old_cells if OLD in bindings else whole.cells
        if node.operator == "[]":
            return operators.element(whole, self._compared(self._value(node[Role.FIRST], bindings)))
        ends = {end.role: self._value(end, bindings) for end in node.children[1:]}
        start, stop = ends.get(Role.FIRST, 0), ends.get(Role.SECOND, len(whole))
        require(0 <= start <= stop <= len(whole), "the slice is out of range")
        return self._weighed(whole[start:stop])

    def _update(self, node: Node, bindings: Bindings) -> Concrete:
        updates = node.all(Role.UPDATES)
        changes = {node.source.tokens[new.first - 2]: self._value(new, bindings) for new in updates}
        return self._weighed(self._value(node[Role.ROOT], bindings).updated(changes))


def _strict(build: Callable[[list[Concrete]], Concrete]) -> Rule:
    """The rule for an expression that evaluates all its parts, and may hash them to build one."""
    return lambda self, node, bindings: self._weighed(
        build([self._compared(self._value(part, bindings)) for part in node.children])
    )


def _literal(self: Evaluator, node: Node, _: Bindings) -> Concrete:
    return self._weighed(operators.literal(node.source.tokens[node.first]))


Evaluator._rules = {
    Kind.LITERAL: _literal,
    Kind.CHAR_LITERAL: _literal,
    Kind.STRING_LITERAL: _literal,
    Kind.THIS: lambda _, __, bindings: value_of(bindings, THIS),
    Kind.FRESH: Evaluator._fresh,
    Kind.UNCHANGED: Evaluator._unchanged,
    Kind.MULTI_SELECT: Evaluator._cell,
    Kind.OLD: lambda self, node, bindings: self._value(
        node[Role.EXPRESSION], {**bindings, OLD: True}
    ),
    Kind.NAME: Evaluator._name,
    Kind.DOT_NAME: Evaluator._name,
    Kind.CALL: Evaluator._apply,
    Kind.PARENTHESES: Evaluator._parenthesised,
    Kind.DATATYPE_VALUE: Evaluator._tuple,
    Kind.HINTED: Evaluator._inner,
    Kind.BINARY: Evaluator._binary,
    Kind.CHAIN: Evaluator._chain,
    Kind.UNARY: Evaluator._unary,
    Kind.NEGATION: Evaluator._unary,
    Kind.CONVERSION: Evaluator._conversion,
    Kind.SEQ_SELECT: Evaluator._select,
    Kind.SEQ_UPDATE: _strict(lambda parts: operators.updated(*parts)),
    Kind.DATATYPE_UPDATE: Evaluator._update,
    Kind.CONDITIONAL: Evaluator._conditional,
    Kind.LET: Evaluator._let,
    Kind.MATCH: Evaluator._match,
    Kind.FORALL: Evaluator._quantifier,
    Kind.EXISTS: Evaluator._quantifier,
    Kind.SET_COMPREHENSION: Evaluator._comprehension,
    Kind.MAP_COMPREHENSION: Evaluator._comprehension,
    Kind.LAMBDA: Evaluator._lambda,
    Kind.SEQ_DISPLAY: _strict(tuple),
    Kind.SET_DISPLAY: _strict(frozenset),
    Kind.MULTISET_DISPLAY: _strict(Multiset.of),
    Kind.MULTISET_OF: _strict(lambda parts: Multiset.of(members(parts[0]))),
    Kind.MAP_DISPLAY: _strict(lambda parts: Map.of(zip(parts[::2], parts[1::2], strict=True))),
    Kind.SEQ_CONSTRUCTION: lambda self, node, bindings: self._weighed(
        operators.tabulated(*self._values(node.children, bindings))
    ),
}
