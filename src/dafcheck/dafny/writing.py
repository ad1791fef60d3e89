"""Writing a probe's lemma or method in the image of a declaration."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.proving.attempt import LEMMA_RESOURCES, NAME, Attempt
from dafcheck.trust.hazards import hazards


@dataclass(frozen=True)
class Draft:
    """Make one with `lemma_like`, and vary it with `dataclasses.replace`."""

    beside: Declaration
    keyword: str
    parameters: tuple[str, ...]
    results: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    modifies: tuple[str, ...] = ()
    ensures: tuple[str, ...] = ()
    decreases: tuple[str, ...] = ()
    body: tuple[str, ...] = ()

    def attempt(
        self, label: str, resources: int = LEMMA_RESOURCES, needs: Iterable[str] = ()
    ) -> Attempt:
        generics = ", ".join(each.text for each in self.beside.generics)
        head = f"{self.keyword} {NAME}" + (f"<{generics}>" if generics else "")
        head += f"({', '.join(self.parameters)})"
        head += f" returns ({', '.join(self.results)})" if self.results else ""
        clauses = self._clauses("requires", "modifies", "ensures", "decreases")
        body = ["{", *map(indented, self.body), "}"] if self.body else ["{}"]
        text = "\n".join([head, *map(indented, clauses), *body])
        return Attempt(self.beside, label, text, resources, tuple(needs))

    @property
    def contract(self) -> str:
        """For `Finding.repair`."""
        return "\n".join(self._clauses("requires", "modifies", "ensures"))

    def _clauses(self, *keywords: str) -> list[str]:
        return [f"{keyword} {clause}" for keyword in keywords for clause in getattr(self, keyword)]


def lemma_like(declaration: Declaration, *, two_state: bool = False) -> Draft:
    """With its parameters and premises, and no conclusion yet."""
    two_state = two_state or declaration.kind.startswith("TwoState")
    # Automatic induction is slow, and is one of the ways in which Dafny can prove what is false.
    keyword = ("twostate lemma" if two_state else "lemma") + " {:induction false}"
    if declaration.owner and (declaration.static or declaration.kind == Kind.CONSTRUCTOR):
        keyword = f"static {keyword}"
    parameters = tuple(map(parameter, declaration.inputs))
    return Draft(declaration, keyword, parameters, requires=texts(declaration.requires))


def contract_like(declaration: Declaration) -> Draft:
    """A lemma or a method, as it is, with its whole contract and no body yet."""
    draft = lemma_like(declaration)
    if declaration.kind in METHODS:
        keyword = draft.keyword.replace("lemma {:induction false}", "method")
        ghost = (
            "ghost "
            if "ghost"
            in declaration.node.source.tokens[declaration.node.first : declaration.name_token]
            else ""
        )
        parameters = tuple(map(_as_declared, declaration.inputs))
        draft = replace(draft, keyword=ghost + keyword, parameters=parameters)
    return replace(
        draft,
        results=tuple(map(_as_declared, declaration.outputs)),
        # The node of a frame such as `` `count `` lacks the backquote, so the clause is copied.
        modifies=tuple(
            text(e).removeprefix("modifies").strip(" \n;")
            for e in declaration.node.all(Role.MODIFIES)
        ),
        ensures=texts(declaration.ensures),
    )


def caller_like(declaration: Declaration) -> Draft:
    """As `contract_like`, with the results named by `result_name`."""
    names = {each.target: result_name(declaration, each) for each in declaration.outputs}
    ensures = declaration.ensures
    mentions = (node for each in ensures for node in each.walk() if not node.children)
    return replace(
        contract_like(declaration),
        results=tuple(_as_declared(e, names[e.target]) for e in declaration.outputs),
        ensures=texts(ensures, {e: names[e.target] for e in mentions if e.target in names}),
    )


def result_name(declaration: Declaration, result: Node) -> str:
    """Its own, unless that would hide the method from a call, as in `max() returns (max: int)`."""
    hides = result.name == declaration.node.name
    return fresh_name(declaration, result.name) if hides else result.name


def restated(declaration: Declaration, requires: tuple[str, ...]) -> Draft:
    """With other premises and its own body, in which a call of itself is a call of the probe."""
    statements = declaration.body.children if declaration.body else ()
    callees = (node for each in statements for node in each.walk() if not node.children)
    renamed = {node: NAME for node in callees if node.target == declaration.name}
    measures = [", ".join(each.text for each in declaration.clauses(Role.DECREASES))]
    draft = contract_like(declaration)
    if not any(hazards(declaration)):
        chosen = (
            each.text for each in declaration.node.all(Role.ATTRIBUTES) if each.name == "induction"
        )
        keyword = draft.keyword.removesuffix(" {:induction false}")
        draft = replace(draft, keyword=" ".join([keyword, *chosen]))
    return replace(
        draft,
        requires=requires,
        decreases=tuple(filter(None, measures)),
        body=texts(statements, renamed),
    )


def _as_declared(formal: Node, name: str | None = None) -> str:
    return ("ghost " if "ghost" in formal.tokens[:2] else "") + parameter(formal, name)


def parameter(formal: Node, name: str | None = None) -> str:
    """As a lemma can declare it: not `ghost`, and with no default."""
    own = [part for part in formal.parts() if isinstance(part, int)]
    words = [formal.source.tokens[token] for token in own]
    last = own[words.index(":=")] - 1 if ":=" in words else formal.last
    written = formal.source.spell(own[words.index(":")] + 1, last)
    return ("new " if "new" in words[:2] else "") + f"{name or formal.name}: {written}"


def text(node: Node, replacements: Mapping[Node, str] | None = None) -> str:
    """Its text with its later lines moved left by as much as its first."""
    line = node.source.line_at(node.first)
    margin = line[: len(line) - len(line.lstrip())]
    return node.text_with(replacements or {}).replace(f"\n{margin}", "\n")


def texts(nodes: Iterable[Node], replacements: Mapping[Node, str] | None = None) -> tuple[str, ...]:
    return tuple(text(node, replacements) for node in nodes)


def call(declaration: Declaration, arguments: Iterable[str] | None = None) -> str:
    """A call from beside it, with its own parameters unless others are given."""
    formals = declaration.inputs
    values = [formal.name for formal in formals] if arguments is None else arguments
    passed = (
        f"{formal.name} := {value}" if _after_name_only(formals, formal) else value
        for formal, value in zip(formals, values, strict=True)
    )
    generics = ", ".join(each.name for each in declaration.generics)
    return declaration.node.name + (f"<{generics}>" if generics else "") + f"({', '.join(passed)})"


def _after_name_only(formals: tuple[Node, ...], formal: Node) -> bool:
    return any("nameonly" in each.tokens[:3] for each in formals[: formals.index(formal) + 1])


def fresh_name(declaration: Declaration, stem: str) -> str:
    """One that nothing in the declaration uses."""
    node = declaration.node
    taken = {token for part in (node, *node.children) for token in part.tokens}
    while stem in taken:
        stem += "'"
    return stem


def indented(lines: str) -> str:
    return textwrap.indent(lines, "  ")
