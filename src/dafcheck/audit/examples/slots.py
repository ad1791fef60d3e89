"""The names to which an example may give values, for one declaration."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from dafcheck.audit.examples.vetting import BadExample, expression
from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS, METHODS, Declaration
from dafcheck.dafny.logic import bare, one_line, variables
from dafcheck.dafny.program import Program
from dafcheck.dafny.scope import Scope
from dafcheck.dafny.syntax import Node, Type, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import fresh_name, parameter, result_name
from dafcheck.evaluation.machine import THIS
from dafcheck.text import listed

_TERMS = (Kind.CALL, Kind.DOT_NAME, Kind.SEQ_SELECT, Kind.BINARY, Kind.UNARY)
"""The kinds of term in a lemma's conclusion to which an example may give another value."""


@dataclass(frozen=True)
class Slot:
    """A parameter, a result, a term in a lemma's conclusion, or a view of an object."""

    name: str
    """As an example writes it."""
    variable: str
    """What stands for it in our own Dafny."""
    target: str | None = None
    """Its key among the interpreter's bindings. A view of an object has none."""
    type: Type | None = None
    type_text: str = ""
    formal: Node | None = None
    nodes: tuple[Node, ...] = ()
    """The parts of the conclusion that stand for it."""

    @property
    def dimensions(self) -> int:
        """The number of an array's dimensions, and 0 for anything else."""
        head = self.type.head if self.type else ""
        return int(head.removeprefix("array") or 1) if head.startswith("array") else 0

    @property
    def is_object(self) -> bool:
        return self.type is not None and self.type.head == "class"

    @property
    def is_call(self) -> bool:
        return any(node.kind == Kind.CALL for node in self.nodes)

    @property
    def is_view(self) -> bool:
        """Whether it is something that can be seen of an object, such as `this.count`."""
        return self.target is None


