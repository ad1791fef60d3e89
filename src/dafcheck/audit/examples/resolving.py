"""Having Dafny read the values of all a file's examples, in one resolution of a copy of it.

Each example becomes a method that passes its values to a predicate with the declaration's types.
So Dafny checks the types and infers the type parameters, and no value can see a parameter.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from re import findall

from dafcheck.audit.examples import vetting
from dafcheck.audit.examples.example import Example, Written
from dafcheck.audit.examples.slots import Slot, Slots
from dafcheck.audit.examples.vetting import BadExample
from dafcheck.dafny.declaration import CALLABLES, METHODS, Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.scope import INT, instantiated
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.uses import reach
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.proving.ending import Ending
from dafcheck.proving.excerpt import excerpt
from dafcheck.trust.doubts import Doubts
from dafcheck.trust.trusted import Trusted

GIVEN, EXPECT, REJECT = "given", "expect", "reject"

_HOLDER, _SHAPE = "DafcheckExample", "DafcheckShape"

type Asked = tuple[Declaration, Example]


@dataclass(frozen=True)
class Entry:
    """One name of an example, with its value as vetted Dafny text."""

    part: str
    """`GIVEN`, `EXPECT` or `REJECT`."""
    name: str
    text: str
    """For an object, the call of its constructor, without `new`."""
    calls: tuple[str, ...] | None = None
    """For an object, the calls that follow its construction. Anything else has None."""
    setup: tuple[str, ...] = ()
    """The statements that build that object."""
    node: Node | None = None
    """The value, once it is resolved."""

    @property
    def shown(self) -> str:
        return self.text if self.calls is None else "; ".join([f"new {self.text}", *self.calls])

    def slot(self, slots: Slots) -> Slot:
        return slots.given(self.name) if self.part == GIVEN else slots.answered(self.name)


@dataclass(frozen=True)
class Resolved:
    """An example whose values Dafny has read. Its nodes and slots belong to the copy."""

    slots: Slots
    entries: tuple[Entry, ...]
    types: Mapping[str, Type]
    """The type that each type parameter stands for."""
    needs: tuple[str, ...]
    """The declarations that its values name."""


@dataclass
class _Pending:
    slots: Slots
    entries: list[Entry]
    takes_int: bool = False
    """Whether its values failed to settle the type parameters, which are then `int`."""
    expressions: list[tuple[Entry, str]] = field(default_factory=list)
    """Every piece of the user's text that goes into ours."""

    @property
    def anchor(self) -> Declaration:
        return self.slots.owner or self.slots.declaration


def resolve(
    program: Program, asked: Sequence[Asked], trusted: Trusted
) -> list[Resolved | BadExample]:
    """Each example as Dafny read it, or why it is bad. A bad one costs only itself."""
    slots = {declaration: Slots(program, declaration) for declaration in dict(asked)}
    found: dict[int, Resolved | BadExample] = {}
    pending: dict[int, _Pending] = {}
    for number, (declaration, example) in enumerate(asked):
        try:
            pending[number] = _matched(slots[declaration], example)
        except BadExample as fault:
            found[number] = fault
    found |= _unparsed(pending)
    found |= _resolved(program, {n: waiting for n, waiting in pending.items() if n not in found})
    support = _Support(program, trusted)
    for number, resolved in found.items():
        if isinstance(resolved, Resolved):
            found[number] = support.fault(asked[number][0], resolved.needs) or resolved
    return [found[number] for number in range(len(asked))]


@contextmanager
def blaming(part: str, name: str) -> Iterator[None]:
    """Put the place of a value in front of what is found wrong with it."""
    try:
        yield
    except BadExample as fault:
        raise BadExample(f'"{name[:60]}" under "{part}": {fault}') from None


