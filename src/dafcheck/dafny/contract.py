"""What a declaration promises, without its comments or its proof, and the definitions it needs."""

import textwrap
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS, Declaration, Use
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import indented, without_margin
from dafcheck.storage.cache import digest

PLACEHOLDER = "\0"
"""Stands for the declaration's own name, which is what a blind reader must not see."""

_MEANINGFUL_ATTRIBUTES = ("autocontracts", "@AutoContracts", "autoReq", "@AutoRequires")
"""These add clauses that nobody wrote. Any other attribute only steers Dafny."""

_NO_OBJECTS = ("int", "real", "bool", "char", "bitvector", "ORDINAL", "datatype", "tuple")
"""A value of such a type cannot be a frame."""

type _Ranges = dict[tuple[int, int], str]


@dataclass(frozen=True)
class Contract:
    """Each text has `PLACEHOLDER` wherever the declaration is named."""

    code: str
    definitions: tuple[tuple[str, str], ...]
    """The name and text of every function, constant, field and type that it reaches."""
    meaning: str = ""
    """What `meaning_of` gives, or nothing for code that Dafny has not resolved."""
    released: "Contract | None" = None
    """What version 0.1.0 printed, where that differs. What users stored with it hashes that."""
    was_misprinted: bool = False
    """Whether that version's text could mislead: it lacked a constant, or showed another frame."""


def contract_of(program: Program, declaration: Declaration) -> Contract:
    """Its definitions include the overrides of each trait's function that it reaches."""
    reached = _with_overrides(program, declaration)
    contract = _printed(program, declaration, reached, with_backquotes=True)
    then_reached = _reached(program, declaration, _mentions_outside_patterns)
    released = _printed(program, declaration, then_reached, with_backquotes=False)
    if released != contract:
        named = definitions_of(program, declaration)
        misleading = (_has_misleading_frame(program, stated) for stated in (declaration, *named))
        was_wrong = set(named) != set(then_reached) or any(misleading)
        contract = replace(contract, released=released, was_misprinted=was_wrong)
    return replace(contract, meaning=meaning_of(program, declaration))


def meaning_of(program: Program, declaration: Declaration) -> str:
    """A hash of the tokens of a contract and its definitions, so of no comment, layout or proof.

    Waivers hold it, so it must give the same in every release.
    """
    reached = _with_overrides(program, declaration)
    return digest([_tokens(stated) for stated in (declaration, *reached)])


def definitions_of(program: Program, declaration: Declaration) -> list[Declaration]:
    """All that its contract names, directly or through other definitions, nearest first."""
    return _reached(program, declaration, _mentions)


def _reached(
    program: Program,
    declaration: Declaration,
    neighbours: Callable[[Program, Declaration], Iterable[str]],
) -> list[Declaration]:
    found = {declaration.name: declaration}
    waiting = deque([declaration])
    while waiting:
        for name in neighbours(program, waiting.popleft()):
            if name not in found and program[name].kind not in LEMMAS | METHODS:
                found[name] = program[name]
                waiting.append(found[name])
    return list(found.values())[1:]


def _printed(
    program: Program,
    declaration: Declaration,
    reached: Iterable[Declaration],
    with_backquotes: bool,
) -> Contract:
    def text(stated: Declaration) -> str:
        return _statement(stated, declaration.name, with_backquotes)

    code = text(declaration)
    if declaration.owner:
        code = f"{text(program[declaration.owner])} {{\n{indented(code)}\n}}"
    return Contract(code, tuple((definition.name, text(definition)) for definition in reached))


def unresolved_statement(node: Node, name: str) -> str:
    """For a tree that only parsed, in which `name` can be told by its spelling alone."""
    members = [inner for inner in node.walk() if inner.role == Role.MEMBERS]
    edits: _Ranges = {
        (proof.first, proof.last): "" for member in members for proof in _proof_parts(member)
    }
    named = {(at, at): PLACEHOLDER for at, token in enumerate(node.source.tokens) if token == name}
    return node.source.spell(node.first, node.last, named | edits)


def _mentions(
    program: Program, declaration: Declaration, ignored: Callable[[Use], bool] = lambda _use: False
) -> Iterator[str]:
    if declaration.owner:
        yield declaration.owner
    yield from (use.name for use in _uses_outside_proofs(program, declaration) if not ignored(use))


@remembered
def _uses_outside_proofs(_program: Program, declaration: Declaration) -> list[Use]:
    proofs = list(_proof_parts(declaration.node))
    return [
        use
        for use in declaration.uses
        if not any(proof.holds(use.source, use.token) for proof in proofs)
    ]


def _with_overrides(program: Program, claimed: Declaration) -> list[Declaration]:
    """A declaration's own overrides are left out: they only meet its contract, and name it."""

    def neighbours(program: Program, declaration: Declaration) -> Iterator[str]:
        yield from _mentions(program, declaration)
        if declaration is not claimed:
            yield from sorted(declaration.overridden_by)

    return _reached(program, claimed, neighbours)


def _mentions_outside_patterns(program: Program, declaration: Declaration) -> Iterator[str]:
    """What version 0.1.0 followed. It did not see a constant that stands as a pattern."""

    def is_pattern(use: Use) -> bool:
        return program[use.name].kind == Kind.CONSTANT and any(
            node.kind == Kind.NAME_PATTERN and node.holds(use.source, use.token)
            for node in declaration.node.walk()
        )

    return _mentions(program, declaration, is_pattern)


