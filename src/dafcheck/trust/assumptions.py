"""What Dafny takes on trust: escape hatches, missing bodies, and what rests on them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS, Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.trusted import Acceptance, Trusted


class Hatch(Enum):
    """A way to have Dafny accept what it has not proved. Each value completes "it rests on"."""

    ASSUME = "an `assume`"
    EXPECT = "an `expect`, which is checked only when the program runs"
    AXIOM = "an `{:axiom}`"
    UNCHECKED = "an attribute that switches verification off"
    ONLY = "an `{:only}`, which switches off the verification of everything else"
    NO_BODY = "a declaration with no body, whose contract nothing proves"
    BODYLESS_LOOP = "a loop with no body, whose invariants nothing proves"
    BODYLESS_FORALL = "a `forall` statement with no body, whose conclusion nothing proves"
    EXTERN = "the contract of external code, which Dafny cannot check"
    ABSTRACT = "a contract that is left for an implementation to prove"
    DIVERGENCE = "`decreases *`, so it holds only if the code ever finishes"

    @property
    def label(self) -> str:
        """Its name in reports, such as `no-body`."""
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Assumption:
    hatch: Hatch
    source: Source
    token: int

    @property
    def location(self) -> Location:
        return self.source.location(self.token)


_KEYWORDS = {"assume": Hatch.ASSUME, "expect": Hatch.EXPECT}
_ATTRIBUTES = {
    **dict.fromkeys(("axiom", "@Axiom"), Hatch.AXIOM),
    **dict.fromkeys(("only", "@VerifyOnly"), Hatch.ONLY),
    **dict.fromkeys(("verify", "@Verify", "selective_checking"), Hatch.UNCHECKED),
}
_LOOPS = (Kind.WHILE, Kind.FOR)


def escape_hatches(tree: Node) -> Iterator[Assumption]:
    """Those written anywhere in a tree, resolved or not. A missing body of its own is not one."""
    for node in tree.walk():
        if hatch := _hatch(node):
            yield Assumption(hatch, node.source, node.first)
        if node.kind == Kind.ATTRIBUTE or (node is tree and node.role == Role.MEMBERS):
            continue  # The name of an attribute may be a keyword, and a type's members are apart.
        # `:| assume` and `:- assume` have no node, so these are looked for among the tokens.
        for part in node.parts():
            if isinstance(part, int) and node.source.tokens[part] in _KEYWORDS:
                yield Assumption(_KEYWORDS[node.source.tokens[part]], node.source, part)


def _hatch(node: Node) -> Hatch | None:
    if node.kind == Kind.ATTRIBUTE:
        switched_on = node.tokens in (("{:", "verify", "true", "}"), ("{:", "verify", "}"))
        switched_on |= node.tokens == ("@", "Verify", "(", "true", ")")
        return None if switched_on else _ATTRIBUTES.get(node.name)
    if node.kind in _LOOPS and not node.get(Role.BODY):
        return Hatch.BODYLESS_LOOP
    if node.kind == Kind.FORALL_STATEMENT and not node.get(Role.BODY):
        return Hatch.BODYLESS_FORALL
    if node.gives_up_termination:
        return Hatch.DIVERGENCE
    return None


def assumptions(program: Program, declaration: Declaration) -> list[Assumption]:
    """What one declaration takes on trust itself, whatever it calls."""
    found = list(escape_hatches(declaration.node))
    attributes = {node.name for node in declaration.node.all(Role.ATTRIBUTES)}
    around = set(declaration.enclosing_attributes)
    here = (declaration.node.source, declaration.name_token)
    if "verify false" in around:
        found.append(Assumption(Hatch.UNCHECKED, *here))
    if declaration.body or declaration.kind not in {*LEMMAS, *METHODS, *FUNCTIONS, Kind.ITERATOR}:
        return found
    # With no body, `{:axiom}` only silences the warning, so the missing body speaks for both.
    found = [assumption for assumption in found if assumption.hatch is not Hatch.AXIOM]
    if not _promises(program, declaration):
        return found
    owner = program[declaration.owner].kind if declaration.owner else ""
    if {"extern", "@Extern"} & (attributes | around):
        return [*found, Assumption(Hatch.EXTERN, *here)]
    if {"axiom", "@Axiom"} & attributes:
        return [*found, Assumption(Hatch.AXIOM, *here)]
    deferred = declaration.abstract or (owner == Kind.TRAIT and not declaration.static)
    return [*found, Assumption(Hatch.ABSTRACT if deferred else Hatch.NO_BODY, *here)]


def _promises(program: Program, declaration: Declaration) -> bool:
    """A result's type is a promise too, where it may have no values."""
    node = declaration.node
    types = [result.type for result in (node, *node.all(Role.OUTPUTS)) if result.type]
    named = [type.declaration for type in types if type.declaration]
    return bool(declaration.ensures) or reaches_empty_type(program, named)


def reaches_empty_type(program: Program, names: Iterable[str]) -> bool:
    """Whether any of these declarations is, or rests on, a type that may have no values."""
    return any(_may_be_empty(program[name]) for name in reach(program, names))


def _may_be_empty(declaration: Declaration) -> bool:
    """Whether it is a type with `witness *`."""
    node = declaration.node
    own = [node.source.tokens[part] for part in node.parts() if isinstance(part, int)]
    return declaration.kind not in CALLABLES and ("witness", "*") in pairwise(own)


def has_subset(type: Type) -> bool:
    """Whether a type or a part of it has a constraint, which Dafny assumes of its values."""
    inner = [*type.arguments, *([type.base] if type.base else [])]
    return type.is_subset or any(map(has_subset, inner))


def is_standard(declaration: Declaration) -> bool:
    """Whether it belongs to Dafny's standard library, which is trusted."""
    return declaration.library and declaration.name.startswith("Std.")


def acceptance_of(program: Program, holder: Declaration, trusted: Trusted) -> Acceptance | None:
    """The acceptance that covers what a declaration assumes, if there is one.

    Accepting a type accepts its members, and accepting a declaration accepts its inherited copies.
    """
    for name in filter(None, (holder.name, holder.owner)):
        if acceptance := trusted.covering(name, holder.module, holder.location.file):
            return acceptance
    if holder.inherited and holder.refines:
        return acceptance_of(program, program[holder.refines], trusted)
    return None


def as_written(name: str) -> str:
    """A declaration's own name, without its module, its type, or what tells namesakes apart."""
    return name.rpartition(".")[2].partition("#")[0]


def silencers(program: Program, source: Source) -> list[Assumption]:
    """Each `{:only}` on a member of this file. Dafny then verifies no other member of it."""
    if not {"only", "VerifyOnly"} & set(source.tokens):
        return []
    members = (program[e.name] for e in program.index.values() if e.file == source.name)
    return [
        Assumption(Hatch.ONLY, attribute.source, attribute.first)
        for member in members
        for attribute in member.node.all(Role.ATTRIBUTES)
        if _ATTRIBUTES.get(attribute.name) is Hatch.ONLY
    ]
