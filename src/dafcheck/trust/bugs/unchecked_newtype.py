"""Dafny does not check a newtype's constraint on the results of a few kinds of expression."""

from collections.abc import Iterator

from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread

_UNCHECKED = (Kind.SEQ_CONSTRUCTION, Kind.SEQ_UPDATE, Kind.DECREASES_TO, Kind.UNCHANGED)


def _find(site: Site) -> Iterator[Hazard]:
    """The remedy converts the result to its own type, since a conversion is checked.

    A result that is at once updated again is never assumed to meet the constraint.
    """
    for node in site.of_kind(*_UNCHECKED):
        is_intermediate = node.role == Role.COLLECTION and any(
            node in update.children for update in site.of_kind(Kind.SEQ_UPDATE)
        )
        if node.type and node.type.head == "newtype" and not is_intermediate:
            # The comment keeps this edit apart from that of an expression which starts here too.
            opening = node.preceded(f"(/* {node.last} */(")
            remedy = (opening, node.followed(f") as {node.type.text})"))
            yield Hazard(BUG, node, (remedy,), node.type.text)


BUG = Bug(
    issue=6368,
    find=_find,
    pattern="a value of `{subject}` whose constraint Dafny does not check",
    advice="Dafny does not check the constraint of `{subject}` here, and it is not known to hold; "
    "convert the value with `as`",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.UNLESS_REMEDIED,
    sample="""
        newtype Filled = s: seq<int> | |s| > 0 witness [0]
        function Blanks(n: nat): Filled { seq(n, _ => 0) }
        lemma Goal() ensures false { assert |Blanks(0)| > 0; }""",
    sample_options=("type-system-refresh", "general-newtypes"),
)
