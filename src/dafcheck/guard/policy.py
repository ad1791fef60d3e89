"""What an edit may change: for each policy, a table from kind of region to what may differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, Flag, StrEnum, auto

from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.vocabulary import Kind

PLAIN_LEMMAS = frozenset({Kind.LEMMA, Kind.TWO_STATE_LEMMA})
"""The contract of a least or greatest lemma is also its induction hypothesis, so it is fixed."""


class Region(Enum):
    """A part of a program that a policy can free. Everything else is fixed."""

    BODY = auto()
    """The statements and expressions of any declaration. Hints may always differ there."""
    LEMMA_BODY = auto()
    """The body of a lemma that has an `ensures`, taken as a whole."""
    METHOD_CONTRACT = auto()
    LEMMA_CONTRACT = auto()
    DECLARATIONS = auto()
    """Which declarations a module or a type has, and their order."""


class Freedom(Flag):
    """What may differ in a region, besides loop invariants, asserts and `decreases` clauses."""

    NONE = 0
    PROOF = auto()
    """Ghost text that Dafny checks: calculations, lemma calls, ghost variables, new lemmas..."""
    STRONGER = auto()
    """`requires` and `ensures` clauses, if Dafny proves that the new imply the old."""


@dataclass(frozen=True)
class Rules:
    table: Mapping[Region, Freedom]

    def allow(self, region: Region, freedom: Freedom) -> bool:
        return freedom in self.table.get(region, Freedom.NONE)

    def frees_contract_of(self, kind: str) -> bool:
        """Whether a declaration of this kind may get a stronger contract."""
        region = Region.METHOD_CONTRACT if kind in METHODS else Region.LEMMA_CONTRACT
        return kind in METHODS | PLAIN_LEMMAS and self.allow(region, Freedom.STRONGER)

    def __or__(self, other: "Rules") -> "Rules":
        """The rules that allow what either allows."""
        none = Freedom.NONE
        return Rules({r: self.table.get(r, none) | other.table.get(r, none) for r in Region})


class Policy(StrEnum):
    """A value of `--allow`."""

    HINTS = "hints"
    PROOFS = "proofs"
    SPECS = "specs"

    @property
    def rules(self) -> Rules:
        return _RULES[self]


_PROOFS = Rules(dict.fromkeys((Region.BODY, Region.LEMMA_BODY, Region.DECLARATIONS), Freedom.PROOF))
_SPECS = Rules(dict.fromkeys((Region.METHOD_CONTRACT, Region.LEMMA_CONTRACT), Freedom.STRONGER))
_RULES = {Policy.HINTS: Rules({}), Policy.PROOFS: _PROOFS, Policy.SPECS: _PROOFS | _SPECS}
SUMMARY = "Invariants, asserts and decreases; any checked proof; or stronger contracts as well."
"""The help of `--allow`, with one phrase for each policy."""
