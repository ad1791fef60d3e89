"""Writing Dafny text: a new lemma, method or constructor in the image of a declaration."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role

OWN_NAME = "\0"
"""Stands in a draft's body for the name that the draft will be given."""


@dataclass(frozen=True)
class Draft:
    """A lemma, method or constructor that has no name yet.

    Start from `lemma_like` or `contract_like`, and vary it with `dataclasses.replace`. Each text
    in a clause's field is what follows that keyword in one clause.
    """

    beside: Declaration
    """The draft is meant to stand next to this declaration, and to see what that sees."""
    keyword: Literal["lemma", "method", "constructor"] = "lemma"
    ghost: bool = False
    static: bool = False
    two_state: bool = False
    induction: bool = True
    """Whether Dafny's automatic induction is left on."""
    attributes: tuple[str, ...] = ()
    """Each is written in full, as `{:axiom}`."""
    generics: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    results: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    modifies: tuple[str, ...] = ()
    ensures: tuple[str, ...] = ()
    decreases: tuple[str, ...] = ()
    body: tuple[str, ...] | None = ()
    """Its statements, or None for a declaration that has no body."""

    def written(self, name: str) -> str:
        """The text of the declaration under this name."""
        clauses = [*self._contract(), *(f"decreases {measure}" for measure in self.decreases)]
        lines = [self._signature(), *map(indented, clauses)]
        if self.body is not None:
            lines += ["{", *map(indented, self.body), "}"] if self.body else ["{}"]
        return "\n".join(lines).replace(OWN_NAME, name)

    def name_in_full(self, name: str) -> str:
        """The name by which a program knows the draft, once it is written under this name."""
        return ".".join([*self.beside.name.split(".")[:-1], name])

    @property
    def contract(self) -> str:
        """The clauses that a caller sees, one to a line."""
        return "\n".join(self._contract())

    def _contract(self) -> list[str]:
        keywords = ("requires", "reads", "modifies", "ensures")
        return [f"{keyword} {clause}" for keyword in keywords for clause in getattr(self, keyword)]

    def _signature(self) -> str:
        modifiers = {"ghost": self.ghost, "static": self.static, "twostate": self.two_state}
        words = [word for word, is_present in modifiers.items() if is_present]
        words += [self.keyword, *self.attributes]
        words += [] if self.induction else ["{:induction false}"]
        generics = f"<{', '.join(self.generics)}>" if self.generics else ""
        results = f" returns ({', '.join(self.results)})" if self.results else ""
        return f"{' '.join(words)} {OWN_NAME}{generics}({', '.join(self.parameters)}){results}"


def lemma_beside(declaration: Declaration) -> Draft:
    """An empty lemma that has a `this` only where the declaration's `requires` has one."""
    lacks_this = declaration.static or declaration.kind == Kind.CONSTRUCTOR
    return Draft(declaration, static=bool(declaration.owner) and lacks_this)


def lemma_like(declaration: Declaration, *, two_state: bool = False) -> Draft:
    """A lemma with the declaration's parameters and premises, and no conclusion yet."""
    return replace(
        lemma_beside(declaration),
        two_state=two_state or declaration.kind.startswith("TwoState"),
        # Automatic induction is slow, and is one way in which Dafny can prove what is false.
        induction=False,
        generics=tuple(generic.text for generic in declaration.generics),
        parameters=tuple(map(parameter, declaration.inputs)),
        requires=texts(declaration.requires),
    )


def corollary_of(lemma: Declaration, ensures: Iterable[str]) -> Draft:
    """A lemma with the same premises and these conclusions, whose proof is a call of that one."""
    return replace(lemma_like(lemma), ensures=tuple(ensures), body=(f"{call(lemma)};",))


def contract_like(declaration: Declaration) -> Draft:
    """A lemma, method or constructor with the declaration's whole contract and an empty body."""
    node, draft = declaration.node, lemma_like(declaration)
    if declaration.kind in METHODS:
        is_constructor = declaration.kind == Kind.CONSTRUCTOR
        draft = replace(
            draft,
            keyword="constructor" if is_constructor else "method",
            ghost="ghost" in node.source.tokens[node.first : declaration.name_token],
            static=draft.static and not is_constructor,
            induction=True,
            parameters=tuple(map(_as_declared, declaration.inputs)),
        )
    return replace(
        draft,
        results=tuple(map(_as_declared, declaration.outputs)),
        reads=_frames(node, Role.READS),
        modifies=_frames(node, Role.MODIFIES),
        ensures=texts(declaration.ensures),
    )


