"""Boogie can lose a goal where a proof is split by hand."""

from collections.abc import Iterator

from dafcheck.dafny.vocabulary import Kind
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, attribute_added

SPLITS = frozenset({"split_here", "focus", "isolate"})


def _find(site: Site) -> Iterator[Hazard]:
    """An honest proof also holds whole, or else one assertion at a time."""
    member = site.declaration.node
    attributes = site.of_kind(Kind.ATTRIBUTE)
    splits = [node for node in attributes if node.name in SPLITS and node.source is member.source]
    if splits:
        whole = tuple(split.replaced("") for split in splits)
        isolated = (*whole, attribute_added(site.declaration, "{:isolate_assertions}"))
        yield Hazard(BUG, splits[0], (whole, isolated), splits[0].text)


BUG = Bug(
    issue=None,
    find=_find,
    pattern="`{subject}`, at which Dafny can lose a goal",
    advice="Dafny can lose a goal at `{subject}`, and the proof fails without it",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.NONE,
    known_to_first_release=True,
    sample="""
        lemma Goal(n: int) ensures n > 0 {
          assert {:split_here} n * 1 == n;
          assert {:isolate "paths"} n * 1 == n;
        }""",
)
