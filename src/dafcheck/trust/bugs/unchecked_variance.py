"""Dafny checks the variance of a subset type against its base type, and not its constraint.

So a sequence that has every `Zero` passes, with no check, for one that has every `int`.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, unconditional_proofs
from dafcheck.trust.constraints import CONSTRAINED, flawed_type, judges_its_arguments


def _find(site: Site) -> Iterator[Hazard]:
    if name := flawed_type(site.program, site.declaration, _varies_unchecked):
        yield Hazard(BUG, site.declaration.node, (), name)


def _varies_unchecked(program: Program, declared: Declaration) -> bool:
    varies = any(parameter.tokens[0] in ("+", "-", "*") for parameter in declared.generics)
    return declared.kind in CONSTRAINED and varies and judges_its_arguments(program, declared.name)


BUG = Bug(
    issue=None,
    find=_find,
    pattern="the variance of `{subject}`, which Dafny does not check against its constraint",
    advice="Dafny does not check the variance of `{subject}` against its constraint, and so can "
    "prove what is false; remove the `+`, `-` or `*` from its parameters",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        type Full<*T(!new)> = s: iset<T> | forall t: T :: t in s ghost witness iset t: T | true
        lemma HasNegative(s: Full<int>) ensures -1 in s {}
        lemma Goal() ensures false { var s: Full<nat> := iset n: nat | true; HasNegative(s); }""",
)