def _frames(member: Node, keyword: Role) -> tuple[str, ...]:
    """The node of a frame such as `` `count `` lacks the backquote, so each clause is copied."""
    return tuple(text(clause).removeprefix(keyword).strip(" \n;") for clause in member.all(keyword))


def caller_like(declaration: Declaration) -> Draft:
    """The same as `contract_like`, but with results named so that its body can call the method."""
    names = {result.target: result_name(declaration, result) for result in declaration.outputs}
    return replace(
        contract_like(declaration),
        results=tuple(_as_declared(result, names[result.target]) for result in declaration.outputs),
        ensures=_renamed(declaration.ensures, names),
    )


def result_name(declaration: Declaration, result: Node) -> str:
    """A result's own name, unless that would hide the method, as in `max() returns (max: int)`."""
    hides = result.name == declaration.node.name
    return fresh_name(declaration, result.name) if hides else result.name


def copy_of(declaration: Declaration, *, induction: bool) -> Draft:
    """A lemma or method with its contract and its body, in which a recursive call calls the copy.

    With `induction`, Dafny's automatic induction is set as the declaration sets it.
    """
    draft = contract_like(declaration)
    if induction:
        attributes = declaration.node.all(Role.ATTRIBUTES)
        settings = (attribute.text for attribute in attributes if attribute.name == "induction")
        draft = replace(draft, induction=True, attributes=tuple(settings))
    measure = ", ".join(part.text for part in declaration.clauses(Role.DECREASES))
    statements = declaration.body.children if declaration.body else ()
    body = _renamed(statements, {declaration.name: OWN_NAME})
    return replace(draft, decreases=(measure,) if measure else (), body=body)


def _renamed(trees: tuple[Node, ...], names: Mapping[str | None, str]) -> tuple[str, ...]:
    """The texts of these trees, with a new name for every mention of each target in `names`."""
    leaves = (node for node in walk(trees) if not node.children)
    return texts(trees, {leaf: names[leaf.target] for leaf in leaves if leaf.target in names})


def _as_declared(formal: Node, name: str | None = None) -> str:
    return ("ghost " if "ghost" in formal.tokens[:2] else "") + parameter(formal, name)


def parameter(formal: Node, name: str | None = None) -> str:
    """A parameter as a lemma can declare it: not `ghost`, and with no default."""
    own = [part for part in formal.parts() if isinstance(part, int)]
    words = [formal.source.tokens[token] for token in own]
    last = own[words.index(":=")] - 1 if ":=" in words else formal.last
    written = formal.source.spell(own[words.index(":")] + 1, last)
    return ("new " if "new" in words[:2] else "") + f"{name or formal.name}: {written}"


def text(node: Node, replacements: Mapping[Node, str] | None = None) -> str:
    """A node's text, ready to be written at another indentation."""
    return without_margin(node, node.text_with(replacements or {}))


def texts(nodes: Iterable[Node], replacements: Mapping[Node, str] | None = None) -> tuple[str, ...]:
    return tuple(text(node, replacements) for node in nodes)


def conjunction(nodes: Iterable[Node]) -> str:
    return " && ".join(f"({text(node)})" for node in nodes)


def without_margin(node: Node, written: str) -> str:
    """Text that stands for a node, with its later lines moved left by the node's indentation."""
    line = node.source.line_at(node.first)
    margin = line[: len(line) - len(line.lstrip())]
    return written.replace(f"\n{margin}", "\n")


def call(declaration: Declaration, arguments: Iterable[str] | None = None) -> str:
    """A call from beside the declaration, with its own parameters unless others are given."""
    formals = declaration.inputs
    values = [formal.name for formal in formals] if arguments is None else arguments
    passed, by_name = [], False
    for formal, value in zip(formals, values, strict=True):
        by_name |= "nameonly" in formal.tokens[:3]
        passed.append(f"{formal.name} := {value}" if by_name else value)
    generics = ", ".join(generic.name for generic in declaration.generics)
    return declaration.node.name + (f"<{generics}>" if generics else "") + f"({', '.join(passed)})"


def fresh_name(declaration: Declaration, stem: str) -> str:
    """The stem, with primes added until nothing in the declaration uses that name."""
    node = declaration.node
    taken = {token for part in (node, *node.children) for token in part.tokens}
    while stem in taken:
        stem += "'"
    return stem


def indented(lines: str) -> str:
    return textwrap.indent(lines, "  ")
