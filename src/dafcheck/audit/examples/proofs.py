"""Writing the proofs about one example.

Each is a lemma or a method with no parameters and no `requires`, so none is true vacuously.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import product

from dafcheck.audit.examples.situation import (
    UNKNOWN,
    Breach,
    Condition,
    Situation,
    Value,
    Values,
    shape,
)
from dafcheck.audit.examples.slots import Slot
from dafcheck.dafny.contract import definitions_of
from dafcheck.dafny.declaration import FUNCTIONS, METHODS, Declaration
from dafcheck.dafny.logic import is_two_state
from dafcheck.dafny.program import Program
from dafcheck.dafny.scope import instantiated
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import Draft, call
from dafcheck.evaluation.concrete import Unsupported
from dafcheck.evaluation.literals import Literals
from dafcheck.evaluation.trace import BEFORE, Speller, assertion, differences, hints
from dafcheck.proving.attempt import Attempt
from dafcheck.proving.trial import try_edited

RESOURCES = 2_000_000
"""A proof with some hundreds of hints needs about this much."""
MOST_MENDINGS = 4
"""Dafny resolves in passes, and reports the errors of one pass at a time."""

_NOTHING_TO_MEET = "assert 0 < 1; // The contract has no clause about this."


class _Hint(str):
    """A statement without which a proof still shows the same thing."""

    __slots__ = ()


class Proofs:
    """Each method that writes a proof raises `Unsupported` if a value cannot be written."""

    def __init__(self, situation: Situation, beside: Declaration) -> None:
        """`beside` is the declaration, or a member's type, in the program that will be proved."""
        self._situation = situation
        self._beside = beside
        self._slots = slots = situation.slots
        self._declaration = slots.declaration
        self._uses_heap = (
            situation.has_objects
            or any(slot.dimensions for slot in (*slots.inputs, *slots.outputs))
            or any(map(is_two_state, self._declaration.ensures))
        )
        types = situation.resolved.types
        self._speller = Speller(
            slots.program,
            slots.scope,
            {name: slots.spelled(type) for name, type in types.items()},
            slots.receiver.variable if slots.receiver else None,
            has_label=self._uses_heap,
        )

    def holding(
        self, conditions: Sequence[Condition], answer: Values | None, *, hinted: bool
    ) -> Attempt:
        """That the conditions are all true of the input, or of the input and an answer."""
        body = self._state(answer, hinted=hinted)
        body += self._asserted(conditions, answer, hinted=hinted)
        # Dafny skips a proof that has nothing to check, and what it skips is not proved.
        return self._attempt(body if conditions else [*body, _NOTHING_TO_MEET])

    def failing(
        self,
        conditions: Sequence[Condition],
        fault: Condition,
        answer: Values | None,
        *,
        hinted: bool,
    ) -> Attempt:
        """That one condition is false, wherever those before it make it well formed."""
        denial = [
            *(self._hints(fault, answer) if hinted else ()),
            assertion(fault.node, self._text(fault, answer), is_true=False),
        ]
        if earlier := [self._text(c, answer) for c in conditions[: conditions.index(fault)]]:
            guard = " && ".join(f"({text})" for text in earlier) if earlier[1:] else earlier[0]
            denial = [f"if {guard} {{", *(type(line)(f"  {line}") for line in denial), "}"]
        return self._attempt([*self._state(answer, hinted=hinted), *denial])

    def outside(self, breach: Breach) -> Attempt:
        """That a value does not meet the constraint of its type."""
        type, literals = breach.type, self._situation.literals
        node = self._slots.program[type.declaration].node if type.declaration else None
        if isinstance(breach.value, Fraction) and type.head == "int":
            declared = f"var value: real := {literals.of(breach.value, None)};"
            body = [declared, "assert value.Floor as real != value;"]
        elif node and (constraint := node.get(Role.CONSTRAINT)) and node.type:
            base = type.base or node.type
            name, fact = node[Role.VARIABLE].name, self._speller.text(constraint)
            declared = (
                f"var {name}: {self._slots.spelled(base)} := {literals.of(breach.value, base)};"
            )
            bindings = {node[Role.VARIABLE].target: breach.value}
            steps = self._situation.tracer.trace({}, constraint, bindings)
            body = [declared, *hints(steps, self._speller, bindings), f"assert !({fact});"]
        elif type.text == "nat":
            body = [f"var value: int := {breach.value};", "assert !(0 <= value);"]
        else:
            raise Unsupported("the type has no constraint to deny")
        return self._attempt(body, is_method=False)

    def after_call(self, answer: Values, *, agrees: bool) -> Attempt:
        """That a caller of the method can tell that it gave this answer, or that it did not."""
        declaration, receiver = self._declaration, self._slots.receiver
        if declaration.kind not in METHODS:
            raise Unsupported("only a method is called")
        results = ", ".join(slot.variable for slot in self._slots.outputs)
        statement = self._call()
        if declaration.kind == Kind.CONSTRUCTOR and receiver:
            results = receiver.variable
        statement = f"var {results} := {statement};" if results else f"{statement};"
        facts = " && ".join(fact for slot in answer for fact in self._facts(slot, answer[slot]))
        conclusion = f"assert {facts};" if agrees else f"assert !({facts});"
        return self._attempt([*self._input(), statement, conclusion], is_method=True)

    def _facts(self, slot: Slot, value: Value) -> Iterator[str]:
        if not slot.dimensions or value.concrete is None:
            yield f"{slot.variable} == {_operand(value.text)}"
            return
        yield from [f"{slot.variable} != null"] if "?" in slot.type_text else []
        names = (
            ["Length"] if slot.dimensions == 1 else map("Length{}".format, range(slot.dimensions))
        )
        for name, length in zip(names, self._shape(slot, value), strict=True):
            yield f"{slot.variable}.{name} == {length}"
        yield from (f"{cell} == {literal}" for cell, literal in self._cells(slot, value))

    def _call(self) -> str:
        """A call of the declaration, with the variables that hold the input."""
        declaration, receiver, owner = self._declaration, self._slots.receiver, self._slots.owner
        name, _, arguments = call(declaration).partition("(")
        text = f"{self._typed(name)}({arguments}"
        if declaration.kind == Kind.CONSTRUCTOR and receiver:
            named = "" if declaration.node.name == "_ctor" else "."
            return f"new {self._typed(receiver.type_text)}{named}{text.removeprefix('_ctor')}"
        if receiver or not owner:
            return f"{receiver.variable}.{text}" if receiver else text
        generics = ", ".join(generic.name for generic in owner.generics)
        return f"{owner.node.name}{self._typed(f'<{generics}>') if generics else ''}.{text}"

    def _typed(self, text: str) -> str:
        """The text of a type, with what each type parameter stands for."""
        generics = self._speller.generics
        return re.sub(r"(?<!\.)\b[\w']+", lambda word: generics.get(word[0], word[0]), text)

    def _state(self, answer: Values | None, *, hinted: bool) -> list[str]:
        """Statements that set up the input and, once the premises are proved, the answer."""
        body = list(self._input())
        if answer is None:
            return body
        body += self._asserted(self._situation.premises, None, hinted=hinted)
        body += [f"label {BEFORE}: {{}}"] if self._uses_heap else []
        if self._declaration.kind == Kind.CONSTRUCTOR and self._slots.receiver:
            body.append(f"var {self._slots.receiver.variable} := {self._call()};")
        return [*body, *self._answer(answer)]

    def _input(self) -> Iterator[str]:
        yield from self._reveals
        for slot, value in self._situation.given.items():
            yield from self._declared(slot, value)
        for slot, default in self._situation.defaults.items():
            yield from self._declared(slot, Value(self._speller.text(default)))

    @cached_property
    def _reveals(self) -> list[str]:
        """An opaque function means what its body says, whether or not callers may look."""
        functions = (self._declaration, *definitions_of(self._slots.program, self._declaration))
        return [
            f"reveal {name}();"
            for function in functions
            if function.kind in FUNCTIONS and function.body
            if "opaque" in function.node.source.tokens[function.node.first : function.name_token]
            if (name := self._slots.scope.name(function))
        ]

    def _answer(self, answer: Values) -> Iterator[str]:
        """What the answer leaves unsaid is given any value."""
        given = self._situation.given
        for slot in self._situation.changing:
            yield from [] if slot in answer else [f"modify {slot.variable};"]
        for slot in self._slots.outputs:
            if slot not in answer and self._declaration.kind not in FUNCTIONS:
                yield f"var {slot.variable}: {self._typed(slot.type_text)} := *;"
        for slot, value in answer.items():
            if slot.is_view:
                yield f"{slot.variable} := {value.text};"
            elif slot in given:
                yield from self._filled(slot, value)
            elif value.alias:
                yield f"var {slot.variable} := {value.alias.variable};"
            else:
                yield from self._declared(slot, value)

    def _declared(self, slot: Slot, value: Value) -> Iterator[str]:
        if value.setup:
            yield from value.setup
        elif slot.dimensions and slot.type and value.concrete is not None:
            type = instantiated(slot.type, self._situation.resolved.types).expanded.arguments[0]
            cells = [literal for _, literal in self._cells(slot, value)]
            new = f"var {slot.variable} := new {self._slots.spelled(type)}"
            if slot.dimensions == 1:
                yield f"{new}[] [{', '.join(cells)}];"
                yield from self._contents(slot, value)
            else:
                first = f"(({', '.join('_' * slot.dimensions)}) => {cells[0]})" if cells else ""
                yield f"{new}{self._shape(slot, value)}{first};"
                yield from self._filled(slot, value)
        else:
            ghost = "ghost " if value.is_ghost and self._uses_heap else ""
            yield f"{ghost}var {slot.variable}: {self._typed(slot.type_text)} := {value.text};"

    def _filled(self, slot: Slot, value: Value) -> Iterator[str]:
        if cells := [f"{cell} := {literal};" for cell, literal in self._cells(slot, value)]:
            yield " ".join(cells)
        yield from self._contents(slot, value)

    def _contents(self, slot: Slot, value: Value) -> Iterator[str]:
        if slot.dimensions == 1:
            yield f"assert {slot.variable}[..] == {_operand(value.text)};"

    def _shape(self, slot: Slot, value: Value) -> list[int]:
        if value.concrete is UNKNOWN:
            raise Unsupported("an array's cells are not known")
        return shape(value.concrete, slot.dimensions)

    def _cells(self, slot: Slot, value: Value) -> Iterator[tuple[str, str]]:
        """Each cell of an array, and its value."""
        for indices in product(*map(range, self._shape(slot, value))):
            cell, type = value.concrete, self._situation.type_of(slot)
            for index in indices:
                cell, type = cell[index], type and type.arguments[0]
            yield f"{slot.variable}{list(indices)}", self._situation.literals.of(cell, type)

    def _asserted(
        self, conditions: Sequence[Condition], answer: Values | None, *, hinted: bool
    ) -> Iterator[str]:
        for condition in conditions:
            yield from self._hints(condition, answer) if hinted else ()
            yield assertion(condition.node, self._text(condition, answer))

    def _speller_for(self, condition: Condition, answer: Values | None) -> Speller:
        if answer is None:
            return replace(self._speller, has_label=False)
        slots = () if condition.defines else (*self._slots.outputs, *answer)
        renamed = {node: slot.variable for slot in slots for node in slot.nodes}
        return replace(self._speller, renamed=renamed)

    def _text(self, condition: Condition, answer: Values | None) -> str:
        if slot := condition.defines:
            return f"{self._defined(condition)} == {slot.variable}"
        return self._speller_for(condition, answer).text(condition.node)

    def _defined(self, condition: Condition) -> str:
        is_body = condition.node is self._declaration.body
        return self._call() if is_body else self._speller.text(condition.node)

    def _hints(self, condition: Condition, answer: Values | None) -> list[str]:
        situation = self._situation
        steps, speller = situation.steps(condition, answer), self._speller_for(condition, answer)
        found = hints(steps, speller, situation.bindings(answer))
        if answer and (slot := condition.defines):
            values = situation.computed(condition, answer), answer[slot].concrete
            literals = Literals(self._slots.program, self._slots.scope, standalone=True)
            if UNKNOWN not in values and values[0] != values[1]:
                with suppress(Unsupported):
                    sides, type = (self._defined(condition), slot.variable), situation.type_of(slot)
                    found += differences(*sides, *values, type=type, literals=literals)
        return list(map(_Hint, found))

    def _attempt(self, body: Iterable[str], *, is_method: bool | None = None) -> Attempt:
        statements = tuple(_without_repeated_assertions(body))
        draft = Draft(self._beside, induction=False, body=statements)
        if self._uses_heap if is_method is None else is_method:
            needs = (self._declaration.name, *self._situation.resolved.needs)
            diverges = any(self._slots.program[name].may_diverge for name in needs)
            draft = Draft(self._beside, "method", decreases=("*",) * diverges, body=statements)
        member = self._declaration.node.name.replace("_ctor", "constructor")
        label = f"{member}_example" if self._slots.owner else "example"
        return Attempt(draft, label, RESOURCES)


