"""Edits that take away a thing that a proof seems to lean on, to see whether it does."""

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import fresh_name
from dafcheck.trust.hazards import Bug, Edit, Hazard


def remedies(hazard: Hazard, declaration: Declaration) -> list[tuple[Edit, ...]]:
    """If the declaration verifies after any one of them, it is honest."""
    if hazard.bug is Bug.SELF_CALL_UNDER_LET:
        return [_with_named_result(hazard, declaration), hazard.remedy]
    return [hazard.remedy]


def _with_named_result(hazard: Hazard, function: Declaration) -> tuple[Edit, ...]:
    """A recursive body, put in the place of each call, is often more than Z3 can unfold."""
    node, source = function.node, function.node.source
    result = node.get(Role.RESULT)
    name = result.name if result else fresh_name(function, "result")
    calls = tuple((start, end, name) for start, end, _ in hazard.remedy)
    colons = [at for at in node.parts() if isinstance(at, int) and source.tokens[at] == ":"]
    if result or not colons or source is not hazard.node.source:
        return calls
    after = min(each.first for each in node.children if each.first > colons[0])
    start, end = source.end(colons[0]), source.end(after - 1)
    return ((start, start, f" ({name}:"), (end, end, ")"), *calls)


def without_expects(declaration: Declaration) -> dict[int, Edit]:
    """For each `expect` statement, by its first token."""
    node = declaration.node
    found = (each for each in node.walk() if each.kind == Kind.EXPECT)
    return {
        each.first: (each.start, each.end, "{}") for each in found if each.source is node.source
    }
