"""The interpreter's rules for names, calls and lambdas."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation import operators
from dafcheck.evaluation.concrete import (
    Array,
    Concrete,
    Map,
    Record,
    Unsupported,
    contents,
    require,
)
from dafcheck.evaluation.machine import OLD, THIS, Bindings, Machine, field_names

DEEPEST_CALL = 40


class _Signature(NamedTuple):
    formals: Sequence[Node]
    premises: Sequence[Node]
    body: Node | None
    is_generic: bool


class Calls(Machine):
    def __init__(self, program: Program, effort: int = 1) -> None:
        super().__init__(program, effort)
        self._results: dict[tuple[object, ...], tuple[Concrete, bool]] = {}
        """The result of each call so far, and whether it was guessed."""
        self._signature = cache(self._signature_of)
        self._constructor = cache(self._constructor_of)
        self._arguments = cache(self._arguments_of)

    def _name(self, node: Node, bindings: Bindings) -> Concrete:
        if node.target and node.target[0] == "$":
            return value_of(bindings, node.target)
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
        owner = self._value(head, bindings) if head else value_of(bindings, THIS)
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
        names = field_names(constructor)
        if len(names) != len(fields):
            raise Unsupported("a field is left to its default")
        return self._weighed(Record(constructor.name, names, tuple(fields)))

    def _receiver(self, member: Declaration, node: Node, bindings: Bindings) -> Bindings:
        """Objects have no values here, so a member of a class must do without its receiver."""
        kept: dict[str | None, Concrete] = {k: bindings[k] for k in (THIS, OLD) if k in bindings}
        if member.owner and not member.static and node.children:
            kept[THIS] = self._value(node[Role.HEAD], bindings)
        return kept

    def _apply(self, node: Node, bindings: Bindings) -> Concrete:
        head = node.children[0]
        if constructor := self._constructor(head):
            self.steps += 1
            self.visited.add(head)
            return self._constructed(constructor, self._passed(node, bindings))
        callee = self._value(head, bindings)
        return callee(*self._passed(node, bindings))

    def _passed(self, call: Node, bindings: Bindings) -> list[Concrete]:
        """The values of a call's arguments. A default may mention the other parameters."""
        given, defaulted = self._arguments(call)
        if not defaulted:
            return self._values(given.values(), bindings)
        values = {formal.target: self._value(given[formal], bindings) for formal in given}
        for formal in defaulted:
            values[formal.target] = self._value(formal[Role.DEFAULT], values)
        in_order = sorted([*given, *defaulted], key=lambda formal: formal.first)
        return [values[formal.target] for formal in in_order]

    def _arguments_of(self, call: Node) -> tuple[Mapping[Node, Node], Sequence[Node]]:
        """The argument for each parameter in order, and the parameters left to their defaults."""
        given, tokens = call.all(Role.ARGUMENTS), call.source.tokens
        callee = self._constructor(call[Role.HEAD])
        if not callee and call.target and call.target[0] != "$":
            declared = self._program[call.target]
            is_named = declared.kind in FUNCTIONS and call[Role.HEAD].kind != Kind.CALL
            callee = declared.node if is_named else None
        if not callee:
            return {argument: argument for argument in given}, ()
        formals = callee.all(Role.FIELDS, Role.INPUTS)
        named = {tokens[node.first - 2]: node for node in given if tokens[node.first - 1] == ":="}
        placed = dict(zip(formals, given[: len(given) - len(named)], strict=False))
        placed |= {formal: named[formal.name] for formal in formals if formal.name in named}
        return placed, [formal for formal in formals if formal not in placed]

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
            raise Unsupported("a function has no body")
        if self._depth >= DEEPEST_CALL * self._effort:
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


def value_of(bindings: Bindings, target: str) -> Concrete:
    if target not in bindings:
        raise Unsupported("a variable has no value")
    return bindings[target]


def _identity(value: Concrete) -> object:
    """What a call is remembered by. One array holds other cells from one case to the next."""
    return (value.name, value.cells, value.old_cells) if type(value) is Array else value
