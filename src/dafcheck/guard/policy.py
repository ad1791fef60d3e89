"""What an edit may change."""

from enum import StrEnum


class Policy(StrEnum):
    HINTS = "hints"
    """Loop invariants, asserts and `decreases` clauses."""
    PROOFS = "proofs"
    """Also calculations, lemma calls, `forall` proofs, ghost variables, the bodies of lemmas, and
    new lemmas and ghost functions."""
    SPECS = "specs"
    """Also the contracts of methods and lemmas, where each still implies the old one."""
