"""The states around one call, in which each field of a record or an object can be varied alone.

A state is a rank for each slot, which picks one of the slot's candidate values. No two of its
objects are the same, and an object holds no other, except arrays.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dafcheck.dafny.program import Program
from dafcheck.dafny.scope import INT, instantiated
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.concrete import Array, Concrete, Record, Unsupported
from dafcheck.evaluation.interpreter import Bindings, Evaluator, type_arguments
from dafcheck.evaluation.machine import OLD, THIS, field_names
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import Values

DEEPEST = 3
"""Records that are nested more deeply than this are varied whole."""

type Ranks = tuple[int, ...]
type _Picker = Callable[[Ranks], Concrete]


@dataclass(frozen=True)
class Instance:
    """An object's fields, before the call and after it. Its name is its identity."""

    name: str
    before: dict[str, Concrete] = field(compare=False, default_factory=dict)
    after: dict[str, Concrete] = field(compare=False, default_factory=dict)


class ObjectEvaluator(Evaluator):
    """The interpreter, which can also read the fields of an `Instance`, and notes what it reads."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.read: list[str] = []
        """The names that the value rests on. A conjunction that fails rests on one part alone."""
        self.passed: set[Node] = set()
        """The conjunctions whose first part held."""

    def forget(self) -> None:
        super().forget()
        self.read, self.passed = [], set()

    def _conjunction(self, node: Node, bindings: Bindings) -> Concrete:
        start = len(self.read)
        if not self._value(node.children[0], bindings):
            return False
        self.passed.add(node)
        middle = len(self.read)
        if not (value := self._value(node.children[-1], bindings)):
            del self.read[start:middle]
        return value

    def _value(self, node: Node, bindings: Bindings) -> Concrete:
        # In a lone `&& p`, the first part is the operator itself.
        if node.operator == "&&" and node.source.tokens[node.children[0].last] != "&&":
            return self._conjunction(node, bindings)
        if node.kind in (Kind.NAME, Kind.DOT_NAME):
            self.read.append(node.name)
        if node.kind == Kind.UNCHANGED and "`" not in node.tokens:
            held = self._values((frame[Role.FRAMED] for frame in node.children), bindings)
            if all(isinstance(one, Instance) for one in held):
                return all(one.before == one.after for one in held)
        if node.kind in (Kind.NAME, Kind.DOT_NAME) and node.target in self._program.index:
            declared = self._program[node.target]
            if declared.owner and not declared.static and is_stored(declared.node):
                head = node.get(Role.HEAD)
                owner = self._value(head, bindings) if head else bindings.get(THIS)
                if isinstance(owner, Instance):
                    fields = owner.before if OLD in bindings else owner.after
                    if node.name in fields:
                        return fields[node.name]
                raise Unsupported("a field has no value")
        return super()._value(node, bindings)


def is_stored(member: Node) -> bool:
    """Whether each object has a value of its own for this member."""
    is_open = member.kind == Kind.CONSTANT and not member.get(Role.DEFINITION)
    return member.kind == Kind.FIELD or is_open


@dataclass(frozen=True)
class Slot:
    variable: str | None
    """The target of the parameter or result that it is part of, or `THIS`."""
    name: str
    """Of its field, if it is one."""
    size: int
    is_outcome: bool
    """Whether the call chooses it."""


@dataclass(frozen=True)
class Place:
    """A variable, a field or an array, with its value on each side of the call."""

    path: str
    node: Node | None
    """Its declaration. None for `this`."""
    type: Type
    before: Concrete | None
    """None for what the call makes."""
    after: Concrete
    holder: str = ""
    """The name of the object that it is a field of."""


class States:
    """Raises `Unsupported` if a parameter or a result has no candidate values."""

    def __init__(self, subject: Subject, values: Values, derived: Sequence[Node]) -> None:
        """The formals in `derived` get no slots, since the contract gives their values."""
        self._subject, self._values = subject, values
        self.slots: list[Slot] = []
        self.is_structured = False
        """Whether any slot is a field."""
        self._places: list[Callable[[Ranks], Place]] = []
        self._roots: dict[str, str | None] = {}
        declaration = subject.declaration
        self._is_constructor = declaration.kind == Kind.CONSTRUCTOR
        if declaration.owner and (self._is_constructor or not declaration.static):
            owner = subject.program[declaration.owner]
            if owner.generics:
                raise Unsupported("`this` has a generic type")
            head = "datatype" if owner.kind == Kind.DATATYPE else "class"
            self._add("this", None, Type(owner.node.name, head, owner.name, (), None, False), THIS)
        for formal in (*declaration.inputs, *declaration.outputs):
            if formal not in derived:
                self._add(formal.name, formal, instantiated(formal.type or INT), formal.target)

    def at(self, ranks: Ranks) -> tuple[list[Place], dict[str | None, Concrete]]:
        """Every place in one state, and the bindings of its variables."""
        places = [place(ranks) for place in self._places]
        held = {place.path: place.after for place in places}
        for place in places:
            if place.holder and place.node:
                held[place.holder].after[place.node.name] = place.after
                if place.before is not None:
                    held[place.holder].before[place.node.name] = place.before
        return places, {target: held[path] for path, target in self._roots.items()}

    def _add(self, path: str, formal: Node | None, type: Type, variable: str | None) -> None:
        self._roots[path] = variable
        is_result = formal in self._subject.declaration.outputs
        if type.head in ("class", "array") and is_result:
            raise Unsupported("a result is an object")
        if type.head == "array":
            self._add_array(path, formal, type, variable, "")
        elif type.head == "class":
            self._add_object(path, formal, type, variable)
        else:
            pick = self._picker(type, variable, "", is_result, DEEPEST)
            self._places.append(
                lambda ranks: Place(
                    path, formal, type, None if is_result else pick(ranks), pick(ranks)
                )
            )

    def _add_object(self, path: str, formal: Node | None, type: Type, variable: str | None) -> None:
        owner = self._subject.program[type.expanded.declaration or type.declaration or ""]
        if owner.kind != Kind.CLASS or owner.generics:
            raise Unsupported("an object may be of more than one class")
        self.is_structured = True
        self._places.append(lambda _: Place(path, formal, type, Instance(path), Instance(path)))
        members = [
            one.node
            for one in self._subject.definitions
            if one.owner == owner.name and not one.static and is_stored(one.node)
        ]
        arrays = [f"{path}.{m.name}" for m in members if m.type and m.type.head == "array"]
        for member in members:
            assert member.type
            if member.type.head == "array":
                self._add_array(f"{path}.{member.name}", member, member.type, variable, path)
            elif member.type.text in ("set<object>", "set<object?>"):
                # A set of objects is taken to be the object's own representation.
                own = frozenset({Instance(path), *(Array(name, (), ()) for name in arrays)})
                self._add_field(path, member, variable, _always(own), [])
            elif choices := self._choices(member.type):
                pick = self._picker(member.type, variable, member.name, False, DEEPEST)
                self._add_field(path, member, variable, pick, choices)

    def _add_field(
        self, holder: str, member: Node, variable: str | None, first: _Picker, later: list[Concrete]
    ) -> None:
        is_made = self._is_constructor and variable == THIS
        may_change = self._subject.declaration.modifies and member.kind == Kind.FIELD
        choices = [None, *(later if may_change and not is_made else ())]
        last = self._slot(choices, variable, member.name, is_outcome=True)

        def place(ranks: Ranks) -> Place:
            before, after = first(ranks), last(ranks)
            return Place(
                f"{holder}.{member.name}",
                member,
                member.type or INT,
                None if is_made else before,
                before if after is None else after,
                holder,
            )

        self._places.append(place)

    def _add_array(
        self, path: str, node: Node | None, type: Type, variable: str | None, holder: str
    ) -> None:
        name = node.name if node and holder else ""
        choices = self._choices(type)
        first = self._slot(choices, variable, name, is_outcome=False)
        later = choices if self._subject.declaration.modifies else []
        last = self._slot([None, *later], variable, name, is_outcome=True)

        def place(ranks: Ranks) -> Place:
            before, after = first(ranks), last(ranks)
            # An array keeps its length.
            cells = before if after is None else (*after, *before[len(after) :])[: len(before)]
            array = Array(path, cells, before)
            return Place(path, node, type, array, array, holder)

        self._places.append(place)

    def _picker(
        self, type: Type, variable: str | None, name: str, is_outcome: bool, depth: int
    ) -> _Picker:
        """A record that has one form gets a slot for each field, and any other value one slot."""
        plain = type
        while plain.base and not plain.is_subset:
            plain = plain.base
        is_record = plain.head == "datatype" and not plain.base and depth
        record = self._subject.program[plain.declaration or ""] if is_record else None
        forms = record.node.all(Role.CONSTRUCTORS) if record else ()
        if not record or len(forms) != 1 or record.kind != Kind.DATATYPE:
            return self._slot(self._choices(type), variable, name, is_outcome=is_outcome)
        self.is_structured = True
        arguments, names = type_arguments(record, plain), field_names(forms[0])
        parts = [
            self._picker(
                instantiated(part.type or INT, arguments),
                variable,
                part.name,
                is_outcome,
                depth - 1,
            )
            for part in forms[0].all(Role.FIELDS)
        ]
        return lambda ranks: Record(forms[0].name, names, tuple(part(ranks) for part in parts))

    def _choices(self, type: Type) -> list[Concrete]:
        return [value.concrete for value in self._values.of(type)]

    def _slot(
        self, choices: Sequence[Concrete], variable: str | None, name: str, *, is_outcome: bool
    ) -> _Picker:
        if not choices:
            raise Unsupported("a type has no candidate values")
        number = len(self.slots)
        self.slots.append(Slot(variable, name, len(choices), is_outcome))
        return lambda ranks: choices[ranks[number]]


def _always(value: Concrete) -> _Picker:
    return lambda _: value


def changes(places: Sequence[Place]) -> Iterator[tuple[str, str]]:
    """The object and the field of each place that the call changes. An array has no field."""
    for place in places:
        if isinstance(place.after, Array):
            yield from [(place.path, "")] if place.after.cells != place.after.old_cells else []
        elif place.holder and place.node and place.before not in (None, place.after):
            yield place.holder, place.node.name


def objects_in(value: Concrete) -> list[str]:
    """The names of the objects that a frame's expression stands for."""
    held = value if isinstance(value, frozenset | tuple) else [value]
    return sorted(one.name for one in held if isinstance(one, Instance | Array))


def before_the_call(bindings: Mapping[str | None, Concrete]) -> Bindings:
    return {**bindings, OLD: True}
