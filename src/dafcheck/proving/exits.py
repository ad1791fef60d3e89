"""Putting a statement where control leaves a body or a block."""

from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind

_WITH_CASES = (Kind.MATCH_STATEMENT, Kind.IF_CASE, Kind.WHILE_CASE)


def on_leaving(node: Node, statement: str) -> list[Edit]:
    """The edits that run a statement just before a `return`, or at the end of a block."""
    if node.kind == Kind.RETURN:
        return [node.preceded(f" {statement} ")]
    end = node.end - 1
    for last in node.children[-1:]:
        # Cases need no braces, and the last would then take the statement for its own. The assert
        # keeps our brace from becoming the body of a loop that has none.
        if last.kind in _WITH_CASES and last.last + 1 == node.last:
            return [last.preceded(" assert true; { "), Edit(end, end, f" }} {statement} ")]
    return [Edit(end, end, f" {statement} ")]
