"""One example's input and answers as concrete values, and what the interpreter makes of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dafcheck.audit.examples.resolving import GIVEN, Entry, Resolved, blaming
from dafcheck.audit.examples.slots import Slot
from dafcheck.audit.examples.vetting import BadExample
from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS, Declaration
from dafcheck.dafny.logic import conjuncts, variables
from dafcheck.dafny.scope import instantiated
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Role
from dafcheck.evaluation.concrete import Array, Concrete, contents
from dafcheck.evaluation.literals import Literals
from dafcheck.evaluation.machine import Bindings, Certainty
from dafcheck.evaluation.trace import Step, Tracer
from dafcheck.evaluation.types import one_step_under

EFFORT = 5
"""An example is worth more work than a probe's sample: up to about a second for one clause."""

UNKNOWN = object()
"""Stands for a value that the interpreter could not work out exactly."""


@dataclass(frozen=True)
class Value:
    text: str
    concrete: Concrete = UNKNOWN
    """An array's is its cells."""
    setup: tuple[str, ...] = ()
    """The statements that build an object."""
    is_ghost: bool = False
    alias: Slot | None = None
    """For a result that is an array, the parameter that is the same array."""


type Values = Mapping[Slot, Value]


@dataclass(frozen=True)
class Condition:
    """One conjunct of the contract, or the fact that a definition gives a slot its value."""

    node: Node
    number: int | None = None
    """Its place among the conjuncts of the `requires`, or of the `ensures`."""
    defines: Slot | None = None


@dataclass(frozen=True)
class Breach:
    """A part of a slot's value that is outside its type."""

    slot: Slot
    type: Type
    value: Concrete


@dataclass(frozen=True)
class Reading:
    """What the interpreter says of some conditions."""

    truth: bool | None
    fault: Condition | Breach | Slot | None = None
    """What is false. A slot is an array that the method cannot change in that way."""


def clauses_of(declaration: Declaration, keyword: Role) -> list[Node]:
    return [part for clause in declaration.clauses(keyword) for part in conjuncts(clause)]


