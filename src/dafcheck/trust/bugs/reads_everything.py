"""Dafny takes a function or a lambda that `reads *` not to depend on the heap."""

from collections.abc import Iterator

from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread


def _find(site: Site) -> Iterator[Hazard]:
    for node in site.of_kind(Kind.CLAUSE):
        if node.role == Role.READS and node.is_wildcard:
            yield Hazard(BUG, node)


BUG = Bug(
    issue=6430,
    find=_find,
    pattern="`reads *`, with which Dafny loses track of changes to the heap",
    advice="the edit brings in `reads *`, with which Dafny can prove what is false",
    brought_by=BroughtBy.NEW_TEXT,
    spread=Spread.ALWAYS,
    known_to_first_release=True,
    # Only a method can change the heap.
    victims=lambda _holder, reached: [user for user in reached if user.kind in METHODS],
    sample="""
        class Cell { var value: int }
        function Look(c: Cell): int reads * { c.value }
        method Goal() ensures false {
          var c := new Cell;
          c.value := 0; assert Look(c) == 0;
          c.value := 1; assert Look(c) == 1;
        }""",
)
