"""An interpreter for Dafny's expressions, which says how far each of its values can be trusted.

It is tested against Dafny on random expressions. It is no verifier: it notices a fault only on the
path that it takes, and checks a type's constraint only at a conversion and a function's parameter.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.scope import instantiated
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation import operators
from dafcheck.evaluation.concrete import (
    COMPOUND,
    MOST_PARTS,
    Array,
    Concrete,
    IllFormed,
    Map,
    Multiset,
    NoValue,
    Record,
    Unsupported,
    contents,
    members,
    require,
    size,
)
from dafcheck.evaluation.domains import domain, guards

STEPS = 20_000
"""The limit for one expression. Steps are counted, not seconds, so that results can be repeated."""
ALL_STEPS = 400_000
"""The limit for one `Evaluator`, which is about a second's work."""
PARTS_PER_STEP = 32
"""Hashing, comparing or copying this many parts of a value counts as one step."""
DEEPEST_CALL = 40

type Bindings = Mapping[str | None, Concrete]
"""The value of each variable, by its `Node.target`."""

_THIS, _OLD = "this", "old"
_SCALARS = {"int": int, "bitvector": int, "ORDINAL": int, "real": Fraction, "char": str}
_COLLECTIONS = {"seq": tuple, "set": frozenset, "iset": frozenset, "multiset": Multiset}
_CLASSES = _SCALARS | _COLLECTIONS | {"bool": bool, "map": Map, "imap": Map}
_CLASSES |= {"tuple": Record, "datatype": Record}
"""The class of a type's values, by the type's head."""


class Certainty(Enum):
    EXACT = auto()
    """Wherever Dafny accepts the expression as well formed, it has this value."""
    GUESSED = auto()
    """The value may be wrong. Most often, it rests on a sample of a bound variable's values."""
    ILL_FORMED = auto()
    """It has no value, and Dafny would reject it: it divides by zero, for example."""
    UNSUPPORTED = auto()
    """Nothing is known. The interpreter lacks a feature, or has reached one of its limits."""


@dataclass(frozen=True, slots=True)
class Evaluation:
    certainty: Certainty
    value: Concrete | None = None
    reason: str = ""
    """Why there is no value, as a clause for a message."""


class _Signature(NamedTuple):
    formals: Sequence[Node]
    premises: Sequence[Node]
    body: Node | None
    is_generic: bool


