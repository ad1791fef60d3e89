"""A function's `ensures` that calls the function under a let or a match may assume itself."""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import fresh_name
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Remedy, Site


def _find(site: Site) -> Iterator[Hazard]:
    """The remedies put the result's name, or else the body, in the place of each such call."""
    function = site.declaration
    if function.kind not in FUNCTIONS or not function.body:
        return
    parameters = [formal.target for formal in function.inputs]
    found = (
        call
        for clause in function.ensures
        for binder in clause.walk()
        if binder.kind in (Kind.LET, Kind.LET_OR_FAIL, Kind.MATCH)
        for call in binder.walk()
        if call.kind == Kind.CALL and call.target == function.name
        if [argument.target for argument in call.all(Role.ARGUMENTS)] == parameters
    )
    if calls := list(dict.fromkeys(found)):
        inlined = tuple(call.replaced(f"({function.body.text})") for call in calls)
        yield Hazard(BUG, calls[0], (_with_named_result(function, calls), inlined))


def _with_named_result(function: Declaration, calls: Sequence[Node]) -> Remedy:
    """This is tried first, since a recursive body is often more than Z3 can unfold."""
    node, source = function.node, function.node.source
    result = node.get(Role.RESULT)
    name = result.name if result else fresh_name(function, "result")
    renamed = tuple(call.replaced(name) for call in calls)
    colons = [at for at in node.parts() if isinstance(at, int) and source.tokens[at] == ":"]
    if result or not colons or source is not calls[0].source:
        return renamed
    after_type = min(part.first for part in node.children if part.first > colons[0])
    start, end = source.end(colons[0]), source.end(after_type - 1)
    return (Edit(start, start, f" ({name}:"), Edit(end, end, ")"), *renamed)


BUG = Bug(
    issue=6343,
    find=_find,
    pattern="a function whose `ensures` calls it under a let, so assuming itself",
    advice="an `ensures` that calls its own function under a let assumes itself",
    brought_by=BroughtBy.NEW_CONTRACT,
    spreads=True,
    sample="""
        function Next(n: int): int ensures var k := 0; Next(n) == n { n + 1 }
        lemma Goal() ensures false { assert Next(0) == 0; }""",
)
