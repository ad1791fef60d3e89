"""What Dafny takes on trust: escape hatches, missing bodies, and what rests on them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.uses import possible_calls
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.constraints import parts_of
from dafcheck.trust.emptiness import has_empty_type, reaches_empty_type
from dafcheck.trust.trusted import Acceptance, Trusted


class Hatch(Enum):
    """A way to have Dafny accept what it has not proved. Each value completes "it rests on"."""

    ASSUME = "an `assume`"
    EXPECT = "an `expect`, which is checked only when the program runs"
    AXIOM = "an `{:axiom}`"
    UNCHECKED = "an attribute that switches verification off"
    ONLY = "an `{:only}`, which switches off the verification of everything else"
    NO_BODY = "a declaration with no body, whose contract nothing proves"
    BODYLESS_LOOP = "a loop with no body, whose invariants nothing proves"
    BODYLESS_FORALL = "a `forall` statement with no body, whose conclusion nothing proves"
    EXTERN = "the contract of external code, which Dafny cannot check"
    ABSTRACT = "a contract that is left for an implementation to prove"
    DIVERGENCE = "`decreases *`, so it holds only if the code ever finishes"
    RECURSION = (
        "a recursion through a trait of another module, whose termination Dafny does not check"
    )

    @property
    def label(self) -> str:
        """Its name in reports, such as `no-body`."""
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Assumption:
    hatch: Hatch
    source: Source
    token: int
    is_of_body: bool = False
    """Whether what is assumed is a missing body, which an override or a refinement can supply."""
    needs_empty_argument: bool = False
    """Whether it is harmless unless a type with no values is put for a type parameter."""
    is_released: bool = True
    """Whether version 0.1.0 found it too. Stored replies hash the findings of that version."""

    @property
    def location(self) -> Location:
        return self.source.location(self.token)


_KEYWORDS = {"assume": Hatch.ASSUME, "expect": Hatch.EXPECT}
_ATTRIBUTES = {
    **dict.fromkeys(("axiom", "@Axiom"), Hatch.AXIOM),
    **dict.fromkeys(("only", "@VerifyOnly"), Hatch.ONLY),
    **dict.fromkeys(("verify", "@Verify", "selective_checking"), Hatch.UNCHECKED),
}
HATCH_ATTRIBUTES = frozenset(_ATTRIBUTES)
_LOOPS = (Kind.WHILE, Kind.FOR)


def escape_hatches(tree: Node) -> Iterator[Assumption]:
    """Those written anywhere in a tree, resolved or not. A missing body of its own is not one."""
    for node in tree.walk():
        if hatch := _hatch(node):
            yield Assumption(hatch, node.source, node.first)
        if node.kind == Kind.ATTRIBUTE or (node is tree and node.role == Role.MEMBERS):
            continue  # The name of an attribute may be a keyword, and a type's members are apart.
        # `:| assume` and `:- assume` have no node, so these are looked for among the tokens.
        for part in node.parts():
            if isinstance(part, int) and node.source.tokens[part] in _KEYWORDS:
                yield Assumption(_KEYWORDS[node.source.tokens[part]], node.source, part)


def _hatch(node: Node) -> Hatch | None:
    if node.kind == Kind.ATTRIBUTE:
        switched_on = node.tokens in (("{:", "verify", "true", "}"), ("{:", "verify", "}"))
        switched_on |= node.tokens == ("@", "Verify", "(", "true", ")")
        return None if switched_on else _ATTRIBUTES.get(node.name)
    if node.kind in _LOOPS and not node.get(Role.BODY):
        return Hatch.BODYLESS_LOOP
    if node.kind == Kind.FORALL_STATEMENT and not node.get(Role.BODY):
        return Hatch.BODYLESS_FORALL
    if node.gives_up_termination:
        return Hatch.DIVERGENCE
    return None


def assumptions(program: Program, declaration: Declaration) -> list[Assumption]:
    """What one declaration takes on trust itself, whatever it calls."""
    found = list(escape_hatches(declaration.node))
    here = (declaration.node.source, declaration.name_token)
    if "verify false" in declaration.enclosing_attributes:
        found.append(Assumption(Hatch.UNCHECKED, *here))
    if _recurs_across_modules(program, declaration):
        found.append(Assumption(Hatch.RECURSION, *here, is_released=False))
    if not _lacks_body(declaration):
        return found
    # With no body, `{:axiom}` only silences the warning, so the missing body speaks for both.
    found = [assumption for assumption in found if assumption.hatch is not Hatch.AXIOM]
    missing = Assumption(_missing_body(program, declaration), *here, is_of_body=True)
    results = _results(declaration)
    named = [type.declaration for type in results if type.declaration]
    if declaration.ensures or reaches_empty_type(program, named):
        return [*found, replace(missing, is_released=declaration.kind != Kind.CONSTANT)]
    # A result's type is a promise too, where it may have no values.
    results += _field_types(program, declaration)
    promised = [part for type in results for part in _inhabited_parts(program, type)]
    if reaches_empty_type(program, [type.declaration for type in promised if type.declaration]):
        return [*found, replace(missing, is_released=False)]
    if _makes_up_a_parameter(program, declaration, promised) and has_empty_type(program):
        return [*found, replace(missing, needs_empty_argument=True, is_released=False)]
    return found


def is_external(declaration: Declaration) -> bool:
    """Whether it, or a type or module around it, is marked `{:extern}`."""
    own = (attribute.name for attribute in declaration.node.all(Role.ATTRIBUTES))
    return bool({"extern", "@Extern"} & {*own, *declaration.enclosing_attributes})


def is_left_to_a_class(program: Program, declaration: Declaration) -> bool:
    """Whether it is a member of a trait that each class of the trait must give a body."""
    is_of_trait = declaration.owner is not None and program[declaration.owner].kind == Kind.TRAIT
    return is_of_trait and not declaration.static and not declaration.body


def _recurs_across_modules(program: Program, declaration: Declaration) -> bool:
    """Whether it overrides a member of another module's trait, and can come to call that member.

    Dafny looks for recursion in one module at a time, so it allows such an override only under
    `{:termination false}` or `@AssumeCrossModuleTermination`.
    """
    foreign, member = set(), declaration
    while member.overrides:
        member = program[member.overrides]
        if member.module != declaration.module:
            foreign.add(member.name)
    return bool(foreign and declaration.body) and not foreign.isdisjoint(
        possible_calls(program, declaration)
    )


def _lacks_body(declaration: Declaration) -> bool:
    if declaration.kind == Kind.CONSTANT:
        return declaration.static and not declaration.node.get(Role.DEFINITION)
    return declaration.kind in {*CALLABLES, Kind.ITERATOR} and not declaration.body


def _missing_body(program: Program, declaration: Declaration) -> Hatch:
    if is_external(declaration):
        return Hatch.EXTERN
    if {"axiom", "@Axiom"} & {node.name for node in declaration.node.all(Role.ATTRIBUTES)}:
        return Hatch.AXIOM
    deferred = declaration.abstract or is_left_to_a_class(program, declaration)
    return Hatch.ABSTRACT if deferred else Hatch.NO_BODY


def _results(declaration: Declaration) -> list[Type]:
    node = declaration.node
    return [result.type for result in (node, *node.all(Role.OUTPUTS)) if result.type]


def _field_types(program: Program, declaration: Declaration) -> list[Type]:
    """For a constructor, the types of the fields to which it gives their first values."""
    if declaration.kind != Kind.CONSTRUCTOR:
        return []
    implied = (program[name].node for name in declaration.implied)
    return [node.type for node in implied if node.kind in (Kind.FIELD, Kind.CONSTANT) and node.type]


def _inhabited_parts(program: Program, type: Type, around: tuple[str, ...] = ()) -> Iterator[Type]:
    """A type, and those of its arguments that must have a value if it has one.

    A collection can be empty, and a datatype needs only what all of its constructors need.
    `around` has the datatypes that are being looked into, where the search stops.
    """
    yield type
    type = type.expanded
    needed = {"tuple": type.arguments, "arrow": type.arguments[-1:]}.get(type.head, ())
    if type.head == "datatype" and type.declaration and type.arguments:
        needed = type.arguments
        if type.declaration not in around:
            datatype = program[type.declaration]
            always = _always_held(program, datatype, (*around, type.declaration))
            pairs = zip(datatype.generics, type.arguments, strict=False)
            needed = tuple(argument for generic, argument in pairs if generic.name in always)
    for argument in needed:
        yield from _inhabited_parts(program, argument, around)


def _always_held(program: Program, datatype: Declaration, around: tuple[str, ...]) -> set[str]:
    """The type parameters of which every value of a datatype holds a value."""
    held = {generic.name for generic in datatype.generics}
    for constructor in datatype.node.all(Role.CONSTRUCTORS):
        types = (field.type for field in constructor.all(Role.FIELDS) if field.type)
        held &= {part.text for type in types for part in _inhabited_parts(program, type, around)}
    return held


def _makes_up_a_parameter(program: Program, declaration: Declaration, promised: list[Type]) -> bool:
    """Whether it promises a value of a type parameter, and is given none."""
    inputs = (formal.type for formal in declaration.inputs if formal.type)
    given = (
        part.text
        for type in inputs
        if type.head != "arrow"
        for part in _inhabited_parts(program, type)
    )
    return bool({type.text for type in promised if type.head == "parameter"} - set(given))


def has_subset(type: Type) -> bool:
    """Whether a type or a part of it has a constraint, which Dafny assumes of its values."""
    return any(part.is_subset for part in parts_of(type))


def is_standard(declaration: Declaration) -> bool:
    """Whether it belongs to Dafny's standard library, which is trusted.

    That library is read from inside Dafny, so unlike any other it has an address and no path.
    """
    return declaration.library and not Path(declaration.location.file).is_absolute()


def acceptance_of(program: Program, holder: Declaration, trusted: Trusted) -> Acceptance | None:
    """The acceptance that covers what a declaration assumes, if there is one.

    Accepting a type accepts its members, and accepting a declaration accepts its inherited copies.
    """
    for name in filter(None, (holder.name, holder.owner)):
        if acceptance := trusted.covering(name, holder.module, holder.location.file):
            return acceptance
    if holder.inherited and holder.refines:
        return acceptance_of(program, program[holder.refines], trusted)
    return None


def as_written(name: str) -> str:
    """A declaration's own name, without its module, its type, or what tells namesakes apart."""
    return name.rpartition(".")[2].partition("#")[0]


def silencers(program: Program, source: Source) -> list[Assumption]:
    """Each `{:only}` on a member of this file. Dafny then verifies no other member of it."""
    if not {"only", "VerifyOnly"} & set(source.tokens):
        return []
    members = (program[e.name] for e in program.index.values() if e.file == source.name)
    return [
        Assumption(Hatch.ONLY, attribute.source, attribute.first)
        for member in members
        for attribute in member.node.all(Role.ATTRIBUTES)
        if _ATTRIBUTES.get(attribute.name) is Hatch.ONLY
    ]