class Evaluator:
    """Evaluates expressions of one resolved program, within one budget of steps."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._limit = self._depth = self._guesses = 0
        self._results: dict[tuple[object, ...], tuple[Concrete, bool]] = {}
        """The result of each call so far, and whether it was guessed."""
        self._guards = cache(guards)
        self._signature = cache(self._signature_of)
        self._constructor = cache(self._constructor_of)
        self._arguments = cache(self._arguments_of)
        self.steps = 0
        self.visited: set[Node] = set()
        """Every expression that has been reached since `forget`."""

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

    def _attempt(self, compute: Callable[[], Concrete]) -> Evaluation:
        self._limit, self._depth, self._guesses = min(self.steps + STEPS, ALL_STEPS), 0, 0
        try:
            value = compute()
        except RecursionError:
            return Evaluation(Certainty.UNSUPPORTED, reason="it is nested too deeply")
        except NoValue as stop:
            # A wrong guess may have led to a fault that Dafny would never reach.
            is_fault = isinstance(stop, IllFormed) and not self._guesses
            certainty = Certainty.ILL_FORMED if is_fault else Certainty.UNSUPPORTED
            return Evaluation(certainty, reason=str(stop))
        return Evaluation(Certainty.GUESSED if self._guesses else Certainty.EXACT, value)

    def _value(self, node: Node, bindings: Bindings) -> Concrete:
        self.steps += 1
        if self.steps > self._limit:
            raise Unsupported("it takes too many steps")
        self.visited.add(node)
        if not (rule := _RULES.get(node.kind)):
            raise Unsupported(f"Dafny's {node.kind} is not evaluated")
        return rule(self, node, bindings)

    def _values(self, nodes: Iterable[Node], bindings: Bindings) -> list[Concrete]:
        return [self._value(node, bindings) for node in nodes]

    def _weighed(self, value: Concrete) -> Concrete:
        """The value, after charging for one pass over it. Every new value comes through here."""
        if type(value) in COMPOUND:
            parts = size(value)
            self.steps += min(parts, MOST_PARTS) // PARTS_PER_STEP
            if parts > MOST_PARTS or self.steps > self._limit:
                raise Unsupported("a value is too large")
        return value

    def _compared(self, value: Concrete) -> Concrete:
        """As `_weighed`, for a value that is tested for equality. For functions that is a guess."""
        if type(value) in COMPOUND or callable(value):
            self._guesses += any(map(callable, contents(self._weighed(value))))
        return value

    # Types.

    def _underlying(self, type: Type | None) -> Type | None:
        """The type under its synonyms, subset types and newtypes."""
        type = type and type.expanded
        if type and type.head == "newtype" and type.declaration:
            return self._underlying(self._program[type.declaration].node.type)
        return type

    def _meets(self, type: Type | None, value: Concrete) -> bool:
        """Whether a value of the underlying type meets the constraints that lie over it."""
        if type is None:
            return True
        if not type.declaration:
            if type.head == "bitvector":
                return bool(0 <= value < 2 ** operators.width(type))
            return type.text not in ("nat", "ORDINAL") or value >= 0
        if not (type.base or type.head == "newtype"):
            return True
        node = self._program[type.declaration].node
        return self._meets(type.base or node.type, value) and all(
            self._value(constraint, {node[Role.VARIABLE].target: value})
            for constraint in node.all(Role.CONSTRAINT)
        )

    def _belongs(self, type: Type | None, value: Concrete) -> bool:
        """Whether any value at all, with all its parts, is one of this type."""
        plain = self._underlying(type)
        if plain is None or plain.head not in _CLASSES:
            return self._meets(type, value)
        if value.__class__ is not _CLASSES[plain.head]:
            return False
        typed: Iterable[tuple[Type | None, Concrete]] = ()
        if isinstance(value, Record):
            if (fields := self._field_types(plain, value)) is None:
                return False
            typed = zip(fields, value.fields, strict=True)
        elif isinstance(value, Map):
            typed = (
                pair for item in value.items for pair in zip(plain.arguments, item, strict=False)
            )
        elif plain.arguments:
            typed = ((plain.arguments[0], member) for member in members(value))
        self._weighed(value)
        return all(self._belongs(*pair) for pair in typed) and self._meets(type, value)

    def _field_types(self, type: Type, value: Record) -> Sequence[Type | None] | None:
        """The types of a record's fields, or None if it is a value of another type."""
        if not type.declaration:
            fits = not value.constructor and len(value.fields) == len(type.arguments)
            return type.arguments if fits else None
        datatype = self._program[type.declaration]
        for constructor in datatype.node.all(Role.CONSTRUCTORS):
            if (constructor.name, _field_names(constructor)) == (value.constructor, value.names):
                arguments, fields = type_arguments(datatype, type), constructor.all(Role.FIELDS)
                return [field.type and instantiated(field.type, arguments) for field in fields]
        return None

    def _conversion(self, node: Node, bindings: Bindings) -> Concrete:
        value, target = self._inner(node, bindings), self._underlying(node.type)
        value = operators.converted(value, target) if target else value
        require(self._meets(node.type, value), "the value is outside the type")
        return value

    # Names and calls.

    def _name(self, node: Node, bindings: Bindings) -> Concrete:
        if node.target and node.target[0] == "$":
            return _bound(bindings, node.target)
        if constructor := self._constructor(node):
            return self._constructed(constructor, ())
        declared = self._program[node.target] if node.target else None
        if declared and declared.kind == Kind.CONSTANT:
            if not (definition := declared.node.get(Role.DEFINITION)):
                raise Unsupported("a constant has no definition")
            return self._value(definition, self._receiver(declared, node, bindings))
        if declared and declared.kind in FUNCTIONS:
            receiver = self._receiver(declared, node, bindings)
            return lambda *arguments: self._call(declared, arguments, receiver)
        head = node.get(Role.HEAD)
        owner = self._value(head, bindings) if head else _bound(bindings, _THIS)
        value = operators.attribute(owner, node.name)
        return self._compared(value) if isinstance(owner, Map) else value

    def _constructor_of(self, name: Node) -> Node | None:
        """The constructor that a name stands for. After a value and a dot, it is a field."""
        head = name.get(Role.HEAD)
        if not name.target or name.target[0] == "$" or (head and head.type):
            return None
        constructors = self._program[name.target].node.all(Role.CONSTRUCTORS)
        return next((found for found in constructors if found.name == name.name), None)

    def _constructed(self, constructor: Node, fields: Sequence[Concrete]) -> Concrete:
        names = _field_names(constructor)
        if len(names) != len(fields):
            raise Unsupported("a field is left to its default")
        return self._weighed(Record(constructor.name, names, tuple(fields)))

    def _receiver(self, member: Declaration, node: Node, bindings: Bindings) -> Bindings:
        """Objects have no values here, so a member of a class must do without its receiver."""
        kept: dict[str | None, Concrete] = {k: bindings[k] for k in (_THIS, _OLD) if k in bindings}
        if member.owner and not member.static and node.children:
            kept[_THIS] = self._value(node[Role.HEAD], bindings)
        return kept

    def _apply(self, node: Node, bindings: Bindings) -> Concrete:
        head = node.children[0]
        if constructor := self._constructor(head):
            self.steps += 1
            self.visited.add(head)
            return self._constructed(constructor, self._values(self._arguments(node), bindings))
        callee = self._value(head, bindings)
        return callee(*self._values(self._arguments(node), bindings))

    def _arguments_of(self, call: Node) -> Sequence[Node]:
        """The arguments in the order of the parameters, since some may be given by name."""
        given, tokens = call.all(Role.ARGUMENTS), call.source.tokens
        named = {tokens[node.first - 2]: node for node in given if tokens[node.first - 1] == ":="}
        if not named or not call.target:
            return given
        callee = self._constructor(call[Role.HEAD]) or self._program[call.target].node
        formals = callee.all(Role.FIELDS, Role.INPUTS)
        if len(formals) != len(given):
            raise Unsupported("an argument is left to its default")
        return [named.get(formal.name) or given[at] for at, formal in enumerate(formals)]

    def _signature_of(self, function: Declaration) -> _Signature:
        owner = self._program[function.owner] if function.owner else function
        is_generic = bool(function.generics or owner.generics)
        return _Signature(function.inputs, function.requires, function.body, is_generic)

    def _call(
        self, function: Declaration, arguments: Sequence[Concrete], receiver: Bindings
    ) -> Concrete:
        """Results are remembered, or a function such as Fibonacci's would use up all the steps."""
        given = [self._weighed(value) for value in (*arguments, *receiver.values())]
        key = (function, *receiver, *map(_identity, given))
        if self._signature(function).is_generic:
            # Python takes `1`, `True` and the real `1.0` for one key.
            key += tuple(type(part) for value in given for part in contents(value))
        if key not in self._results:
            before = self._guesses
            self._results[key] = self._run(function, arguments, receiver), self._guesses > before
        value, is_guessed = self._results[key]
        self._guesses += is_guessed
        return value

    def _run(
        self, function: Declaration, arguments: Sequence[Concrete], receiver: Bindings
    ) -> Concrete:
        formals, premises, body, _ = self._signature(function)
        if not body or len(formals) != len(arguments):
            raise Unsupported("a function has no body, or an argument is left to its default")
        if self._depth >= DEEPEST_CALL:
            raise Unsupported("calls are nested too deeply")
        bindings = dict(receiver)
        for formal, value in zip(formals, arguments, strict=True):
            require(self._meets(formal.type, value), "an argument is outside its type")
            bindings[formal.target] = value
        self._depth += 1
        try:
            for premise in premises:
                require(self._value(premise, bindings), "a function's premise is not met")
            return self._value(body, bindings)
        finally:
            self._depth -= 1

    def _lambda(self, node: Node, bindings: Bindings) -> Concrete:
        targets = [variable.target for variable in node.all(Role.BOUND)]
        return lambda *given: self._value(
            node[Role.TERM], {**bindings, **dict(zip(targets, given, strict=True))}
        )

    # Operators.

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
        self._guesses += 1
        return True

    def _select(self, node: Node, bindings: Bindings) -> Concrete:
        whole = self._value(node[Role.COLLECTION], bindings)
        if isinstance(whole, Array):
            whole = whole.old_cells if _OLD in bindings else whole.cells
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

    # Cases and bound variables.

    def _conditional(self, node: Node, bindings: Bindings) -> Concrete:
        if len(node.children) != 3:
            raise Unsupported("`:|` is not evaluated")
        test, then, otherwise = node.children
        return self._value(then if self._value(test, bindings) else otherwise, bindings)

    def _let(self, node: Node, bindings: Bindings) -> Concrete:
        if node.operator != ":=":
            raise Unsupported("`:|` is not evaluated")
        inner = dict(bindings)
        pairs = zip(node.all(Role.LET_PATTERNS), node.all(Role.LET_VALUES), strict=True)
        for pattern, value in pairs:
            require(self._binds(pattern, self._value(value, bindings), inner), "no pattern fits")
        return self._value(node[Role.BODY], inner)

    def _match(self, node: Node, bindings: Bindings) -> Concrete:
        value = self._value(node[Role.SOURCE], bindings)
        for case in node.all(Role.CASES):
            inner = dict(bindings)
            if self._binds(case[Role.CASE_PATTERN], value, inner):
                return self._value(case[Role.BODY], inner)
        raise IllFormed("no pattern fits")

    def _binds(self, pattern: Node, value: Concrete, into: dict[str | None, Concrete]) -> bool:
        """Whether the value fits the pattern, whose variables are then added."""
        if pattern.kind == Kind.LITERAL_PATTERN:
            return bool(self._value(pattern.children[0], {}) == value)
        if pattern.kind == Kind.DISJUNCTIVE_PATTERN:
            return any(self._binds(option, value, into) for option in pattern.children)
        target = (pattern.get(Role.VARIABLE) or pattern).target
        if (target and target.startswith("$")) or pattern.tokens == ("_",):
            into[target] = value
            return True
        if not isinstance(value, Record):
            raise Unsupported("a constant is used as a pattern")
        if value.constructor not in ("", pattern.name or pattern.tokens[0]):
            return False
        parts = zip(pattern.all(Role.COMPONENTS), value.fields, strict=True)
        return all(self._binds(part, field, into) for part, field in parts)

    def _instances(self, binder: Node, bindings: Bindings, at: int = 0) -> Iterator[Bindings]:
        """The bindings within the range of a quantifier or a comprehension."""

        def known(node: Node) -> Concrete | None:
            try:
                return self._weighed(self._value(node, bindings))
            except NoValue:
                return None

        bound = binder.all(Role.BOUND)
        if at == len(bound):
            if self._is_in_range(binder, bindings):
                yield bindings
            return
        variable, in_scope = bound[at], map(self._weighed, bindings.values())
        tried = domain(variable, binder, self._guards(binder), known, in_scope)
        head = plain.head if (plain := self._underlying(variable.type)) else ""
        values = tried.values
        if not tried.is_complete and head not in _SCALARS:
            # A value does not record its type, so a sample may have another type of the same shape.
            self._guesses += 1
            if head in ("parameter", "abstract"):
                values = [value for value in values if type(value) is int]
            elif head not in _CLASSES:
                raise Unsupported("a bound variable ranges over objects or functions")
        for value in values:
            if self._belongs(variable.type, value):
                yield from self._instances(binder, {**bindings, variable.target: value}, at + 1)
        # A counter-example or a witness ends a quantifier before this, and is then no guess.
        self._guesses += not tried.is_complete

    def _is_in_range(self, binder: Node, bindings: Bindings) -> bool:
        for before, part in pairwise(binder.children):
            if part.role == Role.RANGE and not self._value(part, bindings):
                return False
            if part.role == Role.DOMAIN:
                source = self._compared(self._value(part, bindings))
                if bindings[before.target] not in members(source):
                    return False
        return True

    def _quantifier(self, node: Node, bindings: Bindings) -> Concrete:
        truths = (self._value(node[Role.TERM], inner) for inner in self._instances(node, bindings))
        return all(truths) if node.kind == Kind.FORALL else any(truths)

    def _comprehension(self, node: Node, bindings: Bindings) -> Concrete:
        def part(role: Role, inner: Bindings) -> Concrete:
            written = node.get(role)
            value = self._value(written, inner) if written else inner[node[Role.BOUND].target]
            return self._compared(value)

        instances = self._instances(node, bindings)
        if node.kind == Kind.SET_COMPREHENSION:
            return self._weighed(frozenset(part(Role.TERM, inner) for inner in instances))
        items = {(part(Role.KEY, inner), part(Role.TERM, inner)) for inner in instances}
        require(len(items) == len(dict(items)), "a key is given two values")
        return self._weighed(Map.of(items))


