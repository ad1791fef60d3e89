"""Patterns with which Dafny 4.11.0 can be made to prove anything, by their upstream issues."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS, Declaration
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role

type Edit = tuple[int, int, str]
"""As `Source.edited` takes it."""


class Bug(IntEnum):
    REWRITTEN_QUANTIFIER = 6158
    """Dafny rewrites a quantifier to avoid a matching loop, and moves a call or a let."""
    SELF_CALL_UNDER_LET = 6343
    """A function's `ensures` calls the function under a let, and may then assume itself."""
    INDUCTION_OUTSIDE_TYPE = 6366
    """Automatic induction evaluates a lemma's `requires` outside a parameter's subset type."""
    READS_EVERYTHING = 6430
    """A function or lambda that `reads *` is taken not to depend on the heap."""


@dataclass(frozen=True)
class Hazard:
    """The pattern is there. Whether a proof leans on it is another matter."""

    bug: Bug
    node: Node
    remedy: tuple[Edit, ...]
    """Edits to the node's file that keep its meaning and take the bug away, if there are any."""


def hazards(declaration: Declaration) -> Iterator[Hazard]:
    yield from hazards_within(declaration.node)
    if declaration.kind in FUNCTIONS:
        yield from _self_calls(declaration)
    if declaration.kind in LEMMAS and declaration.body and _inducts_outside_type(declaration):
        at = declaration.node.source.offsets[declaration.name_token]
        remedy = ((at, at, "{:induction false} "),)
        yield Hazard(Bug.INDUCTION_OUTSIDE_TYPE, declaration.node, remedy)


def hazards_within(tree: Node) -> Iterator[Hazard]:
    """Those that any expression can hold. The tree must be resolved."""
    for node in tree.walk():
        if node.operator == "Rewritten":
            yield Hazard(Bug.REWRITTEN_QUANTIFIER, node, tuple(_without_rewrite(node)))
        elif node.role == Role.READS and node.is_wildcard:
            yield Hazard(Bug.READS_EVERYTHING, node, ())


def _without_rewrite(quantifier: Node) -> Iterator[Edit]:
    """Nothing, for a call that gets the quantifier as a default argument."""
    for variable in quantifier.all(Role.BOUND, Role.DOMAIN)[-1:]:
        yield variable.end, variable.end, " {:matchinglooprewrite false}"
    for attribute in quantifier.all(Role.ATTRIBUTES):
        if attribute.name == "matchinglooprewrite":
            yield attribute.start, attribute.end, ""


def _self_calls(function: Declaration) -> Iterator[Hazard]:
    """The remedy puts the body in the place of each call that has the function's own arguments."""
    parameters = [formal.target for formal in function.inputs]
    calls = {
        call: None
        for clause in function.ensures
        for binder in clause.walk()
        if binder.kind in (Kind.LET, Kind.LET_OR_FAIL, Kind.MATCH)
        for call in binder.walk()
        if call.kind == Kind.CALL and call.target == function.name
        if [argument.target for argument in call.all(Role.ARGUMENTS)] == parameters
    }
    if calls and function.body:
        inlined = tuple((call.start, call.end, f"({function.body.text})") for call in calls)
        yield Hazard(Bug.SELF_CALL_UNDER_LET, next(iter(calls)), inlined)


def _inducts_outside_type(lemma: Declaration) -> bool:
    settings = [a.tokens[2:-1] for a in lemma.node.all(Role.ATTRIBUTES) if a.name == "induction"]
    if settings and all(each == ("false",) for each in settings):
        return False
    constrained = {
        formal.target for formal in lemma.inputs if formal.type and _narrows(formal.type)
    }
    return any(
        mention.target in constrained
        for clause in lemma.requires
        for call in clause.walk()
        if call.kind in (Kind.CALL, Kind.LET)
        for mention in call.walk()
    )


def _narrows(type: Type) -> bool:
    return bool(type.base) or type.head == "newtype" or has_subset(type)


def has_subset(type: Type) -> bool:
    inner = [*type.arguments, *([type.base] if type.base else [])]
    return type.is_subset or any(map(has_subset, inner))