class Situation:
    """Making one raises `BadExample` if a value is ill formed."""

    def __init__(self, resolved: Resolved) -> None:
        self.resolved = resolved
        self.slots = slots = resolved.slots
        self.declaration = slots.declaration
        self.tracer = Tracer(slots.program, EFFORT)
        self.literals = Literals(slots.program, slots.scope)
        self.parts: dict[str, dict[Slot, Value]] = {}
        for entry in resolved.entries:
            slot = entry.slot(slots)
            with blaming(entry.part, entry.name):
                self.parts.setdefault(entry.part, {})[slot] = self._value(entry, slot)
        self.given: Values = self.parts.get(GIVEN, {})
        self.defaults = {
            slot: slot.formal[Role.DEFAULT]
            for slot in slots.inputs
            if slot.formal and slot not in self.given
        }
        self.premises = self._numbered(Role.REQUIRES)
        self.conclusions = self._numbered(Role.ENSURES)

    def _numbered(self, keyword: Role) -> list[Condition]:
        clauses = clauses_of(self.declaration, keyword)
        return [Condition(node, number) for number, node in enumerate(clauses)]

    def _value(self, entry: Entry, slot: Slot) -> Value:
        assert entry.node
        if entry.setup:
            return Value(entry.shown, setup=entry.setup)
        named = (part.target for part in entry.node.walk() if part.target and part.target[0] != "$")
        is_ghost = any(self.slots.program[name].node.ghost for name in named)
        evaluation = self.tracer.evaluate(entry.node, {})
        if evaluation.certainty is Certainty.ILL_FORMED:
            raise BadExample(f"it has no value, because {evaluation.reason}")
        if evaluation.certainty is not Certainty.EXACT:
            return Value(entry.text, is_ghost=is_ghost)
        rows: list[Concrete] = [evaluation.value]
        for _ in range(slot.dimensions - 1 if evaluation.value else 0):
            rows = [cell for row in rows for cell in row]
            if len(set(map(len, rows))) > 1:
                raise BadExample("the rows of an array should have one length")
        return Value(entry.text, evaluation.value, is_ghost=is_ghost)

    def type_of(self, slot: Slot) -> Type | None:
        """The type of a slot's values, with no type parameter. An array's are sequences."""
        type = slot.type and instantiated(slot.type, self.resolved.types)
        if type and slot.dimensions:
            type = type.expanded.arguments[0]
            for _ in range(slot.dimensions):
                type = Type("seq", "seq", None, (type,), None, is_subset=False)
        return type

    def written(self, slot: Slot, concrete: Concrete) -> Value:
        """A value that was worked out, with its literal. It may raise `Unsupported`."""
        return Value(self.literals.of(concrete, self.type_of(slot)), concrete)

    @cached_property
    def changing(self) -> list[Slot]:
        """The arrays among the parameters that the `modifies` clauses mention."""
        mentioned = {target for frame in self.declaration.modifies for target in variables(frame)}
        return [slot for slot in self.given if slot.dimensions and slot.target in mentioned]

    @property
    def has_objects(self) -> bool:
        slots = (self.slots.receiver, *self.slots.inputs, *self.slots.outputs)
        return any(slot and slot.is_object for slot in slots)

    def conditions(self, answer: Values, *, is_expected: bool) -> list[Condition]:
        """All that must be true for an answer to be allowed.

        A function's body is part of what it promises. A lemma promises only its conclusion, but
        an expected value of a call is right only if the definitions give it.
        """
        declaration, known = self.declaration, {slot.target for slot in self.slots.inputs}
        if declaration.kind in FUNCTIONS and declaration.body and self.slots.outputs[0] in answer:
            return [Condition(declaration.body, defines=self.slots.outputs[0])]
        calls = [slot for slot in answer if slot.nodes and not slot.formal]
        if declaration.kind in LEMMAS and is_expected:
            closed = [slot for slot in calls if variables(slot.nodes[0]) <= known]
            defined = [Condition(slot.nodes[0], defines=slot) for slot in closed]
            return defined if len(closed) == len(answer) else [*defined, *self.conclusions]
        return self.conclusions

    @cached_property
    def inputs(self) -> Bindings:
        """The parameters as they are when the declaration is called."""
        bindings: dict[str | None, Concrete] = {}
        for slot, value in self.given.items():
            if (held := value.concrete) is not UNKNOWN:
                is_array = slot.dimensions and held is not None
                bindings[slot.target] = (
                    Array(slot.variable, held, held, False) if is_array else held
                )
        for slot, default in self.defaults.items():
            evaluation = self.tracer.evaluate(default, bindings)
            if evaluation.certainty is Certainty.EXACT:
                bindings[slot.target] = evaluation.value
        return bindings

    def bindings(self, answer: Values | None) -> Bindings:
        """The variables before the call, or after it with this answer."""
        if answer is None:
            return self.inputs
        bindings = dict(self.inputs)
        for slot in self.changing:
            bindings.pop(slot.target, None)
        for slot, value in answer.items():
            held = value.concrete
            if held is UNKNOWN or slot.is_view:
                continue
            if slot.dimensions and held is not None:
                before = self.inputs.get(slot.target)
                held = (
                    replace(before, cells=held) if before else Array(slot.variable, held, (), True)
                )
            bindings[slot.target] = held
        for slot, value in answer.items():
            if value.alias:
                bindings[slot.target] = bindings[value.alias.target]
        return bindings

    def _told(self, condition: Condition, answer: Values | None) -> dict[Node, Concrete]:
        if condition.defines or not answer:
            return {}
        bindings = self.bindings(answer)
        known = (slot for slot in answer if slot.target in bindings)
        return {node: bindings[slot.target] for slot in known for node in slot.nodes}

    def computed(self, condition: Condition, answer: Values | None) -> Concrete:
        """The exact value of a condition's node, or `UNKNOWN`."""
        if any(slot.nodes and value.concrete is UNKNOWN for slot, value in (answer or {}).items()):
            return UNKNOWN
        told, bindings = self._told(condition, answer), self.bindings(answer)
        evaluation = self.tracer.supposing(told, condition.node, bindings)
        return evaluation.value if evaluation.certainty is Certainty.EXACT else UNKNOWN

    def seems(self, condition: Condition, answer: Values | None) -> bool | None:
        """Whether a condition holds, if only by a sample of its bound variables' values."""
        if condition.defines:
            return None
        told, bindings = self._told(condition, answer), self.bindings(answer)
        return self.tracer.supposing(told, condition.node, bindings).value

    def steps(self, condition: Condition, answer: Values | None) -> list[Step]:
        told, bindings = self._told(condition, answer), self.bindings(answer)
        return self.tracer.trace(told, condition.node, bindings)

    def reading(self, conditions: Sequence[Condition], answer: Values | None) -> Reading:
        """Whether the values have their types and meet the conditions. None means the input."""
        readings = []
        for reading in self._readings(conditions, answer):
            if reading.truth is False:
                return reading
            readings.append(reading.truth)
        return Reading(None if None in readings else True)

    def _readings(
        self, conditions: Sequence[Condition], answer: Values | None
    ) -> Iterator[Reading]:
        for slot, value in (self.given if answer is None else answer).items():
            yield self._membership(slot, value)
            if answer is not None and slot in self.given:
                yield self._frame(slot, value.concrete)
        for condition in conditions:
            found = self.computed(condition, answer)
            if answer and condition.defines and found is not UNKNOWN:
                wanted = answer[condition.defines].concrete
                is_opaque = wanted is UNKNOWN or any(map(callable, contents(found)))
                found = UNKNOWN if is_opaque or condition.defines.dimensions else found == wanted
            yield Reading(None if found is UNKNOWN else bool(found), condition)

    def _membership(self, slot: Slot, value: Value) -> Reading:
        if value.concrete is UNKNOWN or slot.is_view:
            return Reading(None)
        if value.concrete is None:
            return Reading(True if "?" in slot.type_text else None)
        type, held = self.type_of(slot), value.concrete
        evaluation = self.tracer.membership(type, held)
        if evaluation.certainty is not Certainty.EXACT:
            return Reading(None)
        if evaluation.value or not type:
            return Reading(True)
        while part := next(self._misfits(type, held), None):
            type, held = part
        return Reading(False, Breach(slot, type, held))

    def _misfits(self, type: Type, value: Concrete) -> Iterator[tuple[Type, Concrete]]:
        """The parts of a value that are outside their types, and the type under this if it is."""
        under = one_step_under(self.slots.program, type)
        for own, part in [*self.tracer.typed_parts(type, value), (under, value)]:
            if own and self.tracer.membership(own, part).value is False:
                yield own, part

    def _frame(self, slot: Slot, after: Concrete) -> Reading:
        before = self.given[slot].concrete
        if UNKNOWN in (before, after) or None in (before, after):
            return Reading(None)
        if slot not in self.changing:
            return Reading(before == after, slot)
        return Reading(shape(before, slot.dimensions) == shape(after, slot.dimensions), slot)

    def aliased(self, answer: Values) -> Iterator[Values]:
        """The answer again with a result that is one of the given arrays, in each way it can be."""
        for result in (slot for slot in answer if slot.dimensions and slot not in self.given):
            for array in (slot for slot in self.given if slot.dimensions == result.dimensions):
                final = answer.get(array, answer[result])
                is_known = UNKNOWN not in (final.concrete, self.given[array].concrete)
                is_alike = self.type_of(array) == self.type_of(result)
                is_alike &= final.concrete == answer[result].concrete
                if is_known and is_alike and self._frame(array, final.concrete).truth:
                    yield {array: final, **answer, result: replace(final, alias=array)}


def shape(cells: Concrete, dimensions: int) -> list[int]:
    """The lengths of an array that has these cells."""
    lengths = []
    for _ in range(dimensions):
        lengths.append(len(cells))
        cells = cells[0] if cells else ()
    return lengths
