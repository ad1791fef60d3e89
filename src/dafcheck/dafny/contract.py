"""What a declaration promises, without its comments or its proof, and the definitions it needs."""

import textwrap
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import indented, without_margin

PLACEHOLDER = "\0"
"""Stands for the declaration's own name, which is what a blind reader must not see."""

_MEANINGFUL_ATTRIBUTES = ("autocontracts", "@AutoContracts", "autoReq", "@AutoRequires")
"""These add clauses that nobody wrote. Any other attribute only steers Dafny."""

type _Ranges = dict[tuple[int, int], str]


@dataclass(frozen=True)
class Contract:
    """Each text has `PLACEHOLDER` wherever the declaration is named."""

    code: str
    definitions: tuple[tuple[str, str], ...]
    """The name and text of every function, constant, field and type that it reaches."""


def contract_of(program: Program, declaration: Declaration) -> Contract:
    code = _statement(declaration, declaration.name)
    if declaration.owner:
        owner = _statement(program[declaration.owner], declaration.name)
        code = f"{owner} {{\n{indented(code)}\n}}"
    reached = definitions_of(program, declaration)
    return Contract(
        code,
        tuple(
            (definition.name, _statement(definition, declaration.name)) for definition in reached
        ),
    )


def definitions_of(program: Program, declaration: Declaration) -> list[Declaration]:
    """All that its contract reaches, nearest first."""
    found = {declaration.name: declaration}
    waiting = deque([declaration])
    while waiting:
        for name in _mentions(waiting.popleft()):
            if name not in found and program[name].kind not in LEMMAS | METHODS:
                found[name] = program[name]
                waiting.append(found[name])
    return list(found.values())[1:]


def unresolved_statement(node: Node, name: str) -> str:
    """For a tree that only parsed, in which `name` can be told by its spelling alone."""
    members = [inner for inner in node.walk() if inner.role == Role.MEMBERS]
    edits: _Ranges = {
        (proof.first, proof.last): "" for member in members for proof in _proof_parts(member)
    }
    named = {(at, at): PLACEHOLDER for at, token in enumerate(node.source.tokens) if token == name}
    return node.source.spell(node.first, node.last, named | edits)


def _mentions(declaration: Declaration) -> Iterator[str]:
    proofs = list(_proof_parts(declaration.node))
    if declaration.owner:
        yield declaration.owner
    for use in declaration.uses:
        if not any(proof.holds(use.source, use.token) for proof in proofs):
            yield use.name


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


def _statement(declaration: Declaration, hidden: str) -> str:
    """Laid out afresh, one clause to a line, since inherited clauses stand in other files."""
    node = declaration.node
    clauses = [child for child in node.children if child.kind == Kind.CLAUSE]
    body = declaration.body if declaration.kind in FUNCTIONS else None
    lines = [_head(declaration, hidden)]
    for clause in clauses:
        if clause.role != Role.DECREASES:
            parts = ", ".join(_spell(part, hidden) for part in clause.all(Role.INNER))
            lines.append(indented(f"{clause.role} {parts}"))
    if body:
        lines += ["{", indented(_spell(body, hidden)), "}"]
    return "\n".join(lines)


def _head(declaration: Declaration, hidden: str) -> str:
    """Up to its first clause, its body or its members."""
    node, last = declaration.node, declaration.node.last
    for part in node.parts():
        if isinstance(part, int):
            ends_here = part if node.source.tokens[part] == "{" else None
        else:
            follows = part.kind == Kind.CLAUSE or part.role == Role.BODY
            ends_here = part.first if follows and node.holds(part.source, part.first) else None
        if ends_here is not None:
            last = ends_here - 1
            break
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
