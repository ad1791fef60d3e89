"""Which values a type has can depend, through a constraint or a witness, on that very type.

Dafny forbids such a cycle, but does not see one that runs through a type argument. The type can
then be taken to have a value though it has none, or have two values just if it has only one.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread, unconditional_proofs
from dafcheck.trust.constraints import CONSTRAINED, flawed_type, judges_its_arguments, parts_of


def _find(site: Site) -> Iterator[Hazard]:
    if name := flawed_type(site.program, site.declaration, _is_in_a_cycle):
        yield Hazard(BUG, site.declaration.node, (), name)


@remembered
def _is_in_a_cycle(program: Program, declared: Declaration) -> bool:
    if declared.kind in CONSTRAINED:
        used = {use.name for use in declared.uses} | {name for _, name in declared.type_arguments}
        return declared.name in reach(program, used - {declared.name})
    variants = declared.node.all(Role.CONSTRUCTORS)
    types = (field.type for variant in variants for field in variant.all(Role.FIELDS))
    for part in (part for type in types if type for part in parts_of(type)):
        if part.declaration and part.arguments and judges_its_arguments(program, part.declaration):
            inner = (inner.declaration for one in part.arguments for inner in parts_of(one))
            if declared.name in reach(program, filter(None, inner)):
                return True
    return False


BUG = Bug(
    issue=None,
    find=_find,
    pattern="a type `{subject}` with a circular constraint, from which Dafny derives a paradox",
    advice="`{subject}` has a constraint or a witness that depends on its own type, and from that "
    "Dafny can prove what is false; use the plain base type, and state the constraint in a "
    "predicate",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.ALWAYS,
    victims=unconditional_proofs,
    sample="""
        ghost function Any<T(00)>(): T { var t: T :| true; t }
        type Filled<T(00)> = s: seq<T> | |s| > 0 ghost witness [Any<T>()]
        datatype Endless = Endless(inner: Filled<Endless>)
        lemma Never(e: Endless) ensures false { Never(e.inner[0]); }
        lemma Goal() ensures false { Never(Any<Endless>()); }""",
)
