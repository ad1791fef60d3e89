"""A `return` in a proof inside an expression ends the check that the expression is well formed.

In a contract nothing is due at that `return`, so what is left of the check is never made.
"""

from collections.abc import Iterator

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, unconditional_proofs


def _find(site: Site) -> Iterator[Hazard]:
    """The only harmless place is among the statements of a body, with no expression around it."""
    leaving = site.of_kind(Kind.RETURN, Kind.YIELD, Kind.ASSIGN_OR_RETURN)
    leaving += [node for node in site.of_kind(Kind.VAR) if node.operator == ":-"]
    if leaving:
        bodies = site.declaration.node.all(Role.BODY, Role.BY_METHOD)
        harmless = {node for body in bodies for node in _outside_expressions(body)}
        yield from (Hazard(BUG, node) for node in leaving if node not in harmless)


def _outside_expressions(body: Node) -> Iterator[Node]:
    waiting = [body]
    while waiting:
        node = waiting.pop()
        if node.type is None:
            yield node
            waiting += node.children


BUG = Bug(
    issue=None,
    find=_find,
    pattern="a `return` inside an expression, at which Dafny stops checking that expression",
    advice="Dafny stops checking an expression at a `return` inside it, and so can prove what is "
    "false; put that proof in a lemma",
    brought_by=BroughtBy.NEW_TEXT,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        function Same(n: int): (r: int) requires n > 0 ensures r > 0 { n }
        lemma Positive(n: int) requires assert n > 0 by { return; } Same(n) == Same(n)
          ensures n > 0 { assert Same(n) > 0; }
        lemma Goal() ensures false { Positive(0); }""",
)
