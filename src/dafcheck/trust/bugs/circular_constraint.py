"""Which values a type has can depend, through a constraint or a witness, on that very type.

Dafny forbids such a cycle, but does not see one that runs through a type argument. The type can
then be taken to have a value though it has none, or have two values just if it has only one.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import Type
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, unconditional_proofs

_CONSTRAINED = (Kind.SUBSET_TYPE, Kind.NEWTYPE)
_TYPES = (*_CONSTRAINED, Kind.DATATYPE, Kind.CODATATYPE)
_HARMLESS_IN_A_PARAMETER = frozenset({"(", ")", ",", "==", "!", "new", "+", "-", "*"})


def _find(site: Site) -> Iterator[Hazard]:
    program, declaration = site.program, site.declaration
    used = (use.name for use in declaration.uses)
    for name in (declaration.name, *used, *(name for _, name in declaration.type_arguments)):
        if program.index[name].kind in _TYPES and _is_circular(program, name):
            yield Hazard(BUG, declaration.node, (), program[name].node.name)
            return


@remembered
def _is_circular(program: Program, name: str) -> bool:
    """Whether it, or a type that it is made from, is defined in terms of itself."""
    reached = (program[one] for one in reach(program, [name]) if program.index[one].kind in _TYPES)
    return any(_is_in_a_cycle(program, one) for one in reached if not one.library)


@remembered
def _is_in_a_cycle(program: Program, declared: Declaration) -> bool:
    if declared.kind in _CONSTRAINED:
        used = {use.name for use in declared.uses} | {name for _, name in declared.type_arguments}
        return declared.name in reach(program, used - {declared.name})
    variants = declared.node.all(Role.CONSTRUCTORS)
    types = (field.type for variant in variants for field in variant.all(Role.FIELDS))
    for part in (part for type in types if type for part in _parts(type)):
        if part.declaration and part.arguments and _judges_its_arguments(program, part.declaration):
            inner = (inner for argument in part.arguments for inner in _parts(argument))
            if declared.name in reach(
                program, [one.declaration for one in inner if one.declaration]
            ):
                return True
    return False


@remembered
def _judges_its_arguments(program: Program, generic: str) -> bool:
    """Whether a constraint or a witness in it can depend on which values an argument has."""
    reached = (program[name] for name in reach(program, [generic]))
    constrained = (one for one in reached if one.kind in _CONSTRAINED and one.generics)
    return not all(_is_indifferent(program, one) for one in constrained)


def _is_indifferent(program: Program, constrained: Declaration) -> bool:
    """So it is if it is promised no value of a parameter, and binds no variable to one."""
    for parameter in constrained.generics:
        if not set(parameter.tokens) <= {parameter.name, *_HARMLESS_IN_A_PARAMETER}:
            return False
    nodes = (n for name in reach(program, [constrained.name]) for n in program[name].node.walk())
    inner = (part for node in nodes if node.kind not in _CONSTRAINED for part in node.children)
    types = (variable.type for variable in inner if variable.kind == Kind.BOUND_VARIABLE)
    return not any(part.head == "parameter" for type in types if type for part in _parts(type))


def _parts(type: Type) -> Iterator[Type]:
    yield type
    for inner in (*type.arguments, *([type.base] if type.base else [])):
        yield from _parts(inner)


BUG = Bug(
    issue=None,
    find=_find,
    pattern="a type `{subject}` with a circular constraint, from which Dafny derives a paradox",
    advice="`{subject}` has a constraint or a witness that depends on its own type, and from that "
    "Dafny can prove what is false; use the plain base type, and state the constraint in a "
    "predicate",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        ghost function Any<T(00)>(): T { var t: T :| true; t }
        type Filled<T(00)> = s: seq<T> | |s| > 0 ghost witness [Any<T>()]
        datatype Endless = Endless(inner: Filled<Endless>)
        lemma Never(e: Endless) ensures false { Never(e.inner[0]); }
        lemma Goal() ensures false { Never(Any<Endless>()); }""",
)
