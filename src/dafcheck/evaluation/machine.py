"""The interpreter's core: its budget of steps, how sure it is of a value, and Dafny's types."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import Any, ClassVar

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.scope import instantiated
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Role
from dafcheck.evaluation import operators
from dafcheck.evaluation.concrete import (
    COMPOUND,
    MOST_PARTS,
    Concrete,
    IllFormed,
    Map,
    Multiset,
    NoValue,
    Record,
    Unsupported,
    contents,
    members,
    size,
)
from dafcheck.evaluation.types import underlying

STEPS = 20_000
"""The limit for one expression. Steps are counted, not seconds, so that results can be repeated."""
ALL_STEPS = 400_000
"""The limit for one `Evaluator`, which is about a second's work."""
PARTS_PER_STEP = 32
"""Hashing, comparing or copying this many parts of a value counts as one step."""

type Bindings = Mapping[str | None, Concrete]
"""The value of each variable, by its `Node.target`."""

THIS, OLD = "this", "old"
"""The keys in `Bindings` of the receiver, and of the mark that `old` is in force."""
SCALARS = {"int": int, "bitvector": int, "ORDINAL": int, "real": Fraction, "char": str}
_COLLECTIONS = {"seq": tuple, "set": frozenset, "iset": frozenset, "multiset": Multiset}
CLASSES = SCALARS | _COLLECTIONS | {"bool": bool, "map": Map, "imap": Map}
CLASSES |= {"tuple": Record, "datatype": Record}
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


type Rule = Callable[[Any, Node, Bindings], Concrete]
"""How an evaluator finds the value of one kind of node."""


class Machine:
    """What every rule of evaluation uses. `effort` multiplies each limit on the work."""

    _rules: ClassVar[Mapping[str, Rule]]

    def __init__(self, program: Program, effort: int = 1) -> None:
        self._program = program
        self._effort = effort
        self._limit = self._depth = self._guesses = 0
        self.steps = 0
        self.visited: set[Node] = set()
        """Every expression that has been reached since `forget`."""

    def _attempt(self, compute: Callable[[], Concrete]) -> Evaluation:
        self._limit = min(self.steps + STEPS * self._effort, ALL_STEPS * self._effort)
        self._depth = self._guesses = 0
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
        if not (rule := self._rules.get(node.kind)):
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
        return underlying(self._program, type)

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
        if plain is None or plain.head not in CLASSES:
            return self._meets(type, value)
        if value.__class__ is not CLASSES[plain.head]:
            return False
        if isinstance(value, Record) and self._field_types(plain, value) is None:
            return False
        typed = self.typed_parts(plain, self._weighed(value))
        return all(self._belongs(*pair) for pair in typed) and self._meets(type, value)

    def typed_parts(
        self, type: Type | None, value: Concrete
    ) -> Iterable[tuple[Type | None, Concrete]]:
        """What a value of this type holds directly, each part with its own type."""
        plain = self._underlying(type)
        if plain and isinstance(value, Record):
            return zip(self._field_types(plain, value) or (), value.fields, strict=False)
        if plain and isinstance(value, Map):
            return (
                pair for item in value.items for pair in zip(plain.arguments, item, strict=False)
            )
        if plain and plain.arguments and value.__class__ in COMPOUND:
            return ((plain.arguments[0], member) for member in members(value))
        return ()

    def _field_types(self, type: Type, value: Record) -> Sequence[Type | None] | None:
        """The types of a record's fields, or None if it is a value of another type."""
        if not type.declaration:
            fits = not value.constructor and len(value.fields) == len(type.arguments)
            return type.arguments if fits else None
        datatype = self._program[type.declaration]
        for constructor in datatype.node.all(Role.CONSTRUCTORS):
            if (constructor.name, field_names(constructor)) == (value.constructor, value.names):
                arguments, fields = type_arguments(datatype, type), constructor.all(Role.FIELDS)
                return [field.type and instantiated(field.type, arguments) for field in fields]
        return None


def type_arguments(declared: Declaration, type: Type) -> dict[str, Type]:
    """What a type gives for each type parameter of its declaration."""
    return dict(zip((generic.name for generic in declared.generics), type.arguments, strict=False))


def field_names(constructor: Node) -> tuple[str, ...]:
    return tuple(field.name for field in constructor.all(Role.FIELDS))