def _proof_parts(node: Node) -> Iterator[Node]:
    """The outermost nodes under a declaration that are there only to prove it, or to run it."""
    for child in node.children:
        is_body = child.role == Role.BODY and node.kind in {*LEMMAS, *METHODS, Kind.ITERATOR}
        if is_body or child.role in (Role.DECREASES, Role.BY_METHOD, Role.STATEMENT):
            yield child
        elif child.kind == Kind.ATTRIBUTE:
            yield from [] if child.name in _MEANINGFUL_ATTRIBUTES else [child]
        elif child.role != Role.MEMBERS:
            yield from _proof_parts(child)


def _statement(declaration: Declaration, hidden: str, with_backquotes: bool) -> str:
    """Laid out afresh, one clause to a line, since inherited clauses stand in other files."""
    node = declaration.node
    clauses = [child for child in node.children if child.kind == Kind.CLAUSE]
    body = declaration.body if declaration.kind in FUNCTIONS else None
    spell = _spell_clause if with_backquotes else _spell
    lines = [_head(declaration, hidden)]
    for clause in clauses:
        if clause.role != Role.DECREASES:
            parts = ", ".join(spell(part, hidden) for part in clause.all(Role.INNER))
            lines.append(indented(f"{clause.role} {parts}"))
    if body:
        lines += ["{", indented(_spell(body, hidden)), "}"]
    return "\n".join(lines)


def _tokens(declaration: Declaration) -> list[str]:
    """The tokens of what `_statement` prints. Its text would not do: a string may span lines."""
    node = declaration.node
    tokens = _without_proofs(node, node.first, _end_of_head(node))
    if "..." in tokens:
        signature = node.all(Role.GENERICS, Role.INPUTS, Role.OUTPUTS)
        tokens += [token for part in signature for token in part.tokens]
        tokens += [node.type.text] if node.type else []
    for clause in node.children:
        if clause.kind == Kind.CLAUSE and clause.role != Role.DECREASES:
            for part in clause.all(Role.INNER):
                tokens += [clause.role, *_without_proofs(part, _start_of(part), part.last)]
    if (body := declaration.body) and declaration.kind in FUNCTIONS:
        tokens += ["{", *_without_proofs(body, body.first, body.last), "}"]
    return tokens


def _without_proofs(node: Node, first: int, last: int) -> list[str]:
    proofs = (part for part in _proof_parts(node) if part.source is node.source)
    skipped = {at for part in proofs for at in range(part.first, min(part.last, last) + 1)}
    return [node.source.tokens[at] for at in range(first, last + 1) if at not in skipped]


def _end_of_head(node: Node) -> int:
    """The last token before a declaration's first clause, its body or its members."""
    for part in node.parts():
        if isinstance(part, int):
            if node.source.tokens[part] == "{":
                return part - 1
        elif (part.kind == Kind.CLAUSE or part.role == Role.BODY) and node.holds(
            part.source, part.first
        ):
            return part.first - 1
    return node.last


def _head(declaration: Declaration, hidden: str) -> str:
    node, last = declaration.node, _end_of_head(declaration.node)
    edits = _edits(node, hidden)
    if declaration.name == hidden and node.name != "_ctor":
        edits[declaration.name_token, declaration.name_token] = PLACEHOLDER
    head = node.source.spell(node.first, last, edits)
    if "..." in node.source.tokens[node.first : last + 1]:
        return head.replace("...", _inherited_signature(node))
    return _dedent(head)


def _inherited_signature(node: Node) -> str:
    def listed(*roles: Role) -> str:
        return ", ".join(part.text for part in node.all(*roles))

    returned = f" returns ({listed(Role.OUTPUTS)})" if node.all(Role.OUTPUTS) else ""
    result = f": {node.type.text}" if node.type and node.kind in FUNCTIONS else ""
    generics = f"<{listed(Role.GENERICS)}>" if node.all(Role.GENERICS) else ""
    if node.kind not in CALLABLES:
        return generics
    return f"{generics}({listed(Role.INPUTS)}){returned}{result}"


def _start_of(part: Node) -> int:
    """Where a part of a clause starts. Dafny leaves the backquote of `` `field`` out of it."""
    return part.first - (part.source.tokens[part.first - 1] == "`")


def _has_misleading_frame(program: Program, declaration: Declaration) -> bool:
    """Whether `` `field`` without its backquote could be read as the objects that it holds."""
    for frame in (*declaration.clauses(Role.MODIFIES), *declaration.clauses(Role.READS)):
        if _start_of(frame) != frame.first:
            field = f"{declaration.owner}.{frame.tokens[-1]}"
            held = program[field].node.type if field in program.index else None
            if not held or held.head not in _NO_OBJECTS:
                return True
    return False


def _spell_clause(part: Node, hidden: str) -> str:
    return "`" * (part.first - _start_of(part)) + _spell(part, hidden)


def _spell(node: Node, hidden: str) -> str:
    return without_margin(node, node.source.spell(node.first, node.last, _edits(node, hidden)))


def _edits(node: Node, hidden: str) -> _Ranges:
    edits = {
        (token, token): PLACEHOLDER
        for inner in node.walk()
        if inner.target == hidden and inner.source is node.source and inner.role != Role.MEMBERS
        for token in inner.parts()
        if isinstance(token, int) and node.source.tokens[token] == inner.name
    }
    proofs = (part for part in _proof_parts(node) if part.source is node.source)
    return edits | {(part.first, part.last): "" for part in proofs}


def _dedent(text: str) -> str:
    first, *rest = text.split("\n")
    return "\n".join([first, *([indented(textwrap.dedent("\n".join(rest)))] if rest else [])])
