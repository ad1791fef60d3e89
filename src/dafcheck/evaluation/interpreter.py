"""Running a specification on concrete values, to choose what is worth asking Dafny.

Nothing rests on its being right: a wrong answer costs an attempt that fails, or a missed finding.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation import operators
from dafcheck.evaluation.concrete import (
    Array,
    Concrete,
    Map,
    Multiset,
    Record,
    Undefined,
    members,
)
from dafcheck.evaluation.domains import domain, guards
from dafcheck.evaluation.operators import require

STEPS = 20_000
"""For one expression. Steps are counted, not seconds, so that findings can be repeated."""
ALL_STEPS = 400_000
"""For one declaration: under a second. After that, everything is undefined."""
DEEPEST_CALL = 40

type Bindings = Mapping[str | None, Concrete]
"""By `Node.target`."""

type _Signature = tuple[tuple[Node, ...], tuple[Node, ...], Node]
"""A function's parameters, premises and body."""

_THIS, _OLD = "this", "old"
_PARTIAL = (Undefined, LookupError, ArithmeticError, TypeError, ValueError, AttributeError)
"""Python's own errors stand for Dafny's: an index out of range, a missing key or field."""


class Evaluator:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._limit = 0
        self._depth = 0
        self._guards: dict[Node, list[Node]] = {}
        self._meanings: dict[Node, tuple[Declaration | None, tuple[str, ...] | None]] = {}
        self._arguments: dict[Node, Sequence[Node]] = {}
        self._results: dict[tuple[object, ...], Concrete] = {}
        self._signatures: dict[Declaration, _Signature] = {}
        self.steps = 0
        self.visited: set[Node] = set()
        """Every expression that has been reached since `forget`."""

    def forget(self) -> None:
        """A call whose result is remembered would reach nothing in its function."""
        self.visited.clear()
        self._results.clear()

    def value(self, node: Node, bindings: Bindings) -> Concrete | None:
        """None where it is undefined."""
        return self._guarded(lambda: self._value(node, bindings))

    def hold(self, nodes: Iterable[Node], bindings: Bindings) -> bool:
        return all(self.value(each, bindings) is True for each in nodes)

    def result(self, function: Declaration, arguments: Sequence[Concrete]) -> Concrete | None:
        return self._guarded(lambda: self._call(function, arguments, {}))

    def admits(self, type: Type | None, value: Concrete) -> bool:
        """Whether a value meets the constraints of a subset type or a newtype."""
        return self._guarded(lambda: self._admits(type, value)) is True

    def _guarded(self, compute: Callable[[], Concrete]) -> Concrete | None:
        self._limit, self._depth = min(self.steps + STEPS, ALL_STEPS), 0
        try:
            return compute()
        except (*_PARTIAL, SyntaxError, RecursionError):
            return None

    def _admits(self, type: Type | None, value: Concrete) -> bool:
        if type is None or not (type.base or type.head == "newtype"):
            return True
        if not type.declaration:
            return type.text != "nat" or bool(value >= 0)
        node = self._program[type.declaration].node
        if not self._admits(type.base or node.type, value):
            return False
        return all(
            self._value(c, {node[Role.VARIABLE].target: value}) for c in node.all(Role.CONSTRAINT)
        )

    def _value(self, node: Node, bindings: Bindings) -> Concrete:
        self.steps += 1
        if self.steps > self._limit:
            raise Undefined
        self.visited.add(node)
        return _RULES[node.kind](self, node, bindings)

    def _values(self, nodes: Iterable[Node], bindings: Bindings) -> list[Concrete]:
        return [self._value(each, bindings) for each in nodes]

    def _inner(self, node: Node, bindings: Bindings) -> Concrete:
        return self._value(node[Role.INNER], bindings)

    def _parenthesised(self, node: Node, bindings: Bindings) -> Concrete:
        values = self._values(node.children, bindings)
        return values[0] if len(values) == 1 else Record.tuple_of(values)

    def _name(self, node: Node, bindings: Bindings) -> Concrete:
        if node.target and node.target[0] == "$":
            return bindings[node.target]
        declared, names = self._meanings.get(node) or self._meaning(node)
        if declared and declared.kind == Kind.CONSTANT:
            return self._value(
                declared.node[Role.DEFINITION], self._receiver(declared, node, bindings)
            )
        if declared and declared.kind in FUNCTIONS:
            receiver = self._receiver(declared, node, bindings)
            return lambda *arguments: self._call(declared, arguments, receiver)
        if names is not None:
            if names:
                return lambda *fields: Record(node.name, names, fields)
            return Record(node.name, (), ())
        owner = self._value(node[Role.HEAD], bindings) if node.children else bindings[_THIS]
        return operators.attribute(owner, node.name)

    def _meaning(self, node: Node) -> tuple[Declaration | None, tuple[str, ...] | None]:
        """What a name refers to and, if that is a constructor, the names of its fields."""
        declared = self._program[node.target] if node.target else None
        constructor = declared and _constructor(declared, node.name)
        names = tuple(each.name for each in constructor.all(Role.FIELDS)) if constructor else None
        return self._meanings.setdefault(node, (declared, names))

    def _receiver(self, member: Declaration, node: Node, bindings: Bindings) -> Bindings:
        """Objects have no values here, so a member of a class must do without its receiver."""
        kept: dict[str | None, Concrete] = {k: bindings[k] for k in (_THIS, _OLD) if k in bindings}
        if member.owner and not member.static and node.children:
            kept[_THIS] = self._value(node[Role.HEAD], bindings)
        return kept

    def _apply(self, node: Node, bindings: Bindings) -> Concrete:
        if node not in self._arguments:
            self._arguments[node] = self._in_order(node)
        callee = self._value(node.children[0], bindings)
        return callee(*self._values(self._arguments[node], bindings))

    def _in_order(self, call: Node) -> Sequence[Node]:
        """The arguments, of which some may be given by name."""
        given, tokens = call.all(Role.ARGUMENTS), call.source.tokens
        named = {tokens[each.first - 2]: each for each in given if tokens[each.first - 1] == ":="}
        if not named or not call.target:
            return given
        declared = self._program[call.target]
        formals = (_constructor(declared, call[Role.HEAD].name) or declared.node).all(
            Role.FIELDS, Role.INPUTS
        )
        return [named.get(each.name) or given[at] for at, each in enumerate(formals)]

    def _call(
        self, function: Declaration, arguments: Sequence[Concrete], receiver: Bindings
    ) -> Concrete:
        """Without its memory, a function such as Fibonacci's would use up all the steps."""
        key = (function, *map(_identity, arguments), *receiver.items())
        if key not in self._results:
            self._results[key] = self._run(function, arguments, receiver)
        return self._results[key]

    def _run(
        self, function: Declaration, arguments: Sequence[Concrete], receiver: Bindings
    ) -> Concrete:
        if function not in self._signatures:
            parts = (function.inputs, function.requires, function.node[Role.BODY])
            self._signatures[function] = parts
        formals, premises, body = self._signatures[function]
        require(self._depth < DEEPEST_CALL)
        bindings = dict(receiver)
        for formal, value in zip(formals, arguments, strict=True):
            require(self._admits(formal.type, value))
            bindings[formal.target] = value
        self._depth += 1
        try:
            for premise in premises:
                require(self._value(premise, bindings))
            return self._value(body, bindings)
        finally:
            self._depth -= 1

    def _binary(self, node: Node, bindings: Bindings) -> Concrete:
        symbol = node.operator
        first, second = node.children[::-1] if symbol == "<==" else node.children
        left = self._value(first, bindings)
        if symbol == "&&":
            return left and self._value(second, bindings)
        if symbol in ("||", "==>", "<=="):
            return left == (symbol == "||") or self._value(second, bindings)
        result = operators.binary(symbol, left, self._value(second, bindings))
        return result if type(result) is bool else operators.fitted(result, node.type)

    def _chain(self, node: Node, bindings: Bindings) -> Concrete:
        left = self._value(node.children[0], bindings)
        for symbol, operand in zip(node.operator.split(), node.children[1:], strict=True):
            right = self._value(operand, bindings)
            if not operators.binary(symbol, left, right):
                return False
            left = right
        return True

    def _unary(self, node: Node, bindings: Bindings) -> Concrete:
        value = self._inner(node, bindings)
        if node.operator == "Cardinality":
            return len(members(value))
        if node.kind == Kind.NEGATION:
            return operators.fitted(-value, node.type)
        require(node.operator == "Not")
        return not value if type(value) is bool else operators.fitted(~value, node.type)

    def _conversion(self, node: Node, bindings: Bindings) -> Concrete:
        value = operators.converted(
            self._inner(node, bindings), node.type.head if node.type else ""
        )
        require(self._admits(node.type, value))
        return value

    def _select(self, node: Node, bindings: Bindings) -> Concrete:
        whole = self._value(node[Role.COLLECTION], bindings)
        if isinstance(whole, Array):
            whole = whole.old_cells if _OLD in bindings else whole.cells
        if node.operator == "[]":
            return operators.element(whole, self._value(node[Role.FIRST], bindings))
        ends: dict[str, int] = {Role.FIRST: 0, Role.SECOND: len(whole)}
        ends |= {each.role: self._value(each, bindings) for each in node.children[1:]}
        require(0 <= ends[Role.FIRST] <= ends[Role.SECOND] <= len(whole))
        return whole[ends[Role.FIRST] : ends[Role.SECOND]]

    def _update(self, node: Node, bindings: Bindings) -> Concrete:
        names = (node.source.tokens[each.first - 2] for each in node.all(Role.UPDATES))
        changes = zip(names, self._values(node.all(Role.UPDATES), bindings), strict=True)
        return self._value(node[Role.ROOT], bindings).updated(dict(changes))

    def _conditional(self, node: Node, bindings: Bindings) -> Concrete:
        test, then, otherwise = node.children
        return self._value(then if self._value(test, bindings) else otherwise, bindings)

    def _let(self, node: Node, bindings: Bindings) -> Concrete:
        require(node.operator == ":=")
        inner = dict(bindings)
        for pattern, value in zip(
            node.all(Role.LET_PATTERNS), node.all(Role.LET_VALUES), strict=True
        ):
            require(self._binds(pattern, self._value(value, bindings), inner))
        return self._value(node[Role.BODY], inner)

    def _match(self, node: Node, bindings: Bindings) -> Concrete:
        value = self._value(node[Role.SOURCE], bindings)
        for case in node.all(Role.CASES):
            inner = dict(bindings)
            if self._binds(case[Role.CASE_PATTERN], value, inner):
                return self._value(case[Role.BODY], inner)
        raise Undefined

    def _binds(self, pattern: Node, value: Concrete, into: dict[str | None, Concrete]) -> bool:
        """Whether the value fits the pattern, whose variables are then added."""
        if pattern.kind == Kind.LITERAL_PATTERN:
            return bool(self._value(pattern.children[0], {}) == value)
        if pattern.kind == Kind.DISJUNCTIVE_PATTERN:
            return any(self._binds(each, value, into) for each in pattern.children)
        target = (pattern.get(Role.VARIABLE) or pattern).target
        if target and target.startswith("$"):
            into[target] = value
            return True
        if pattern.kind == Kind.NAME_PATTERN and value.constructor not in ("", pattern.name):
            return False
        parts = zip(pattern.all(Role.COMPONENTS), value.fields, strict=True)
        return all(self._binds(part, field, into) for part, field in parts)

    def _instances(self, binder: Node, bindings: Bindings, at: int = 0) -> Iterator[Bindings]:
        """The bindings within the range of a quantifier or a comprehension."""
        bound = binder.all(Role.BOUND)
        if at == len(bound):
            ranges = (each for part in (*bound, binder) for each in part.all(Role.RANGE))
            if all(self._value(each, bindings) for each in ranges):
                yield bindings
            return
        for value in self._domain(bound[at], binder, bindings):
            if self._admits(bound[at].type, value):
                yield from self._instances(binder, {**bindings, bound[at].target: value}, at + 1)

    def _domain(self, variable: Node, binder: Node, bindings: Bindings) -> Iterable[Concrete]:
        def known(node: Node) -> Concrete | None:
            try:
                return self._value(node, bindings)
            except _PARTIAL:
                return None

        if source := variable.get(Role.DOMAIN):
            return dict.fromkeys(members(self._value(source, bindings)))
        if binder not in self._guards:
            self._guards[binder] = guards(binder)
        return domain(variable, binder, self._guards[binder], known, bindings.values())

    def _quantifier(self, node: Node, bindings: Bindings) -> Concrete:
        truths = (self._value(node[Role.TERM], each) for each in self._instances(node, bindings))
        return all(truths) if node.kind == Kind.FORALL else any(truths)

    def _comprehension(self, node: Node, bindings: Bindings) -> Concrete:
        def part(role: Role, inner: Bindings) -> Concrete:
            written = node.get(role)
            return self._value(written, inner) if written else inner[node[Role.BOUND].target]

        instances = self._instances(node, bindings)
        if node.kind == Kind.SET_COMPREHENSION:
            return frozenset(part(Role.TERM, each) for each in instances)
        return Map.of((part(Role.KEY, each), part(Role.TERM, each)) for each in instances)

    def _lambda(self, node: Node, bindings: Bindings) -> Concrete:
        targets = [each.target for each in node.all(Role.BOUND)]
        return lambda *given: self._value(
            node[Role.TERM], {**bindings, **dict(zip(targets, given, strict=True))}
        )


