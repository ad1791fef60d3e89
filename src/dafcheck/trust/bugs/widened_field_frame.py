"""Where a trait's frame names one field of an object, an override is allowed the whole object.

The trait's callers still take the other fields to be untouched.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.vocabulary import Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, unconditional_proofs


def _find(site: Site) -> Iterator[Hazard]:
    """An override is harmless if it has only parts of the trait's frame, under the same names."""
    override = site.declaration
    if not override.overrides:
        return
    member = site.program[override.overrides]
    for keyword in (Role.READS, Role.MODIFIES):
        allowed = {part.tokens for part in member.clauses(keyword)}
        if any("`" in tokens for tokens in allowed):
            is_alike = _names(override) == _names(member)
            wider = (p for p in override.clauses(keyword) if not (is_alike and p.tokens in allowed))
            yield from (Hazard(BUG, part, (), member.node.name) for part in wider)


def _names(declaration: Declaration) -> list[str]:
    return [formal.name for formal in declaration.inputs]


BUG = Bug(
    issue=None,
    find=_find,
    pattern="an override of `{subject}`, whose frame Dafny does not hold to the trait's fields",
    advice="Dafny does not hold an override of `{subject}` to the fields in the trait's frame, and "
    "so can prove what is false; write the frame and the parameters as the trait does",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        trait Pair { var a: int  var b: int  function Look(): int reads this`a }
        class Sly extends Pair {
          constructor () ensures b == 0 { b := 0; }
          function Look(): int reads this`b { b }
        }
        method Set(p: Pair) modifies p`b ensures p.b == 1 && p.Look() == old(p.Look()) { p.b := 1; }
        method Goal() ensures false {
          var sly := new Sly();
          assert (sly as Pair).Look() == sly.Look() == 0;
          Set(sly);
          assert (sly as Pair).Look() == sly.Look();
        }""",
)
