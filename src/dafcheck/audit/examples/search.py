"""Looking for an answer that a contract allows, near one that an example gives.

An answer is reported only if the interpreter finds exactly that the contract allows it. Finding
none shows nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from dafcheck.audit.examples.situation import UNKNOWN, Condition, Situation, Value, Values
from dafcheck.audit.examples.slots import Slot
from dafcheck.dafny.logic import bare, variables
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.concrete import Array, Concrete, Map, NoValue, Record
from dafcheck.evaluation.machine import OLD, Certainty
from dafcheck.evaluation.operators import updated
from dafcheck.evaluation.trace import Step

MOST_NEIGHBOURS = 40
MOST_REPAIRS = 30
STEPS = 30_000
"""The interpreter's steps for one search, which are about a tenth of a second."""

_BLANKS = {"int": 0, "bool": False, "real": Fraction(0), "char": "a", "seq": (), "newtype": 0}
_BLANKS |= {"set": frozenset(), "map": Map.of([]), "bitvector": 0}


def completed(
    situation: Situation, answer: Values, conditions: Sequence[Condition]
) -> Values | None:
    """An allowed answer that adds to this one the results that it leaves unsaid."""
    start = _with_blanks(situation, answer)
    free = [slot for slot in start if slot not in answer]
    return next(_allowed(situation, start, free, conditions), None) if free else None


def another(situation: Situation, answer: Values, conditions: Sequence[Condition]) -> Values | None:
    """An allowed answer that differs from this one in something that this one says."""
    start = _with_blanks(situation, answer)
    for found in _allowed(situation, start, list(start), conditions):
        if any(found[slot].concrete != answer[slot].concrete for slot in answer):
            return found
    return None


def is_forced(situation: Situation, slot: Slot) -> bool:
    """Whether a conjunct of the contract equates the slot with something of the input alone."""
    fixed = {given.target for given in situation.slots.inputs if given not in situation.changing}
    return any(
        _names(own, slot) and variables(other) <= fixed
        for condition in situation.conclusions
        for own, other in _sides(bare(condition.node))
    )


def _with_blanks(situation: Situation, answer: Values) -> Values:
    start = {slot: situation.given[slot] for slot in situation.changing}
    for slot in situation.slots.outputs:
        if (type := situation.type_of(slot)) and type.head in _BLANKS:
            start[slot] = situation.written(slot, _BLANKS[type.head])
    return {**start, **answer}


def _allowed(
    situation: Situation, start: Values, free: Sequence[Slot], conditions: Sequence[Condition]
) -> Iterator[Values]:
    if any(value.concrete is UNKNOWN or value.alias for value in start.values()):
        return
    limit = situation.tracer.steps + STEPS
    answer: Values | None = start
    for _ in range(MOST_REPAIRS):
        if not answer or situation.tracer.steps > limit:
            break
        reading = situation.reading(conditions, answer)
        if reading.truth:
            yield answer
        fault = reading.fault
        answer = _repaired(situation, answer, free, fault) if isinstance(fault, Condition) else None
    for slot in free:
        for concrete in _near(situation, start[slot].concrete):
            if situation.tracer.steps > limit:
                return
            moved = {**start, slot: Value("", concrete)}
            if situation.reading(conditions, moved).truth:
                with suppress(NoValue):
                    yield {**start, slot: situation.written(slot, concrete)}


def _near(situation: Situation, value: Concrete) -> Iterator[Concrete]:
    """Small changes to a value, and then the inputs and their elements that have its class."""
    yield from islice(_neighbours(value), MOST_NEIGHBOURS)
    inputs = [given.concrete for given in situation.given.values()]
    inputs += [part for held in inputs if type(held) is tuple for part in held]
    alike = (other for other in inputs if type(other) is type(value) and other != value)
    yield from islice(dict.fromkeys(alike), MOST_NEIGHBOURS // 4)


def _neighbours(value: Concrete) -> Iterator[Concrete]:
    match value:
        case bool():
            yield not value
        case int():
            yield from (value + 1, value - 1, 0, -value)
        case Fraction():
            yield from (value + 1, value - 1, Fraction(value // 1), value + Fraction(1, 2))
        case str():
            yield from {"a": "b", "A": "B"}.get(value, "A" if value.isupper() else "a")
        case tuple():
            yield from (value[::-1], value[:-1], value[1:], (), value + value[-1:])
            for at, cell in enumerate(value):
                yield from (updated(value, at, other) for other in islice(_neighbours(cell), 2))
        case frozenset():
            yield from (value - {member} for member in sorted(value, key=repr))
        case Map():
            yield from (Map(value.items - {item}) for item in sorted(value.items, key=repr))
        case Record():
            for at, field in enumerate(value.fields):
                for other in _neighbours(field):
                    yield Record(value.constructor, value.names, updated(value.fields, at, other))


def _repaired(
    situation: Situation, answer: Values, free: Sequence[Slot], fault: Condition
) -> Values | None:
    """The answer, changed so as to meet the last equation that was false of it."""
    for step in reversed(situation.steps(fault, answer)):
        for own, other in _sides(step.node) if step.value is False else ():
            wanted = situation.tracer.evaluate(other, step.bindings)
            for slot in free if wanted.certainty is Certainty.EXACT else ():
                with suppress(NoValue):
                    held = answer[slot].concrete
                    mended = _mended(situation, step, own, slot, held, wanted.value)
                    if mended is not UNKNOWN and mended != held:
                        return {**answer, slot: situation.written(slot, mended)}
    return None


def _mended(
    situation: Situation, step: Step, side: Node, slot: Slot, held: Concrete, wanted: Concrete
) -> Concrete:
    """The slot's value, changed so that one side of an equation has the wanted value."""
    if OLD in step.bindings or isinstance(wanted, Array):
        return UNKNOWN
    if _names(side, slot):
        return wanted
    if not side.children or not _names(side.children[0], slot):
        return UNKNOWN
    if side.operator == "[]":
        return updated(held, situation.tracer.value(side[Role.FIRST], step.bindings), wanted)
    if type(held) is tuple and (side.operator == "Cardinality" or side.name == "Length"):
        type_ = situation.type_of(slot)
        blank = _BLANKS.get(type_.expanded.arguments[0].head) if type_ else None
        filler = held[-1:] or (() if blank is None else (blank,))
        return (held + filler * wanted)[:wanted] if 0 <= wanted <= MOST_REPAIRS else UNKNOWN
    return UNKNOWN


def _sides(node: Node) -> Iterator[tuple[Node, Node]]:
    """The two sides of an equation, in both orders."""
    if node.kind == Kind.BINARY and node.operator in ("==", "<==>"):
        left, right = map(bare, node.children)
        yield from ((left, right), (right, left))


def _names(node: Node, slot: Slot) -> bool:
    """Whether a node is the slot's whole value, which for an array is `a[..]` too."""
    if node.operator == "[..]" and len(node.children) == 1:
        node = node.children[0]
    return node in slot.nodes or (node.kind == Kind.NAME and node.target == slot.target)