def _matched(slots: Slots, example: Example) -> _Pending:
    pending = _Pending(slots, [])
    for part in (GIVEN, EXPECT, REJECT):
        taken: set[Slot] = set()
        for name, value in getattr(example, part):
            with blaming(part, name):
                slot = Entry(part, name, "").slot(slots)
                if slot in taken:
                    raise BadExample("it already has a value under another name")
                taken.add(slot)
                pending.entries.append(entry := _entry(slots, part, name, slot, value))
                texts = [entry.text, *(entry.calls or ()), *([slot.variable] * slot.is_view)]
                pending.expressions += [(entry, text) for text in texts]
    for slot in slots.inputs:
        has_default = slot.formal and slot.formal.get(Role.DEFAULT)
        if slot.name not in dict(example.given) and not has_default:
            raise BadExample(f'"given" has no value for `{slot.name}`')
    return pending


def _entry(slots: Slots, part: str, name: str, slot: Slot, value: Written) -> Entry:
    if not (slot.is_object and isinstance(value, str)) or value.strip() == "null":
        return Entry(part, name, vetting.spelled(value, slot.type))
    if part != GIVEN:
        raise BadExample(f"name what can be seen of the object, as in `{name}.field`")
    built, *calls = vetting.statements(value)
    if not built.startswith("new ") or not all(text.endswith(")") for text in (built, *calls)):
        raise BadExample("write an object as its constructor and calls: `new Counter(0); Add(2)`")
    setup = [f"var {slot.variable} := {built};"]
    for call in calls:
        results = ", ".join("_" for _ in _method(slots, slot, built, call).outputs)
        setup.append((f"var {results} := " if results else "") + f"{slot.variable}.{call};")
    return Entry(part, name, built.removeprefix("new "), tuple(calls), tuple(setup))


def _method(slots: Slots, slot: Slot, built: str, call: str) -> Declaration:
    """The method of an object that a call names. The object's class may extend the slot's type."""
    name, index = call.partition("(")[0].partition("<")[0].strip(), slots.program.index
    words = findall(r"[\w'?]+", built.partition("(")[0])
    classes = [
        entry.name
        for entry in index.values()
        if entry.kind == Kind.CLASS and entry.name.rpartition(".")[2] in words
    ]
    for owner in (slot.type and slot.type.expanded.declaration, *classes):
        if (member := index.get(f"{owner}.{name}")) and member.kind in METHODS:
            return slots.program[member.name]
    raise BadExample(f"the object has no method `{name[:60]}`")


def _unparsed(pending: Mapping[int, _Pending]) -> dict[int, BadExample]:
    """The examples with a text that is not exactly one allowed expression. Nothing is resolved."""
    faults: dict[int, BadExample] = {}
    while pieces := [
        (number, entry, text)
        for number, waiting in pending.items()
        for entry, text in waiting.expressions
        if number not in faults
    ]:
        lines = (f"function V{at}(): int {{ {text} }}" for at, (*_, text) in enumerate(pieces))
        parsed = Program(Project.of_text("\n".join(lines)))
        if parsed.errors:
            # After a parse error, the later ones may be anywhere.
            error = parsed.errors[0]
            number, entry, _ = pieces[min(max(error.location.line, 1), len(pieces)) - 1]
            faults[number] = _at(entry, f"it is not a Dafny expression ({error.message})")
            continue
        functions = [node for node in parsed.syntax().walk() if node.kind == Kind.FUNCTION]
        for (number, entry, _), function in zip(pieces, functions, strict=True):
            try:
                with blaming(entry.part, entry.name):
                    vetting.check_tree(function[Role.BODY])
            except BadExample as fault:
                faults.setdefault(number, fault)
        break
    return faults


def _at(entry: Entry | None, complaint: str) -> BadExample:
    return BadExample(
        f'"{entry.name[:60]}" under "{entry.part}": {complaint}' if entry else complaint
    )


