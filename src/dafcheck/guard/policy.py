"""What an edit may change."""

from dataclasses import dataclass
from enum import StrEnum

from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.vocabulary import Kind

PLAIN_LEMMAS = frozenset({Kind.LEMMA, Kind.TWO_STATE_LEMMA})
"""The contract of a least or greatest lemma is also its induction hypothesis."""


class Policy(StrEnum):
    HINTS = "hints"
    """Loop invariants, asserts and `decreases` clauses."""
    PROOFS = "proofs"
    """Also calculations, lemma calls, `forall` proofs, ghost variables, the bodies of lemmas, and
    new lemmas and ghost functions."""
    SPECS = "specs"
    """Also the contracts of methods and lemmas, where each still implies the old one."""


@dataclass(frozen=True)
class Rules:
    """A policy taken apart, since `spec-generation` frees contracts and nothing else."""

    proofs: bool
    contracts: frozenset[str] = frozenset()
    """The kinds of declaration whose `requires` and `ensures` may change."""

    @classmethod
    def of(cls, policy: Policy) -> "Rules":
        contracts = METHODS | PLAIN_LEMMAS if policy is Policy.SPECS else frozenset()
        return cls(policy is not Policy.HINTS, contracts)