class Slots:
    def __init__(self, program: Program, declaration: Declaration) -> None:
        self.program = program
        self.declaration = declaration
        self.scope = Scope(program, declaration)
        self.owner = program[declaration.owner] if declaration.owner else None
        self.generics = (*(self.owner.generics if self.owner else ()), *declaration.generics)
        self.receiver = self._receiver()
        is_built = declaration.kind == Kind.CONSTRUCTOR
        self.inputs = [self.receiver] if self.receiver and not is_built else []
        self.inputs += map(_of_formal, declaration.inputs)
        self.outputs = list(self._outputs())

    def given(self, name: str) -> Slot:
        """The slot for a key of `given`."""
        for slot in self.inputs:
            if slot.name == name:
                return slot
        raise BadExample(f"there is no such parameter; {_choices(self.inputs)}")

    def answered(self, name: str) -> Slot:
        """The slot for a key of `expect` or `reject`."""
        arrays = [slot for slot in self.inputs if slot.dimensions]
        named = [*self.outputs, *([] if self.declaration.kind in LEMMAS else arrays)]
        for slot in named:
            if slot.name == name:
                return slot
        if self.declaration.kind in FUNCTIONS and name == "result":
            return self.outputs[0]
        if self.declaration.kind in LEMMAS:
            if term := self._terms.get("".join(name.split())):
                return term
            named += dict.fromkeys(slot for slot in self._terms.values() if slot.is_call)
            named += self.inputs
        elif self.declaration.kind in METHODS and (view := self._view(name)):
            return view
        raise BadExample(f"there is no such result; {_choices(named)}")

    def _receiver(self) -> Slot | None:
        owner = self.owner
        if not owner or self.declaration.static:
            return None
        arguments = tuple(
            Type(generic.name, "parameter", None, (), None, False) for generic in owner.generics
        )
        heads = {Kind.CLASS: "class", Kind.TRAIT: "class", Kind.NEWTYPE: "newtype"}
        head = heads.get(Kind(owner.kind), "datatype")
        type = Type(owner.node.name, head, owner.name, arguments, None, False)
        variable = fresh_name(self.declaration, "self")
        return Slot("this", variable, THIS, type, self.spelled(type))

    def _outputs(self) -> Iterator[Slot]:
        declaration = self.declaration
        for formal in declaration.outputs:
            uses = (node for node in walk(declaration.ensures) if node.target == formal.target)
            slot = replace(_of_formal(formal), variable=result_name(declaration, formal))
            is_renamed = slot.variable != slot.name
            yield replace(slot, nodes=tuple(use for use in uses if is_renamed and not use.children))
        if declaration.kind in FUNCTIONS and (type := declaration.node.type):
            own = [formal.target for formal in declaration.inputs]
            calls = tuple(
                node
                for node in walk(declaration.ensures)
                if node.kind == Kind.CALL and node.target == declaration.name
                if node[Role.HEAD].kind == Kind.NAME
                if [bare(part).target for part in node.all(Role.ARGUMENTS)] == own
            )
            if named := declaration.node.get(Role.RESULT):
                yield replace(_of_formal(named), nodes=calls)
            else:
                variable = fresh_name(declaration, "result")
                yield Slot("result", variable, "result", type, self.spelled(type), nodes=calls)

    @cached_property
    def _terms(self) -> dict[str, Slot]:
        """A lemma's parameters and the terms of its conclusion, by their text without spaces."""
        declaration = self.declaration
        alike: dict[tuple[str, ...], list[Node]] = {}
        nodes = list(walk(declaration.ensures))
        callees = {node[Role.HEAD] for node in nodes if node.kind == Kind.CALL}
        for node in nodes:
            if node.kind in _TERMS and node.type and node not in callees:
                alike.setdefault(node.tokens, []).append(node)
        terms = {}
        for number, [first, *others] in enumerate(alike.values(), 1):
            name, type = one_line(first.text), first.type
            assert type
            # The same text is another term where a bound variable hides one of its names.
            same = (first, *(node for node in others if variables(node) == variables(first)))
            variable = fresh_name(declaration, f"term{number}")
            terms["".join(name.split())] = Slot(
                name, variable, name, type, self.spelled(type), nodes=same
            )
        for let in (node for node in nodes if node.kind == Kind.LET and node.operator == ":="):
            for pattern, value in zip(
                let.all(Role.LET_PATTERNS), let.all(Role.LET_VALUES), strict=True
            ):
                if not pattern.all(Role.COMPONENTS) and (
                    term := terms.get("".join(one_line(value.text).split()))
                ):
                    terms.setdefault(pattern.tokens[0], term)
        for formal in declaration.inputs:
            uses = (node for node in walk(declaration.ensures) if node.target == formal.target)
            variable = fresh_name(declaration, f"{formal.name}'")
            slot = replace(_of_formal(formal), variable=variable, target=variable, formal=None)
            terms[formal.name] = replace(slot, nodes=tuple(u for u in uses if not u.children))
        return terms

    def _view(self, name: str) -> Slot | None:
        """A key such as `this.count`, `account.Total()`, or `count` for a member of `this`."""
        first, _, rest = name.partition(".")
        objects = [self.receiver, *self.inputs, *self.outputs]
        for slot in objects:
            if slot and slot.is_object and slot.name == first and rest:
                return Slot(name, f"{slot.variable}.{expression(rest)}")
        if self.owner and self.receiver and self.receiver.is_object:
            member = first.partition("(")[0].partition("[")[0]
            if f"{self.owner.name}.{member}" in self.program.index:
                return Slot(name, f"{self.receiver.variable}.{expression(name)}")
        return None

    def spelled(self, type: Type) -> str:
        return self.scope.type(type) or type.text


def _of_formal(formal: Node) -> Slot:
    type_text = one_line(parameter(formal).partition(": ")[2])
    return Slot(formal.name, formal.name, formal.target, formal.type, type_text, formal)


def _choices(slots: list[Slot]) -> str:
    names = [f"`{slot.name}`" for slot in slots[:12]]
    return f"write {listed(names, 'or')}" if names else "the declaration has none"
