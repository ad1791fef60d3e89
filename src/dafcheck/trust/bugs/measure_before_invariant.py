"""Dafny assumes that a loop's measure is well formed before it checks the invariants.

The measure is only shown to be well formed where they hold, so it can prove them. With no
`decreases`, the measure is made from the guard.
"""

from collections.abc import Iterator

from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Remedy, Site, Spread
from dafcheck.trust.partiality import is_partial


def _find(site: Site) -> Iterator[Hazard]:
    for loop in site.of_kind(Kind.WHILE, Kind.FOR, Kind.WHILE_CASE):
        invariants = [
            part for clause in loop.all(Role.INVARIANT) for part in clause.all(Role.INNER)
        ]
        measure = loop.all(Role.DECREASES) or loop.all(Role.GUARD)
        if invariants and is_partial(site.program, measure):
            is_curable = _has_one_way_round(loop) and not any(map(_is_suspect, walk(invariants)))
            yield Hazard(BUG, loop, (_asserted_first(loop, invariants),) if is_curable else ())


def _has_one_way_round(loop: Node) -> bool:
    return loop.kind == Kind.WHILE and bool(loop.get(Role.BODY)) and "continue" not in loop.tokens


def _is_suspect(node: Node) -> bool:
    """Whether it may have the pattern of another bug, which no remedy would take from a copy."""
    if node.kind == Kind.SEQ_SELECT and (type := node.children[0].type):
        index = walk(node.children[1:])
        return type.head in ("multiset", "newtype") and any(
            part.kind in (Kind.CALL, Kind.LET) for part in index
        )
    return node.operator == "Rewritten"


def _asserted_first(loop: Node, invariants: list[Node]) -> Remedy:
    """It asserts the invariants before the loop, and after its body, which gets its own scope."""
    asserts = "".join(f" assert {invariant.text}; " for invariant in invariants)
    source, first, body = loop.source, loop.first, loop[Role.BODY]
    while source.tokens[first - 3 : first : 2] == ("label", ":"):
        first -= 3
    start = source.offsets[first]
    return (Edit(start, start, asserts), body.preceded("{ "), body.followed(f"{asserts}}}"))


BUG = Bug(
    issue=None,
    find=_find,
    pattern="a loop's measure, which Dafny assumes to be well formed before the invariants hold",
    advice="Dafny assumes that this loop's measure is well formed before it checks the invariants, "
    "and they are not known to hold without that; use a `decreases` that is always defined",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.UNLESS_REMEDIED,
    sample="""
        function Positive(n: int): int requires n > 0 ensures Positive(n) > 0 { n }
        lemma Goal() ensures false {
          var n := 0;
          while false invariant n > 0 decreases Positive(n) {}
        }""",
)
