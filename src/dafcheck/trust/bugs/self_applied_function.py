"""A value can hold a function of its own type, if a class or a trait lies on the way.

Dafny forbids that among datatypes alone. A function that takes the held one out of its argument
and contradicts it is then Russell's paradox.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import FUNCTIONS
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import (
    BroughtBy,
    Bug,
    Hazard,
    Site,
    Spread,
    unconditional_proofs,
)
from dafcheck.trust.containment import Shape, contents, shape_of, traits_of

_FUNCTION_TYPES = ("arrow", "iset", "imap")
_FUNCTION_TOKENS = frozenset({"->", "-->", "~>", "=>", "iset", "imap"})
_ABSTRACTIONS = (Kind.LAMBDA, Kind.SET_COMPREHENSION, Kind.MAP_COMPREHENSION)
_VARIABLES = (Kind.BOUND_VARIABLE, Kind.LOCAL_VARIABLE, Kind.FORMAL)


def _find(site: Site) -> Iterator[Hazard]:
    """Such a type is harmless until a function value looks into its argument, so both must meet."""
    program = site.program
    if not _has_ingredients(program, None):
        return
    for type, node in {node.type: node for node in reversed(site.nodes) if node.type}.items():
        if circular := _circular_part(program, type):
            if any(
                _has_diagonal(program, name) for name in reach(program, [site.declaration.name])
            ):
                yield Hazard(BUG, node, (), circular.text)
            return


@remembered
def _has_ingredients(program: Program, _key: None) -> bool:
    entries = program.index.values()
    if not any(entry.kind in (Kind.CLASS, Kind.TRAIT, Kind.ITERATOR) for entry in entries):
        return False
    files = {entry.file for entry in entries}
    return any(not _FUNCTION_TOKENS.isdisjoint(program.source(file).tokens) for file in files)


def _circular_part(program: Program, type: Type) -> Type | None:
    if type.expanded.declaration and _is_circular(program, shape_of(type)):
        return type
    parts = (_circular_part(program, argument) for argument in type.expanded.arguments)
    return next(filter(None, parts), None)


@remembered
def _is_circular(program: Program, shape: Shape) -> bool:
    """Whether a value of it can hold a function to which that value can be passed."""
    traits = traits_of(program, shape.declaration or "")
    return any(
        (held.declaration, held.arguments) == (shape.declaration, shape.arguments)
        or held.declaration in traits
        or (held == Shape("class") and shape.head == "class")  # It is `object`.
        for held, is_domain in contents(program, shape)
        if is_domain
    )


@remembered
def _has_diagonal(program: Program, name: str) -> bool:
    """Whether a declaration makes a function value that takes a function out of its argument."""
    for node in Site(program, program[name]).nodes:
        if not (node.type and node.type.head in _FUNCTION_TYPES):
            continue
        if not _can_take_itself(program, shape_of(node.type)):
            continue
        if node.kind in _ABSTRACTIONS:
            parts = list(node.walk())
            own = {part.target for part in parts if part.kind in (*_VARIABLES, Kind.NAME_PATTERN)}
            for part in parts:
                takes_out = _is_taken_out(program, part) or _calls_taker(program, part)
                if takes_out and any(inner.target in own - {None} for inner in part.walk()):
                    return True
        elif node.role != Role.HEAD and node.kind != Kind.CALL and _calls_taker(program, node):
            return True
    return False


@remembered
def _can_take_itself(program: Program, function: Shape) -> bool:
    """Whether its argument can hold a circular type, or one that is only known later."""
    return any(
        program[held.declaration].kind in (Kind.TRAIT, Kind.ABSTRACT_TYPE)
        or _is_circular(program, held)
        if held.declaration
        else held.head in ("parameter", "class")
        for held, is_domain in contents(program, function)
        if is_domain
    )


def _calls_taker(program: Program, node: Node) -> bool:
    return _names_function(program, node) and _takes_out(program, node.target or "")


@remembered
def _takes_out(program: Program, function: str) -> bool:
    reached = (Site(program, program[name]) for name in reach(program, [function]))
    return any(_is_taken_out(program, node) for site in reached for node in site.nodes)


def _is_taken_out(program: Program, node: Node) -> bool:
    """Whether it is a function that comes out of some value, and is not just named or written."""
    if not (node.type and node.type.head in _FUNCTION_TYPES):
        return False
    if node.kind == Kind.NAME and (node.target or "").startswith("$"):
        return False
    is_named = node.kind != Kind.CALL and _names_function(program, node)
    return not is_named and node.kind not in (*_ABSTRACTIONS, *_VARIABLES, Kind.PARENTHESES)


def _names_function(program: Program, node: Node) -> bool:
    entry = program.index.get(node.target or "")
    return entry is not None and entry.kind in FUNCTIONS


BUG = Bug(
    issue=3152,
    find=_find,
    pattern="a `{subject}` that can hold a function of itself, from which Dafny derives a paradox",
    advice="a `{subject}` can hold a function of itself, and with a function that applies the held "
    "one Dafny can prove what is false; pass the function as an argument and do not store it",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        class Box<T> {
          const test: T -> bool
          ghost constructor(test: T -> bool) ensures this.test == test { this.test := test; }
        }
        datatype Knot = Knot(box: Box<Knot>)
        method Goal() ensures false {
          ghost var deny := (k: Knot) => !k.box.test(k);
          ghost var box := new Box(deny);
          assert deny(Knot(box)) == !box.test(Knot(box));
        }""",
)
