"""Dafny assumes that a pattern's variables and a call's results have values before it checks so.

Where their type is empty, that assumption is `false`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dafcheck.dafny.declaration import LEMMAS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit, Source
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
            if may_be_proved_empty(site.program, [*named, *(_at_hand(site) if is_generic else ())]):
                hazard = Hazard.remedied_by(BUG, node, _checks(site.program, node), type.text)
                yield replace(hazard, absurd_at=_once_bound(node))
                break


def _bound_early(program: Program, node: Node) -> Sequence[Node]:
    """A `case` is safe unless it names a type: its variables then take those of what it matches."""
    if node.kind == Kind.VAR_PATTERN:
        return [part for part in node[Role.PATTERN].walk() if part.kind == Kind.LOCAL_VARIABLE]
    if node.kind == Kind.NAME_PATTERN and node.tokens[1:2] == (":",):
        return [node]
    for _, callee in _calls(program, node):
        if callee.kind in LEMMAS or callee.requires:
            return [*node.all(Role.LOCALS, Role.TARGETS), *callee.outputs]
    return ()


def _calls(program: Program, statement: Node) -> Iterator[tuple[Node, Declaration]]:
    for value in statement.all(Role.VALUES):
        callee = program.index.get(value.target or "")
        if callee and callee.kind in {*LEMMAS, Kind.METHOD}:
            yield value, program[callee.name]


def _checks(program: Program, node: Node) -> list[tuple[Source, Edit]]:
    """Edits that make the statement's own checks before it, where nothing is assumed yet.

    A let expression checks a pattern. A lemma with no results checks a method's `requires`.
    """
    if node.kind == Kind.VAR_PATTERN:
        binding = node.source.spell(node[Role.PATTERN].first, node.last)
        return [(node.source, node.preceded(f"assert var {binding} true; "))]
    for call, callee in _calls(program, node):
        if callee.kind in LEMMAS or callee.library:
            break
        twin, head = f"{callee.node.name}Requires{callee.name_token}", call[Role.HEAD]
        token = head.last - head.tokens[::-1].index(callee.node.name)
        check = call.source.spell(call.first, call.last, {(token, token): twin})
        return [
            (node.source, node.preceded(f"{check}; ")),
            (callee.node.source, callee.node.preceded(_without_results(callee, twin))),
        ]
    return []


def _without_results(method: Declaration, name: str) -> str:
    """A lemma that has this method's parameters and its `requires`."""
    static = "static " if method.static and method.owner else ""
    generics = ", ".join(generic.text for generic in method.generics)
    inputs = ", ".join(formal.text.removeprefix("ghost ") for formal in method.inputs)
    premises = " ".join(f"requires {clause.text}" for clause in method.requires)
    return f"{static}lemma {name}{generics and f'<{generics}>'}({inputs}) {premises} {{}} "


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
    "call's result; get it with `:=` from a function, or with `:|`",
    brought_by=BroughtBy.NEW_TEXT,
    spread=Spread.NONE,
    known_to_first_release=True,
    victims=lambda holder, _reached: [holder],
    is_common=True,
    sample="""
        type Empty = n: int | false witness *
        lemma Goal() ensures false { var (e: Empty, _) := (0, 0); }""",
)
