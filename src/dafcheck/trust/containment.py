"""What the values of a type can hold, through fields, type arguments and traits.

Dafny's own checks of a type's size stop at some of these, and two of its bugs come from that.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import Type
from dafcheck.dafny.vocabulary import Kind, Role

DEEPEST = 6
"""Type arguments are cut off below this, since a recursive type can make them grow for ever."""
_MEMBERS = CALLABLES | {Kind.CONSTANT, Kind.FIELD}


class Shape(NamedTuple):
    """A type without its synonyms and constraints. Equal types have equal shapes."""

    head: str
    """As in `Type`. It is `any` for a value of any one of the arguments."""
    declaration: str | None = None
    arguments: tuple["Shape", ...] = ()


class Held(NamedTuple):
    shape: Shape
    is_domain: bool
    """Whether the way to it leads left of an arrow, or into an `iset` or the keys of an `imap`."""


def shape_of(type: Type, bound: Mapping[str, Shape] | None = None) -> Shape:
    """The shape of a type, with those of `bound` in the place of its type parameters."""
    type = type.expanded
    if type.head == "parameter" and bound is not None:
        return bound.get(type.text, Shape("parameter"))
    arguments = tuple(_cut(shape_of(argument, bound), DEEPEST) for argument in type.arguments)
    return Shape(type.head, type.declaration, arguments)


def _cut(shape: Shape, depth: int) -> Shape:
    return shape._replace(arguments=tuple(_cut(a, depth - 1) for a in shape.arguments if depth))


@remembered
def contents(program: Program, shape: Shape) -> frozenset[Held]:
    """All that a value of this shape can hold for its whole life, to any depth."""
    found = [Held(shape, False)]
    seen = set(found)
    for outer in found:
        for part in _parts(program, outer.shape):
            if (held := Held(part.shape, part.is_domain or outer.is_domain)) not in seen:
                seen.add(held)
                found.append(held)
    return frozenset(seen)


def _parts(program: Program, shape: Shape) -> Iterator[Held]:
    if not shape.declaration:
        domains = {"arrow": len(shape.arguments) - 1, "iset": 1, "imap": 1}.get(shape.head, 0)
        yield from (Held(part, at < domains) for at, part in enumerate(shape.arguments))
        return
    declared = program[shape.declaration]
    yield from _fields(program, declared, shape.arguments)
    # The tree does not have the type arguments of `extends`, so each may be any type at hand.
    extended = traits_of(program, declared.name)
    at_hand = (Shape(_head(program[name]), name) for name in _in_headers(program, declared.name))
    anything = Shape("any", None, (*shape.arguments, *(s for s in at_hand if s[1] not in extended)))
    for trait in (program[name] for name in extended):
        yield from _fields(program, trait, (anything,) * len(trait.generics))
    for name in types_of(program) if declared.kind == Kind.TRAIT else ():
        if declared.name in traits_of(program, name):
            is_alike = len(program[name].generics) == len(shape.arguments)
            yield Held(Shape(_head(program[name]), name, shape.arguments * is_alike), False)


def _fields(
    program: Program, declared: Declaration, arguments: tuple[Shape, ...]
) -> Iterator[Held]:
    """Its constants and its constructors' fields, an iterator's parameters, or its base type."""
    node = declared.node
    members = members_of(program, declared.name)
    constants = (program[name] for name in members if program.index[name].kind == Kind.CONSTANT)
    fields = [
        node,
        *declared.inputs,
        *(field for variant in node.all(Role.CONSTRUCTORS) for field in variant.all(Role.FIELDS)),
        *(constant.node for constant in constants if not constant.static),
    ]
    bound = dict(zip((generic.name for generic in declared.generics), arguments, strict=False))
    return (Held(shape_of(field.type, bound), False) for field in fields if field.type)


def _head(declared: Declaration) -> str:
    heads: dict[str, str] = {Kind.DATATYPE: "datatype", Kind.CODATATYPE: "datatype"}
    return heads.get(declared.kind, "class")


def members_of(program: Program, name: str) -> list[str]:
    """The names of the members of a type. Any other declaration has none."""
    return _members(program, None).get(name, [])


@remembered
def _members(program: Program, _key: None) -> Mapping[str, list[str]]:
    """The names of the members, by the name of the type or module that has them."""
    found = defaultdict(list)
    for entry in program.index.values():
        if entry.kind in _MEMBERS:
            found[entry.name.rpartition(".")[0]].append(entry.name)
    return found


def types_of(program: Program) -> list[str]:
    """The names of all the types that a program declares."""
    return [entry.name for entry in program.index.values() if entry.kind not in _MEMBERS]


@remembered
def traits_of(program: Program, name: str) -> frozenset[str]:
    """The traits that a type extends, and perhaps some that it only passes to those."""
    return frozenset(n for n in _in_headers(program, name) if program[n].kind == Kind.TRAIT)


@remembered
def _in_headers(program: Program, name: str) -> tuple[str, ...]:
    """The types named after its `extends`, and after that of each trait among them."""
    found = [name]
    for declared in (program[known] for known in found):
        if (declared.name == name or declared.kind == Kind.TRAIT) and _extends(declared):
            named = dict.fromkeys(u.name for u in declared.uses if u.token == declared.name_token)
            found += [new for new in named if new not in found]
    return tuple(found[1:])


def _extends(declared: Declaration) -> bool:
    return "extends" in declared.node.tokens or declared.refines is not None