def without_unreadable_hints(program: Program, attempt: Attempt) -> Attempt | None:
    """The proof less the hints that Dafny cannot resolve, or None if they are not at fault.

    Outside its own function, a term may name what is hidden, or leave a type parameter open.
    """
    anchor = attempt.beside.node
    for _ in range(MOST_MENDINGS):
        body, text = attempt.draft.body or (), attempt.draft.written("DafcheckHinted")
        edits = {anchor.source: [anchor.followed(f"\n{text}\n")]}
        if not (errors := try_edited(program, edits, []).verification.early_errors):
            return attempt
        # The text ends with a line for each statement, and then its closing brace.
        first = anchor.source.lines[anchor.last] + text.count("\n") + 1 - len(body)
        faulty = {error.location.line - first for error in errors}
        kept = [s for at, s in enumerate(body) if at not in faulty or not isinstance(s, _Hint)]
        if len(kept) == len(body):
            break
        attempt = replace(attempt, draft=replace(attempt.draft, body=tuple(kept)))
    return None


def _without_repeated_assertions(statements: Iterable[str]) -> Iterator[str]:
    """An assertion is left out if it was made since the last statement of another kind."""
    made: set[str] = set()
    for statement in statements:
        if not statement.lstrip().startswith("assert "):
            made.clear()
        if statement not in made:
            yield statement
        made.add(statement)


def _operand(text: str) -> str:
    is_simple = re.fullmatch(r"-?[\w.]+|\[[^\[\]]*\]", text)
    return text if is_simple else f"({text})"
