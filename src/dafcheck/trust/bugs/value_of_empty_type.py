"""Dafny assumes that a pattern's variables and a lemma's results have values before it checks so.

Where their type is empty, that assumption is `false`.
"""

from collections.abc import Iterable, Iterator, Sequence

from dafcheck.dafny.declaration import LEMMAS
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.assumptions import as_written
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread
from dafcheck.trust.emptiness import may_be_proved_empty

_BINDING = (
    Kind.VAR_PATTERN,
    Kind.NAME_PATTERN,
    Kind.VAR,
    Kind.ASSIGN,
    Kind.ASSIGN_OR_RETURN,
    Kind.RETURN,
    Kind.YIELD,
)


def _find(site: Site) -> Iterator[Hazard]:
    """A type parameter counts where an edit has an empty type at hand to put for it."""
    for node in site.of_kind(*_BINDING):
        for type in filter(None, (variable.type for variable in _bound_early(site.program, node))):
            named = [part.declaration for part in _parts(type) if part.declaration]
            is_generic = any(part.head == "parameter" for part in _parts(type))
            at_hand = _at_hand(site) if is_generic else ()
            if may_be_proved_empty(site.program, [*named, *at_hand]):
                yield Hazard(BUG, node, (), type.text, absurd_at=_once_bound(node))


def _bound_early(program: Program, node: Node) -> Sequence[Node]:
    """A `case` is safe unless it names a type: its variables then take those of what it matches."""
    if node.kind == Kind.VAR_PATTERN:
        return [part for part in node[Role.PATTERN].walk() if part.kind == Kind.LOCAL_VARIABLE]
    if node.kind == Kind.NAME_PATTERN and node.tokens[1:2] == (":",):
        return [node]
    for value in node.all(Role.VALUES):
        if (callee := program.index.get(value.target or "")) and callee.kind in LEMMAS:
            return [*node.all(Role.LOCALS, Role.TARGETS), *program[callee.name].outputs]
    return ()


def _once_bound(node: Node) -> int | None:
    """The offset after the statement, or after the arrow of the case."""
    if node.kind == Kind.NAME_PATTERN:
        return node.source.end(node.source.tokens.index("=>", node.last))
    return None if node.kind in (Kind.RETURN, Kind.YIELD) else node.end


def _at_hand(site: Site) -> Iterable[str]:
    """A type argument is no `Use`, so whatever has a name that changed text spells counts too."""
    words = {word for declaration in site.changed for word in declaration.node.tokens}
    spelled = [name for name in site.program.index if as_written(name) in words]
    return [*spelled, *(declaration.name for declaration in site.changed)]


def _parts(type: Type) -> list[Type]:
    return [type, *(part for argument in type.arguments for part in _parts(argument))]


BUG = Bug(
    issue=None,
    find=_find,
    pattern="a value of `{subject}`, which Dafny assumes to have one",
    advice="`{subject}` may have no values, and Dafny assumes one for a pattern's variable or a "
    "lemma's result; get it with `:=` from a function, or with `:|`",
    brought_by=BroughtBy.NEW_TEXT,
    spread=Spread.NONE,
    known_to_first_release=True,
    victims=lambda holder, _reached: [holder],
    is_common=True,
    sample="""
        type Empty = n: int | false witness *
        lemma Goal() ensures false { var (e: Empty, _) := (0, 0); }""",
)
