"""What a model that drafts examples may see of a declaration: its signature and its types.

Each text is written afresh from names and types. Nothing here reads a clause or a body, so
neither can reach the model.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from dafcheck.dafny.declaration import FUNCTIONS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.scope import Scope
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import indented, parameter, text

_STORED = (Kind.FIELD, Kind.CONSTANT)


@dataclass(frozen=True)
class Signature:
    """A declaration with no clause and no body, and the definitions of the types in it."""

    text: str
    types: tuple[str, ...] = ()


@dataclass(frozen=True)
class BlindClaim:
    """All that a drafter is given. It has no field that could hold a contract."""

    requirement: str
    signature: Signature


def signature_of(program: Program, declaration: Declaration) -> Signature:
    """The blind view of a declaration. This runs in a worker."""
    scope = Scope(program, declaration)
    written = _heading(declaration)
    waiting = list(_types_in(declaration))
    if declaration.owner:
        owner = program[declaration.owner]
        written = f"// A member of {owner.node.name}\n{written}"
        waiting.insert(0, owner.name)
    definitions: dict[str, str] = {}
    for name in waiting:
        if name not in definitions:
            declared = program[name]
            members = _members(scope, declared)
            definitions[name] = _definition(scope, declared, members)
            waiting += (used for shown in (declared, *members) for used in _types_in(shown))
    return Signature(written, tuple(definitions.values()))


def builders_of(program: Program, claimed: Sequence[Declaration]) -> tuple[str, ...]:
    """The classes that these take or belong to, each with its other constructors and methods."""
    scope = Scope(program, claimed[0])
    named = (name for d in claimed for name in (d.owner, *_types_in(d)) if name)
    own = {declaration.name for declaration in claimed}
    definitions = []
    for declared in map(program.__getitem__, dict.fromkeys(named)):
        others = (member for member in _members(scope, declared) if member.name not in own)
        if methods := [member for member in others if member.kind in METHODS]:
            definitions.append(_definition(scope, declared, methods))
    return tuple(definitions)


def _heading(declaration: Declaration) -> str:
    node = declaration.node
    if declaration.kind in _STORED:
        keyword = "var" if declaration.kind == Kind.FIELD else "const"
        return f"{keyword} {node.name}" + (f": {node.type.text}" if node.type else "")
    name = "" if node.name == "_ctor" else f" {node.name}"
    static = "static " if declaration.static and declaration.owner else ""
    heading = f"{static}{declaration.noun}{name}{_generics(declaration)}"
    heading += _formals(declaration.inputs)
    if named := node.all(Role.RESULT):
        return f"{heading}: {_formals(named)}"
    if declaration.kind in FUNCTIONS and node.type:
        return f"{heading}: (result: {node.type.text})"
    return heading + (f" returns {_formals(declaration.outputs)}" if declaration.outputs else "")


def _generics(declaration: Declaration) -> str:
    names = ", ".join(generic.name for generic in declaration.generics)
    return f"<{names}>" if names else ""


def _formals(formals: Iterable[Node]) -> str:
    return f"({', '.join(map(parameter, formals))})"


def _members(scope: Scope, declared: Declaration) -> list[Declaration]:
    """The members with which an object is built and looked at. Other types need none."""
    if declared.kind not in (Kind.CLASS, Kind.TRAIT):
        return []
    shown = {*_STORED, *METHODS, *FUNCTIONS}
    return [member for member in scope.members(declared.name) if member.kind in shown]


def _definition(scope: Scope, declared: Declaration, members: list[Declaration]) -> str:
    node = declared.node
    name = f"{scope.name(declared) or node.name}{_generics(declared)}"
    if constructors := node.all(Role.CONSTRUCTORS):
        return f"datatype {name} = {' | '.join(map(_constructor, constructors))}"
    if declared.kind in (Kind.CLASS, Kind.TRAIT):
        lines = (indented(_heading(member)) for member in members)
        return "\n".join([f"{declared.noun} {name} {{", *lines, "}"])
    keyword = "newtype" if declared.kind == Kind.NEWTYPE else "type"
    if not node.type:
        return f"{keyword} {name}"
    if constraint := node.get(Role.CONSTRAINT):
        variable = node[Role.VARIABLE].name
        return f"{keyword} {name} = {variable}: {node.type.text} | {text(constraint)}"
    return f"{keyword} {name} = {node.type.text}"


def _constructor(constructor: Node) -> str:
    fields = [
        parameter(field) if ":" in field.tokens else field.text
        for field in constructor.all(Role.FIELDS)
    ]
    return constructor.name + (f"({', '.join(fields)})" if fields else "")


def _types_in(declaration: Declaration) -> Iterator[str]:
    """The declared types that its heading or its constructors name."""
    node = declaration.node
    fields = (field for case in node.all(Role.CONSTRUCTORS) for field in case.all(Role.FIELDS))
    for typed in (node, *declaration.inputs, *declaration.outputs, *fields):
        yield from _declared(typed.type)


def _declared(type: Type | None) -> Iterator[str]:
    if type:
        if type.declaration and (type.head != "parameter" or type.base):
            yield type.declaration
        for argument in type.arguments:
            yield from _declared(argument)
