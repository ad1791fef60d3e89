"""Automatic induction evaluates a lemma's `requires` outside a parameter's subset type."""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.declaration import LEMMAS, Declaration
from dafcheck.dafny.syntax import Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.assumptions import has_subset
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, attribute_added


def _find(site: Site) -> Iterator[Hazard]:
    lemma = site.declaration
    if lemma.kind not in LEMMAS or not lemma.body:
        return
    settings = {a.tokens[2:-1] for a in lemma.node.all(Role.ATTRIBUTES) if a.name == "induction"}
    narrow = {formal.target for formal in lemma.inputs if formal.type and _narrows(formal.type)}
    passes_one_on = any(
        mention.target in narrow
        for clause in lemma.requires
        for call in clause.walk()
        if call.kind in (Kind.CALL, Kind.LET)
        for mention in call.walk()
    )
    if passes_one_on and settings != {("false",)}:
        remedy = (attribute_added(lemma, "{:induction false}"),)
        yield Hazard(BUG, lemma.node, (remedy,))


def _narrows(type: Type) -> bool:
    return bool(type.base) or type.head == "newtype" or has_subset(type)


def _victims(lemma: Declaration, _reached: Sequence[Declaration]) -> list[Declaration]:
    """An honest lemma that ensures `false` proves `false` too, so that shows nothing."""
    return [] if any(clause.tokens == ("false",) for clause in lemma.ensures) else [lemma]


BUG = Bug(
    issue=6366,
    find=_find,
    pattern="automatic induction that strays outside a parameter's type",
    advice="automatic induction is unsound for a lemma whose `requires` passes on a parameter of a "
    "subset type, and the proof fails without it; write the recursive call out",
    brought_by=BroughtBy.NEW_CONTRACT,
    spread=Spread.NONE,
    known_to_first_release=True,
    victims=_victims,
    is_common=True,
    sample="""
        type Positive = n: int | n > 0 witness 1
        function Below(n: Positive): nat ensures Below(n) < n { 0 }
        predicate Mark(n: int) { n <= 0 || Mark(n - 1) }
        lemma Strays(n: Positive) requires Mark(n) requires Below(n) >= 0
          ensures Mark(n) && false
        { assert Mark(0); }
        lemma Goal() ensures false { Strays(1); }""",
)