def _resolved(program: Program, pending: dict[int, _Pending]) -> dict[int, Resolved | BadExample]:
    found: dict[int, Resolved | BadExample] = {}
    while pending:
        copy, lines = _copy(program, pending)
        if copy.resolve():
            return found | _read(copy, pending)
        blamed = [(*lines[e.location], e.message) for e in copy.errors if e.location in lines]
        first = {number: (entry, message) for number, entry, message in reversed(blamed)}
        if not first and len(pending) > 1:
            alone = (_resolved(program, {number: pending[number]}) for number in pending)
            return found | {number: one for part in alone for number, one in part.items()}
        first = first or dict.fromkeys(pending, (None, copy.errors[0].message))
        for number, (entry, message) in first.items():
            waiting = pending[number]
            if waiting.slots.generics and not waiting.takes_int:
                waiting.takes_int = True
            else:
                found[number] = _at(entry, f"it does not resolve ({message})")
                del pending[number]
    return found


def _copy(
    program: Program, pending: Mapping[int, _Pending]
) -> tuple[Program, dict[Location, tuple[int, Entry | None]]]:
    """The program with a holder for each example, and what each line of those is for."""
    edits: dict[Source, list[Edit]] = defaultdict(list)
    added: dict[Source, int] = defaultdict(int)
    lines: dict[Location, tuple[int, Entry | None]] = {}
    places = {number: _place(program, waiting.anchor) for number, waiting in pending.items()}
    for number, node in sorted(places.items(), key=lambda item: item[1].last):
        source, holder = node.source, list(_holder(number, pending[number]))
        edits[source].append(node.followed("".join(f"\n{text}" for _, text in holder) + "\n"))
        first = source.lines[node.last] + added[source] + 1
        for line, (entry, _) in enumerate(holder, first):
            lines[Location(source.name, line)] = number, entry
        added[source] += len(holder) + 1
    project = excerpt(program, [source.name for source in edits])
    for source, changes in edits.items():
        project = project.with_text(source.name, source.edited(changes))
    return Program(project), lines


def _place(program: Program, anchor: Declaration) -> Node:
    """What a module inherits is written elsewhere, so one of the module's own stands in."""
    names = (name for name in program.index if name.rpartition(".")[0] == anchor.module)
    siblings = (program[name] for name in names) if anchor.inherited else ()
    return next((sibling for sibling in siblings if not sibling.inherited), anchor).node


def _holder(number: int, pending: _Pending) -> Iterator[tuple[Entry | None, str]]:
    """The lines of the predicate and the method for one example, each with its entry."""
    slots = pending.slots
    paired = [(entry, entry.slot(slots)) for entry in pending.entries]
    typed = [(entry, slot) for entry, slot in paired if not slot.is_view]
    types = [_written_type(slots, slot, entry) for entry, slot in typed]
    words = findall(r"[\w'?]+", " ".join(types))
    generics = [generic.text.lstrip("+-*!") for generic in slots.generics if generic.name in words]
    declared = f"<{', '.join(generics)}>" if generics else ""
    chosen = f"<{', '.join('int' for _ in generics)}>" if generics and pending.takes_int else ""
    formals = ", ".join(f"value{at}: {type}" for at, type in enumerate(types))
    yield None, f"ghost predicate {_SHAPE}{number}{declared}({formals}) {{ true }}"
    yield None, f"method {_HOLDER}{number}() decreases * {{"
    yield from ((entry, line) for entry in pending.entries for line in entry.setup)
    yield None, f"assert {_SHAPE}{number}{chosen}("
    for at, (entry, slot) in enumerate(typed):
        yield entry, ("," if at else "") + (slot.variable if entry.setup else f"({entry.text})")
    yield None, ");"
    built = {slot.variable for entry, slot in typed if entry.setup}
    for slot in filter(None, (slots.receiver, *slots.outputs)) if len(typed) < len(paired) else ():
        if slot.is_object and slot.variable not in built:
            plain = slots.spelled(instantiated(slot.type)) if slot.type else ""
            yield None, f"var {slot.variable}: {plain} := *;"
    for entry, slot in paired:
        if slot.is_view:
            yield entry, f"assert {slot.variable} == ({entry.text});"
    yield None, "}"


