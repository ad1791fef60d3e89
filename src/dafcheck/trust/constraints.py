"""What the constraint of a generic type can tell about its arguments, and who uses such a type."""

from collections.abc import Callable, Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import ranging_variables
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import Type
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind

CONSTRAINED = (Kind.SUBSET_TYPE, Kind.NEWTYPE)
_TYPES = (*CONSTRAINED, Kind.DATATYPE, Kind.CODATATYPE, Kind.CLASS, Kind.TRAIT, Kind.TYPE_SYNONYM)
_HARMLESS_IN_A_PARAMETER = frozenset({"(", ")", ",", "==", "!", "new", "+", "-", "*"})

type Flaw = Callable[[Program, Declaration], bool]


def flawed_type(program: Program, declaration: Declaration, has_flaw: Flaw) -> str | None:
    """The name of a type with this flaw that a declaration is, uses, or uses as part of another."""
    used = (use.name for use in declaration.uses)
    names = (declaration.name, *used, *(name for _, name in declaration.type_arguments))
    types = (name for name in dict.fromkeys(names) if program.index[name].kind in _TYPES)
    return next(filter(None, (_flawed_part(program, (name, has_flaw)) for name in types)), None)


@remembered
def _flawed_part(program: Program, key: tuple[str, Flaw]) -> str | None:
    name, has_flaw = key
    flawed = (part for part in _types_within(program, name) if has_flaw(program, part))
    return next((part.node.name for part in flawed), None)


@remembered
def _types_within(program: Program, name: str) -> list[Declaration]:
    """A type and those that it rests on, outside libraries. One search serves every flaw."""
    parts = (program[one] for one in reach(program, [name]) if program.index[one].kind in _TYPES)
    return [part for part in parts if not part.library]


@remembered
def judges_its_arguments(program: Program, generic: str) -> bool:
    """Whether a constraint or a witness in it can depend on which values an argument has."""
    reached = (program[name] for name in reach(program, [generic]))
    constrained = (one for one in reached if one.kind in CONSTRAINED and one.generics)
    return not all(_is_indifferent(program, one) for one in constrained)


def _is_indifferent(program: Program, constrained: Declaration) -> bool:
    """So it is if it is promised no value of a parameter, and lets no variable range over one."""
    for parameter in constrained.generics:
        if not set(parameter.tokens) <= {parameter.name, *_HARMLESS_IN_A_PARAMETER}:
            return False
    nodes = (n for name in reach(program, [constrained.name]) for n in program[name].node.walk())
    binding = (node for node in nodes if node.kind not in (*CONSTRAINED, Kind.LAMBDA))
    types = (variable.type for node in binding for variable in ranging_variables(node))
    return not any(part.head == "parameter" for type in types if type for part in parts_of(type))


def parts_of(type: Type) -> Iterator[Type]:
    """A type, its arguments, and what each of them stands for, to any depth."""
    yield type
    for inner in (*type.arguments, *([type.base] if type.base else [])):
        yield from parts_of(inner)
