"""The interpreter's work on an expression, step by step, and that work as hints for Dafny.

Z3 unfolds a function, or tries a quantifier, only at terms that it has been shown. A hint is an
assertion, which Dafny checks, so a mistake of the interpreter cannot make a proof unsound.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from dafcheck.dafny.logic import one_line, variables
from dafcheck.dafny.program import Program
from dafcheck.dafny.scope import Scope
from dafcheck.dafny.syntax import Node, Type, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.concrete import Array, Concrete, Map, Multiset, Unsupported
from dafcheck.evaluation.interpreter import Evaluator
from dafcheck.evaluation.literals import Literals
from dafcheck.evaluation.machine import OLD, THIS, Bindings, Evaluation

MOST_HINTS = 600
"""Z3 gains nothing from more: it reaches its limit first."""
BEFORE = "Before"
"""The label of the state that `old` means in our own text."""

_QUANTIFIERS = (Kind.FORALL, Kind.EXISTS)
_COMPREHENSIONS = (Kind.SET_COMPREHENSION, Kind.MAP_COMPREHENSION)
_WORTH_A_HINT = {Kind.CALL, Kind.SEQ_SELECT, Kind.MULTI_SELECT, Kind.SEQ_CONSTRUCTION}
_WORTH_A_HINT |= {Kind.MULTISET_OF, Kind.SEQ_UPDATE, *_QUANTIFIERS, *_COMPREHENSIONS}
_COLLECTIONS = ("seq", "set", "multiset", "map")
_TWO_STATE = (Kind.TWO_STATE_FUNCTION, Kind.TWO_STATE_PREDICATE)
_LOOKS_BACK = (Kind.OLD, Kind.FRESH, Kind.UNCHANGED)


class Step(NamedTuple):
    node: Node
    bindings: Bindings
    value: Concrete


class Tracer(Evaluator):
    """An evaluator that can be told the values of some nodes, and can list its steps."""

    def __init__(self, program: Program, effort: int = 1) -> None:
        super().__init__(program, effort)
        self._told: Mapping[Node, Concrete] = {}
        self._trace: list[Step] | None = None

    def supposing(
        self, told: Mapping[Node, Concrete], node: Node, bindings: Bindings
    ) -> Evaluation:
        """The evaluation of a node, if the nodes in `told` had those values."""
        self._told = told
        try:
            return self.evaluate(node, bindings)
        finally:
            self._told = {}

    def trace(self, told: Mapping[Node, Concrete], node: Node, bindings: Bindings) -> list[Step]:
        """Each step of that evaluation whose value is exact, innermost first."""
        self.forget()
        steps: list[Step] = []
        self._trace = steps
        try:
            self.supposing(told, node, bindings)
        finally:
            self._trace = None
        return steps

    def _value(self, node: Node, bindings: Bindings) -> Concrete:
        if node in self._told:
            return self._told[node]
        if (trace := self._trace) is None:
            return super()._value(node, bindings)
        guesses, start = self._guesses, len(trace)
        value = super()._value(node, bindings)
        if node.kind in _QUANTIFIERS and value is (node.kind == Kind.EXISTS):
            self._keep_witness(node, trace, start)
        elif node.kind in _QUANTIFIERS and guesses != self._guesses:
            # A sample that settled nothing is no help to Dafny either.
            del trace[start:]
            self.forget()
        if guesses == self._guesses:
            trace.append(Step(node, bindings, value))
        return value

    def _keep_witness(self, quantifier: Node, trace: list[Step], start: int) -> None:
        """Only the last instance decided this quantifier, so the steps of the others go."""
        if trace[start:] and trace[-1].node is quantifier[Role.TERM]:
            witness = trace[-1].bindings
            del trace[start:]
            self.forget()
            self._values(quantifier.all(Role.RANGE, Role.TERM), witness)


@dataclass(frozen=True)
class Speller:
    """Writes a program's expressions in a proof of ours, which stands outside any type."""

    program: Program
    scope: Scope
    generics: Mapping[str, str]
    """The type that each type parameter stands for."""
    receiver: str | None
    """The variable that stands for `this`."""
    has_label: bool
    """Whether the proof has the label `BEFORE`."""
    renamed: Mapping[Node, str] = field(default_factory=dict)
    """The variable that stands for each of these nodes."""

    def text(self, node: Node, values: Mapping[str | None, str] | None = None) -> str:
        """On one line, with these texts for variables by their targets, and for `THIS`."""
        values = {THIS: self.receiver or "this", **(values or {})}
        tokens = node.source.tokens
        ranges = {
            (at, at): self.generics[tokens[at]]
            for at in (range(node.first, node.last + 1) if self.generics else ())
            if tokens[at] in self.generics and tokens[at - 1] != "."
        }
        waiting = [node]
        while waiting:
            part = waiting.pop()
            if written := self._stand_in(part, values):
                ranges.pop((part.first, part.first), None)
                ranges[part.first, part.last] = written
                continue
            if self.has_label and part.kind in _LOOKS_BACK:
                ranges[part.first, part.first] = f"{tokens[part.first]}@{BEFORE}"
            if self.has_label and part.kind == Kind.CALL and self._is_two_state(part):
                opening = part[Role.HEAD].last + 1
                ranges[opening, opening] = f"@{BEFORE}("
            waiting += part.children
        return one_line(node.source.spell(node.first, node.last, ranges))

    def _stand_in(self, node: Node, values: Mapping[str | None, str]) -> str | None:
        if node in self.renamed:
            return self.renamed[node]
        if node.kind == Kind.THIS:
            return values[THIS] if node.tokens == ("this",) else None
        if node.kind not in (Kind.NAME, Kind.DOT_NAME) or node.tokens[-1] == ">":
            return None
        return values.get(node.target) or self.scope.qualified(node, values[THIS])

    def _is_two_state(self, call: Node) -> bool:
        named = call.target and call.target[0] != "$"
        return bool(named and call.target and self.program[call.target].kind in _TWO_STATE)


