"""The interpreter's rules for cases, patterns and bound variables."""

from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise

from dafcheck.dafny.logic import COMPARISONS
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation import operators
from dafcheck.evaluation.concrete import (
    Concrete,
    IllFormed,
    Map,
    NoValue,
    Record,
    Unsupported,
    members,
    require,
)
from dafcheck.evaluation.domains import Domain, confines, domain, wider
from dafcheck.evaluation.machine import CLASSES, SCALARS, Bindings, Machine

WIDEST_RANGE = 300
NARROW_BITS = 8
"""A bit vector of up to this width is tried at every value."""
WIDER_SAMPLE = 64
"""For each step of effort past the first, the values that a lone unbounded variable gains."""


class Binders(Machine):
    def __init__(self, program: Program, effort: int = 1) -> None:
        super().__init__(program, effort)
        self._confines = cache(confines)

    def _conditional(self, node: Node, bindings: Bindings) -> Concrete:
        if len(node.children) != 3:
            raise Unsupported("`:|` in a condition is not evaluated")
        test, then, otherwise = node.children
        return self._value(then if self._value(test, bindings) else otherwise, bindings)

    def _let(self, node: Node, bindings: Bindings) -> Concrete:
        if node.operator != ":=":
            return self._such_that(node, bindings)
        inner = dict(bindings)
        pairs = zip(node.all(Role.LET_PATTERNS), node.all(Role.LET_VALUES), strict=True)
        for pattern, value in pairs:
            require(self._binds(pattern, self._value(value, bindings), inner), "no pattern fits")
        return self._value(node[Role.BODY], inner)

    def _such_that(self, node: Node, bindings: Bindings) -> Concrete:
        """Dafny does not say which value it takes, so the result is a guess unless all agree."""
        condition = node[Role.LET_VALUES]
        fitting = (each for each in self._instances(node, bindings) if self._value(condition, each))
        chosen = list(islice(fitting, self._effort + 1))
        require(chosen, "no value meets the condition of `:|`")
        first = self._value(node[Role.BODY], chosen[0])
        others = (self._compared(self._value(node[Role.BODY], inner)) for inner in chosen[1:])
        is_settled = len(chosen) <= self._effort and all(other == first for other in others)
        self._guesses += not is_settled
        return first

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
        patterns = binder.all(Role.LET_PATTERNS)
        bound = binder.all(Role.BOUND) or [pattern[Role.VARIABLE] for pattern in patterns]
        if at == len(bound):
            if self._is_in_range(binder, bindings):
                yield bindings
            return
        variable = bound[at]
        tried = self._domain(variable, binder, bindings)
        head = plain.head if (plain := self._underlying(variable.type)) else ""
        values = tried.values
        if not tried.is_complete and head not in SCALARS:
            # A value does not record its type, so a sample may have another type of the same shape.
            self._guesses += 1
            if head in ("parameter", "abstract"):
                values = [value for value in values if type(value) is int]
            elif head not in CLASSES:
                raise Unsupported("a bound variable ranges over objects or functions")
        for value in values:
            if self._belongs(variable.type, value):
                yield from self._instances(binder, {**bindings, variable.target: value}, at + 1)
        # A counter-example or a witness ends a quantifier before this, and is then no guess.
        self._guesses += not tried.is_complete

    def _domain(self, variable: Node, binder: Node, bindings: Bindings) -> Domain:
        def known(node: Node) -> Concrete | None:
            try:
                return self._weighed(self._value(node, bindings))
            except NoValue:
                return None

        in_scope = map(self._weighed, bindings.values())
        widest = WIDEST_RANGE * self._effort**2
        tried = domain(variable, binder, self._confines(binder), known, in_scope, widest)
        if tried.is_complete:
            return tried
        # An earlier variable is tried at the ends of its range, where a bound may have no value.
        simple = (g for g in self._confines(binder) if COMPARISONS.issuperset(g.operator.split()))
        if any(guard.operator and known(guard) is False for guard in simple):
            return Domain((), is_complete=True)
        return self._enumerated(variable.type) or self._widened(tried, variable, binder)

    def _widened(self, sample: Domain, variable: Node, binder: Node) -> Domain:
        """More effort buys a wider search for a witness, which the binder's variables share."""
        if self._effort == 1 or not (plain := self._underlying(variable.type)):
            return sample
        share = (WIDER_SAMPLE * (self._effort - 1)) ** (1 / max(len(binder.all(Role.BOUND)), 1))
        values = list(sample.values)
        values += list(wider(plain.head, values, round(share)))
        # A large number may take more steps than there are, so the small ones come first.
        values.sort(key=lambda value: abs(value) if type(value) is int else 0)
        return Domain(values, is_complete=False)

    def _enumerated(self, type: Type | None) -> Domain | None:
        """Every value of an enumeration or of a narrow bit vector."""
        plain = self._underlying(type)
        if plain and plain.head == "bitvector" and operators.width(plain) <= NARROW_BITS:
            return Domain(range(2 ** operators.width(plain)), is_complete=True)
        if plain and plain.head == "datatype" and plain.declaration:
            cases = self._program[plain.declaration].node.all(Role.CONSTRUCTORS)
            if not any(case.all(Role.FIELDS) for case in cases):
                return Domain([Record(case.name, (), ()) for case in cases], is_complete=True)
        return None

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
