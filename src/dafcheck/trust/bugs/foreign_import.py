"""A refinement can fill an abstract import with a module that does not refine the one it names.

What it inherits was proved for other definitions, and Dafny does not prove it again.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.assumptions import as_written, has_subset
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread
from dafcheck.trust.inheritance import inherits_body, verified_again, within_module


def _find(site: Site) -> Iterator[Hazard]:
    """A proof can depend on the import through other inherited definitions, so those count too."""
    program, member = site.program, site.declaration
    if not member.refines or not _has_inherited_proof(program, member):
        return
    reached = sorted(within_module(program, member.name, _inherited_uses))
    if foreign := [name for user in reached for name in _foreign_uses(program, user)]:
        is_curable = inherits_body(program, member) and not _has_partial_contract(program, member)
        edits = verified_again(program, member) if is_curable else []
        yield Hazard.remedied_by(BUG, member.node, edits, foreign[0])


def _has_inherited_proof(program: Program, member: Declaration) -> bool:
    if member.kind in CALLABLES:
        return inherits_body(program, member) or _has_partial_contract(program, member)
    if member.kind == Kind.CONSTANT:
        is_narrow = member.node.type is not None and has_subset(member.node.type)
        calls = any(program[use.name].kind in FUNCTIONS for use in member.uses)
        return member.inherited and (is_narrow or calls)
    return member.inherited and bool(member.node.get(Role.CONSTRAINT))


def _has_partial_contract(program: Program, member: Declaration) -> bool:
    """Whether it calls a function with a precondition. Dafny would assume that to be met."""
    clauses = walk(part for part in member.node.children if part.role != Role.BODY)
    names = {node.target for node in clauses if node.kind == Kind.CALL} - {member.name}
    return any(
        program[name].requires or any(f.type and has_subset(f.type) for f in program[name].inputs)
        for name in names
        if name and name in program.index
    )


def _inherited_uses(program: Program, name: str) -> list[str]:
    return [use.name for use in program[name].uses if program[use.name].refines]


@remembered
def _foreign_uses(program: Program, name: str) -> list[str]:
    """What a copy names where its original names something else, which that does not refine."""
    copy = program[name]
    meant: dict[object, set[Location]] = {}
    for use in program[copy.refines].uses if copy.refines else ():
        if program[use.name].abstract:
            place = (use.source, use.token, as_written(use.name))
            meant.setdefault(place, set()).add(program[use.name].location)
    named: dict[object, list[str]] = {}
    for use in copy.uses:
        named.setdefault((use.source, use.token, as_written(use.name)), []).append(use.name)
    return [
        named[place][0]
        for place, locations in meant.items()
        if place in named and not locations <= _origins(program, named[place])
    ]


def _origins(program: Program, names: list[str]) -> set[Location]:
    """Where these declarations are written, and each that they refine."""
    found = [program[name] for name in names]
    for declaration in found:
        found += [program[name] for name in (declaration.refines, declaration.imported) if name]
    return {declaration.location for declaration in found}


BUG = Bug(
    issue=2557,
    find=_find,
    pattern="an inherited proof about an abstract import, which `{subject}` fills without "
    "refining it",
    advice="`{subject}` fills an abstract import without refining it, and what was proved for the "
    "import is not known to hold for it; make its module refine the imported one",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.UNLESS_REMEDIED,
    sample="""
        abstract module Unit { const size: int := 1 }
        abstract module User { import U : Unit  lemma IsOne() ensures U.size == 1 {} }
        module Other { const size: int := 2 }
        module Mixed refines User { import U = Other  lemma Wrong() ensures false { IsOne(); } }
        lemma Goal() ensures false { Mixed.Wrong(); }""",
)
