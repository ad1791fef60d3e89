"""A refinement looks up the names in inherited text again, and does not verify that text again."""

from collections.abc import Iterator

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.assumptions import as_written
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread
from dafcheck.trust.inheritance import inherits_body, verified_again

_MENTIONS = (Kind.NAME, Kind.DOT_NAME, Kind.CALL, Kind.NAME_PATTERN)


def shadowed(program: Program, member: Declaration) -> Iterator[tuple[Node, str]]:
    """Each name that means something else in a refinement than in the declaration that it refines.

    It comes with the node that holds it. For the name of a type, that is the whole declaration.
    """
    if not member.refines:
        return
    base = program[member.refines]
    meant = {_place(node): node.target for node in base.node.walk() if node.kind in _MENTIONS}
    for node in member.node.walk():
        was = meant.get(_place(node))
        if was and node.target and not _is_same(program, was, node.target):
            yield node, node.name or as_written(was)
    # A type has no node, and a restated signature has tokens of its own.
    named, now_named = all_named(base), all_named(member)
    for was in sorted(named - now_named):
        namesakes = [name for name in now_named if as_written(name) == as_written(was)]
        if namesakes and not any(_is_same(program, was, name) for name in namesakes):
            yield member.node, as_written(was)


def _place(node: Node) -> tuple[str, int, int, str]:
    return node.source.name, node.first, node.last, node.kind


def all_named(member: Declaration) -> set[str]:
    """The declarations that its text names or implies, type arguments too."""
    arguments = (argument for _, argument in member.type_arguments)
    return {*(use.name for use in member.uses), *member.implied, *arguments}


def _is_same(program: Program, was: str, now: str) -> bool:
    """Whether both are variables, or one declaration is a copy or a refinement of the other."""
    if was not in program.index or now not in program.index:
        return was.startswith("$") == now.startswith("$")
    if program[was].imported and program[now].module != program[was].module:
        return True  # What fills an abstract import is for `foreign_import` to judge.
    return not _lineage(program, was).isdisjoint(_lineage(program, now))


def _lineage(program: Program, name: str | None) -> set[tuple[str, int]]:
    """Where a declaration and all that it refines were written."""
    places = set()
    while name:
        declaration = program[name]
        places.add((declaration.location.file, declaration.name_token))
        name = declaration.refines or declaration.imported
    return places


def _find(site: Site) -> Iterator[Hazard]:
    """A body that the refinement gives is verified there, so only an inherited one misleads."""
    program, member = site.program, site.declaration
    is_defined = member.kind not in CALLABLES and member.node.get(Role.DEFINITION)
    if not (inherits_body(program, member) or (member.inherited and is_defined)):
        return
    for _, word in shadowed(program, member):
        yield Hazard.remedied_by(BUG, member.node, verified_again(program, member), word)
        return


BUG = Bug(
    issue=None,
    find=_find,
    pattern="inherited text in which `{subject}` has another meaning than where Dafny verified it",
    advice="a refinement gives `{subject}` another meaning in text that it inherits, and Dafny "
    "does not verify that text again; give one of the two a name of its own",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.UNLESS_REMEDIED,
    sample="""
        module Facts { predicate Holds() { true } }
        abstract module Plan { import opened Facts lemma Shown() ensures Holds() {} }
        module Done refines Plan { predicate Holds() { false } }
        lemma Goal() ensures false { Done.Shown(); }""",
)