def hints(steps: Iterable[Step], speller: Speller, named: Bindings) -> list[str]:
    """An assertion of each step's value. The proof has variables for the values in `named`."""
    writer = _Hints(speller, named)
    found: dict[str, None] = {}
    for step in steps:
        if len(found) > MOST_HINTS:
            return []
        if _is_worth_a_hint(step) and step.node not in speller.renamed:
            with suppress(Unsupported):
                found |= dict.fromkeys(writer.statements(step))
    return list(found)


def assertion(node: Node, fact: str, *, is_true: bool = True) -> str:
    """A statement that has Dafny check that a fact about this node is true, or is false.

    In an `assert`, Dafny unfolds recursive functions further than elsewhere. That makes a
    comprehension which calls one a new term, of which the hints say nothing, so a test is used.
    """
    inner = (part for part in walk(node.children) if part.kind in _COMPREHENSIONS)
    if any(part.kind == Kind.CALL for part in walk(inner)):
        return f"if {f'!({fact})' if is_true else fact} {{ assert false; }}"
    return f"assert {fact};" if is_true else f"assert !({fact});"


def _is_worth_a_hint(step: Step) -> bool:
    node = step.node
    if node.kind == Kind.BINARY:
        is_collection = node.type is not None and node.type.head in _COLLECTIONS
        return is_collection or node.operator in ("in", "!in", "%") or _tells_apart(step)
    if node.operator == "Cardinality":
        return (type := node[Role.INNER].type) is not None and type.head != "seq"
    return node.kind in _WORTH_A_HINT


def _tells_apart(step: Step) -> bool:
    """Whether it finds two collections unequal, which Z3 sees only when it is shown where."""
    if step.node.operator not in ("==", "!=") or step.value is (step.node.operator == "=="):
        return False
    type = step.node.children[0].type
    return type is not None and type.head in _COLLECTIONS


class _Hints:
    def __init__(self, speller: Speller, named: Bindings) -> None:
        self._speller = speller
        self._named = named
        self._literals = Literals(speller.program, speller.scope, standalone=True)
        self._evaluator = Evaluator(speller.program)

    def statements(self, step: Step) -> Iterator[str]:
        node, value = step.node, step.value
        if _tells_apart(step):
            yield from self._differences(step)
            return
        term = self._term(node, step.bindings)
        if isinstance(value, bool):
            yield assertion(node, term, is_true=value)
        elif term != (literal := self._literals.of(value, node.type)):
            is_open = node.kind in (Kind.BINARY, *_COMPREHENSIONS)
            yield assertion(node, f"{f'({term})' if is_open else term} == {literal}")

    def _differences(self, step: Step) -> Iterator[str]:
        sides = step.node.children
        values = [self._evaluator.value(side, step.bindings) for side in sides]
        # Z3 needs no help to tell an empty sequence, whose literal has no type, from another.
        is_plain = None in values or () in values
        if not is_plain and not any(side in self._speller.renamed for side in sides):
            left, right = (f"({self._term(side, step.bindings)})" for side in sides)
            yield from differences(
                left, right, *values[:2], type=sides[0].type, literals=self._literals
            )

    def _term(self, node: Node, bindings: Bindings) -> str:
        term = self._speller.text(node, self._values(node, bindings))
        return f"old@{BEFORE}({term})" if OLD in bindings and self._speller.has_label else term

    def _values(self, node: Node, bindings: Bindings) -> dict[str | None, str]:
        free = variables(node)
        types = {part.target: part.type for part in node.walk() if part.target in free}
        if THIS in bindings:
            types[THIS] = None
        if not types.keys() <= bindings.keys():
            raise Unsupported("a variable has no value")
        return {
            target: self._literals.of(bindings[target], type)
            for target, type in types.items()
            if target not in self._named
            or self._named[target] is not bindings[target]
            or isinstance(bindings[target], Array)
        }


def differences(
    left: str, right: str, *values: Concrete, type: Type | None, literals: Literals
) -> Iterator[str]:
    """Assertions that show where two unequal collections differ."""
    one, other = values
    element = type.expanded.arguments[0] if type and type.expanded.arguments else None
    if isinstance(one, tuple) and len(one) != len(other):
        yield f"assert |{left}| != |{right}|;"
    elif isinstance(one, tuple):
        at = next(at for at in range(len(one)) if one[at] != other[at])
        if isinstance(one[at], tuple):
            cells = f"{left}[{at}]", f"{right}[{at}]"
            yield from differences(*cells, one[at], other[at], type=element, literals=literals)
        yield f"assert {left}[{at}] != {right}[{at}];"
    elif isinstance(one, frozenset):
        member = min(literals.of(member, element) for member in one ^ other)
        yield f"assert ({member} in {left}) != ({member} in {right});"
    elif isinstance(one, Map | Multiset):
        key = min(literals.of(key, element) for key, _ in one.items ^ other.items)
        absent = f"{key} !in {left} || {key} !in {right} || " if isinstance(one, Map) else ""
        yield f"assert {absent}{left}[{key}] != {right}[{key}];"
