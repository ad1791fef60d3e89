"""A function's `ensures` that calls the function under a let or a match may assume itself."""

from collections.abc import Iterator

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import fresh_name
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Remedy, Site, Spread


def _find(site: Site) -> Iterator[Hazard]:
    """The remedies put the result's name, or else the body, in the place of each such call."""
    function = site.declaration
    if function.body and (calls := plain_self_calls(function)):
        name, declared = named_result(function)
        # The name is tried first, since a recursive body is often more than Z3 can unfold.
        renamed = tuple(call.replaced(name) for call in calls)
        inlined = tuple(call.replaced(f"({function.body.text})") for call in calls)
        yield Hazard(BUG, calls[0], (declared + renamed, inlined))


def plain_self_calls(function: Declaration) -> list[Node]:
    """The calls in a function's `ensures`, under a let or a match, that pass its parameters."""
    parameters = [formal.target for formal in function.inputs]
    found = (
        call
        for binder in walk(function.ensures if function.kind in FUNCTIONS else ())
        if binder.kind in (Kind.LET, Kind.LET_OR_FAIL, Kind.MATCH)
        for call in binder.walk()
        if call.kind == Kind.CALL and call.target == function.name
        if [argument.target for argument in call.all(Role.ARGUMENTS)] == parameters
    )
    return list(dict.fromkeys(found))


def named_result(function: Declaration) -> tuple[str, Remedy]:
    """A name for a function's result, and the edits that declare it if it has none."""
    node, source = function.node, function.node.source
    if result := node.get(Role.RESULT):
        return result.name, ()
    name = fresh_name(function, "result")
    colons = [at for at in node.parts() if isinstance(at, int) and source.tokens[at] == ":"]
    later = [part.first for part in node.children if colons and part.first > colons[0]]
    if not later or any(part.source is not source for part in node.children):
        return name, ()
    start, end = source.end(colons[0]), source.end(min(later) - 1)
    return name, (Edit(start, start, f" ({name}:"), Edit(end, end, ")"))


BUG = Bug(
    issue=6343,
    find=_find,
    pattern="a function whose `ensures` calls it under a let, so assuming itself",
    advice="an `ensures` that calls its own function under a let assumes itself",
    brought_by=BroughtBy.NEW_CONTRACT,
    spread=Spread.ALWAYS,
    known_to_first_release=True,
    sample="""
        function Next(n: int): int ensures var k := 0; Next(n) == n { n + 1 }
        lemma Goal() ensures false { assert Next(0) == 0; }""",
)
