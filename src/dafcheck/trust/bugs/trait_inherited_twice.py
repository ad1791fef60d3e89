"""A type can extend one trait twice, with arguments that differ only in their constraints.

A field of that trait is then taken to have both types.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, unconditional_proofs
from dafcheck.trust.constraints import flawed_type


def _find(site: Site) -> Iterator[Hazard]:
    if name := flawed_type(site.program, site.declaration, _extends_twice):
        yield Hazard(BUG, site.declaration.node, (), name)


def _extends_twice(_program: Program, declared: Declaration) -> bool:
    return declared.node.operator == "ExtendsTwice"


BUG = Bug(
    issue=None,
    find=_find,
    pattern="a type `{subject}` that extends one trait with two different type arguments",
    advice="`{subject}` extends one trait with two different type arguments, and from that Dafny "
    "can prove what is false; give the trait the same arguments on each way to it",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        trait Cell<T> { var value: T }
        trait Counter extends Cell<nat> {}
        class Both extends Cell<int>, Counter {
          constructor () ensures value == -1 { value := -1; }
        }
        method Look(cell: Cell<nat>) ensures cell.value >= 0 { var seen := cell.value; }
        method Goal() ensures false { var both := new Both(); var c: Counter := both; Look(c); }""",
)