def _written_type(slots: Slots, slot: Slot, entry: Entry) -> str:
    """The type of a slot's values, which for an array are sequences."""
    if slot.type and slot.type.head == "int" and entry.part == GIVEN:
        # The requirement may cover a number that the parameter's type cannot hold.
        return "real" if vetting.is_fraction(entry.text) else slot.type_text
    if not (slot.dimensions and slot.type) or entry.text == "null":
        return slot.type_text
    element = slots.spelled(slot.type.expanded.arguments[0])
    return "seq<" * slot.dimensions + element + ">" * slot.dimensions


def _read(copy: Program, pending: Mapping[int, _Pending]) -> dict[int, Resolved | BadExample]:
    names = dict.fromkeys(waiting.slots.declaration.name for waiting in pending.values())
    slots = {name: Slots(copy, copy[name]) for name in names}
    found: dict[int, Resolved | BadExample] = {}
    for number, waiting in pending.items():
        declaration = waiting.slots.declaration
        holder = copy[".".join(filter(None, [declaration.module, f"{_HOLDER}{number}"]))]
        try:
            found[number] = _values(slots[declaration.name], waiting.entries, holder)
        except BadExample as fault:
            found[number] = fault
    return found


def _values(slots: Slots, entries: Sequence[Entry], holder: Declaration) -> Resolved:
    assert holder.body
    call, *views = (
        statement[Role.EXPRESSION]
        for statement in holder.body.children
        if statement.kind == Kind.ASSERT
    )
    arguments, compared = iter(call.all(Role.ARGUMENTS)), (view[Role.SECOND] for view in views)
    hidden = {slot.variable for slot in (*slots.inputs, *slots.outputs)}
    types: dict[str, Type] = {}
    resolved = []
    for entry in entries:
        slot = entry.slot(slots)
        node = next(compared if slot.is_view else arguments)
        for part in node.walk():
            if part.kind == Kind.NAME and part.name in hidden and (part.target or "")[:1] != "$":
                raise _at(entry, f"`{part.name}` is also the name of a parameter or a result")
        actual = node.type
        for _ in range(slot.dimensions - 1 if entry.text != "null" else 0):
            actual = actual and actual.expanded.arguments[0]
        _unify(slot.type, actual, types)
        resolved.append(replace(entry, node=node))
    needs = dict.fromkeys(use.name for use in holder.uses if _SHAPE not in use.name)
    chosen = {generic.name: types.get(generic.name, INT) for generic in slots.generics}
    return Resolved(slots, tuple(resolved), chosen, tuple(needs))


def _unify(formal: Type | None, actual: Type | None, types: dict[str, Type]) -> None:
    """Note in `types` what each type parameter in `formal` stands for in `actual`."""
    if formal and actual:
        formal = formal.expanded
        if formal.head == "parameter":
            types.setdefault(formal.text, actual.expanded)
        for pair in zip(formal.arguments, actual.expanded.arguments, strict=False):
            _unify(*pair, types)


class _Support:
    """Checks that values use nothing unproved, since Dafny believes the contracts of all they call.

    What the declaration itself rests on is the audit's to verify and to report.
    """

    def __init__(self, program: Program, trusted: Trusted) -> None:
        self._program = program
        self._doubts = Doubts(program, trusted)
        self._endings: dict[str, Ending] = {}

    def fault(self, declaration: Declaration, needs: Sequence[str]) -> BadExample | None:
        program = self._program
        own = reach(program, [declaration.name]) if needs else {}
        added = [name for name in reach(program, needs) if name not in own]
        for name in added:
            if doubt := self._doubts.about(name):
                return BadExample(f"a value uses `{name}`, which rests on {doubt}")
        proofs = [name for name in added if program[name].kind in CALLABLES]
        if fresh := [name for name in proofs if name not in self._endings]:
            batches = program.verify(fresh, resource_limit=RESOURCE_LIMIT).batches
            for name in fresh:
                self._endings[name] = Ending.of(b for b in batches if b.declaration == name)
        for name in proofs:
            if self._endings[name] is not Ending.PROVED:
                return BadExample(f"a value uses `{name}`, which Dafny does not verify")
        return None