def _identity(value: Concrete) -> object:
    """One array holds other cells from one case to the next."""
    return (value.name, value.cells, value.old_cells) if type(value) is Array else value


def _constructor(datatype: Declaration, name: str) -> Node | None:
    return next((each for each in datatype.node.all(Role.CONSTRUCTORS) if each.name == name), None)


type _Rule = Callable[[Evaluator, Node, Bindings], Concrete]


def _strict(build: Callable[[list[Any]], Concrete]) -> _Rule:
    """For an expression that evaluates all its parts, and then combines them."""
    return lambda evaluator, node, bindings: build(evaluator._values(node.children, bindings))


def _literal(_: Evaluator, node: Node, __: Bindings) -> Concrete:
    return operators.literal(node.source.tokens[node.first])


_RULES: dict[str, _Rule] = {
    Kind.LITERAL: _literal,
    Kind.CHAR_LITERAL: _literal,
    Kind.STRING_LITERAL: _literal,
    Kind.THIS: lambda _, __, bindings: bindings[_THIS],
    Kind.FRESH: lambda *_: True,
    Kind.OLD: lambda self, node, bindings: self._value(
        node[Role.EXPRESSION], {**bindings, _OLD: True}
    ),
    Kind.NAME: Evaluator._name,
    Kind.DOT_NAME: Evaluator._name,
    Kind.CALL: Evaluator._apply,
    Kind.PARENTHESES: Evaluator._parenthesised,
    Kind.DATATYPE_VALUE: _strict(Record.tuple_of),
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
    Kind.SEQ_CONSTRUCTION: _strict(lambda parts: operators.tabulated(*parts)),
}
