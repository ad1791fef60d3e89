"""What an edit may change: for each policy, a table from kind of region to what may differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, Flag, StrEnum, auto
from functools import reduce
from operator import or_

from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.vocabulary import Kind
from dafcheck.errors import InputError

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
    CODE = auto()
    """Code that runs: the bodies that a contract describes, and new declarations of any kind."""


@dataclass(frozen=True)
class Rules:
    table: Mapping[Region, Freedom]

    def allow(self, region: Region, freedom: Freedom) -> bool:
        return freedom in self.table.get(region, Freedom.NONE)

    @property
    def frees_code(self) -> bool:
        return self.allow(Region.BODY, Freedom.CODE)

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
    CODE = "code"

    @property
    def rules(self) -> Rules:
        return _RULES[self]


_PROOFS = Rules(dict.fromkeys((Region.BODY, Region.LEMMA_BODY, Region.DECLARATIONS), Freedom.PROOF))
_SPECS = Rules(dict.fromkeys((Region.METHOD_CONTRACT, Region.LEMMA_CONTRACT), Freedom.STRONGER))
_CODE = Rules(dict.fromkeys((Region.BODY, Region.DECLARATIONS), Freedom.CODE))
_RULES = {
    Policy.HINTS: Rules({}),
    Policy.PROOFS: _PROOFS,
    Policy.SPECS: _PROOFS | _SPECS,
    Policy.CODE: _PROOFS | _CODE,
}
SUMMARY = (
    "Invariants, asserts and decreases; any checked proof; stronger contracts as well; or code "
    "under a fixed specification. Join two with a comma, as in code,specs."
)
"""The help of `--allow`, with one phrase for each policy."""


def rules_of(allow: str) -> Rules:
    """The rules of one policy, or of several with commas between, such as `code,specs`."""
    names = [name.strip() for name in str(allow).split(",")]
    if not set(names) <= set(Policy):
        *others, last = (repr(policy.value) for policy in Policy)
        raise InputError(f"`allow` must be {', '.join(others)} or {last}, not {allow!r}")
    return reduce(or_, (Policy(name).rules for name in names))