def type_arguments(declared: Declaration, type: Type) -> dict[str, Type]:
    """What a type gives for each type parameter of its declaration."""
    return dict(zip((generic.name for generic in declared.generics), type.arguments, strict=False))


def _bound(bindings: Bindings, target: str) -> Concrete:
    if target not in bindings:
        raise Unsupported("a variable has no value")
    return bindings[target]


def _identity(value: Concrete) -> object:
    """What a call is remembered by. One array holds other cells from one case to the next."""
    return (value.name, value.cells, value.old_cells) if type(value) is Array else value


def _field_names(constructor: Node) -> tuple[str, ...]:
    return tuple(field.name for field in constructor.all(Role.FIELDS))


type _Rule = Callable[[Evaluator, Node, Bindings], Concrete]


def _strict(build: Callable[[list[Concrete]], Concrete]) -> _Rule:
    """The rule for an expression that evaluates all its parts, and may hash them to build one."""
    return lambda self, node, bindings: self._weighed(
        build([self._compared(self._value(part, bindings)) for part in node.children])
    )


def _literal(self: Evaluator, node: Node, _: Bindings) -> Concrete:
    return self._weighed(operators.literal(node.source.tokens[node.first]))


_RULES: dict[str, _Rule] = {
    Kind.LITERAL: _literal,
    Kind.CHAR_LITERAL: _literal,
    Kind.STRING_LITERAL: _literal,
    Kind.THIS: lambda _, __, bindings: _bound(bindings, _THIS),
    Kind.FRESH: Evaluator._fresh,
    Kind.OLD: lambda self, node, bindings: self._value(
        node[Role.EXPRESSION], {**bindings, _OLD: True}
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
