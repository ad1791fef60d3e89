"""What a declaration states, as words that two versions of a program can be compared by.

The words have no layout, proof, redundant parentheses or module qualifiers. A variable is a number.
A name is the declaration that Dafny resolved it to, so the same text under another import differs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from dafcheck.dafny.declaration import (
    ADDING_CLAUSES,
    CALLABLES,
    FUNCTIONS,
    LEMMAS,
    METHODS,
    Declaration,
)
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.assumptions import as_written

type Words = tuple[str, ...]

_MENTION = "\0"
"""A word that starts with this is the name of a declaration. No token does."""
_PROOF_ROLES = (Role.DECREASES, Role.INVARIANT, Role.STATEMENT, Role.BY_METHOD, Role.WITNESS)
_BINDERS = (Kind.BOUND_VARIABLE, Kind.NAME_PATTERN, Kind.LOCAL_VARIABLE, Kind.FORMAL)
_DEFINING_ROLES = (Role.BODY, Role.DEFINITION, Role.CONSTRAINT)
_PUNCTUATION_OF_TYPES = frozenset({"|", ";", "witness", "*", "ghost", "opaque"})
_SAME_KIND: dict[str, str] = {
    Kind.PREDICATE: Kind.FUNCTION,
    Kind.TWO_STATE_PREDICATE: Kind.TWO_STATE_FUNCTION,
}


def mentions(words: Iterable[str]) -> list[str]:
    """The declarations that these words name."""
    return list(dict.fromkeys(word[1:] for word in words if word[0] == _MENTION))


def renamed(words: Words, names: Mapping[str, str]) -> Words:
    """The same words, with other names for some declarations."""
    if not names:
        return words
    return tuple(_MENTION + names.get(w[1:], w[1:]) if w[0] == _MENTION else w for w in words)


@dataclass(frozen=True)
class Clause:
    node: Node
    words: Words


class Statement:
    """The words of each part of one declaration. Each is worked out when it is first needed."""

    def __init__(self, program: Program, declaration: Declaration) -> None:
        self.program, self._node = program, declaration.node
        self.declaration = declaration

    @property
    def has_contract(self) -> bool:
        """Whether it promises anything beyond what its definition says."""
        kind = self.declaration.kind
        return bool(self.clauses) if kind in FUNCTIONS else self.is_callable

    @property
    def is_callable(self) -> bool:
        return self.declaration.kind in {*CALLABLES, Kind.ITERATOR}

    @property
    def is_definition(self) -> bool:
        """Whether a contract can name it."""
        return self.declaration.kind not in LEMMAS | METHODS

    @cached_property
    def formals(self) -> tuple[Node, ...]:
        return self._node.all(Role.INPUTS, Role.OUTPUTS, Role.RESULT)

    @cached_property
    def adding_attributes(self) -> Words:
        """The attributes on or around it that make Dafny add clauses which nobody wrote."""
        own = (attribute.name for attribute in self._node.all(Role.ATTRIBUTES))
        names = (name.lstrip("@") for name in (*own, *self.declaration.enclosing_attributes))
        switches = (" ".join(a.tokens) for a in self._node.all(Role.ATTRIBUTES))
        found = sorted(ADDING_CLAUSES.intersection(names))
        return (*found, *(text for text in switches if any(name in text for name in found)))

    @cached_property
    def signature(self) -> Words:
        """Without its own name. For a type, it is all but the constraint and the members."""
        declaration, node = self.declaration, self._node
        words = [_SAME_KIND.get(node.kind, node.kind), *self.adding_attributes]
        words += [f"ghost={node.ghost}", f"static={declaration.static}"]
        words += [_MENTION + self._canonical(declaration.owner)] if declaration.owner else []
        if node.kind not in {*CALLABLES, Kind.ITERATOR, Kind.CONSTANT, Kind.FIELD}:
            return (*words, *self._head_of_type())
        for part in node.all(Role.GENERICS, Role.INPUTS, Role.OUTPUTS):
            words += [part.role, *self.words(part)]
        following = node.source.tokens[declaration.name_token + 1 : declaration.name_token + 3]
        words += following if following[:1] == ("[",) else []  # As in `least predicate P[nat]`.
        return (*words, *(self._of_type(node.type) if node.type else ()))

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        """Of its `decreases` clauses, only `decreases *` is a promise to anyone."""
        return tuple(
            Clause(clause, tuple(word for word in self.words(clause) if word != ";"))
            for clause in self._node.children
            if clause.kind == Kind.CLAUSE
            if clause.role != Role.DECREASES or clause.gives_up_termination
        )

    @cached_property
    def contract(self) -> Words:
        """Its signature and its clauses. The order of unlike clauses means nothing."""
        ordered = sorted(self.clauses, key=lambda clause: clause.node.role)
        unwritten = self._uses_at_name if self.adding_attributes else ()
        return (*self.signature, *(word for clause in ordered for word in clause.words), *unwritten)

    @cached_property
    def body_node(self) -> Node | None:
        """Its body, a constant's value or a type's constraint."""
        return next(iter(self._node.all(*_DEFINING_ROLES)), None)

    @cached_property
    def body(self) -> Words:
        """The words of `body_node`. Those of a method leave out its ghost statements."""
        return self.words(self.body_node) if self.body_node else ()

    @cached_property
    def meaning(self) -> Words:
        """What a contract that names it depends on. With no body, that is all that it promises."""
        overrides = (_MENTION + name for name in sorted(self.declaration.overridden_by))
        return (*(self.signature if self.body else self.contract), *self.body, *overrides)

    @cached_property
    def mentioned_by_meaning(self) -> list[str]:
        return mentions(self.meaning)

    @cached_property
    def variable_names(self) -> Words:
        """The names of the variables in its contract, which the words leave out."""
        parts = (*self.formals, *(n for clause in self.clauses for n in clause.node.walk()))
        return tuple(part.name for part in parts if part.kind in _BINDERS)

    def words(self, node: Node) -> Words:
        """Those of any one part of the declaration."""
        formals = (*self.formals, *self._node.all(Role.VARIABLE))
        words: list[str] = []
        self._spell(node, {formal.target: formal.name for formal in formals}, words)
        return tuple(words)

    def _spell(self, node: Node, variables: dict[str | None, str], words: list[str]) -> None:
        """Each node that has parts is put in brackets, so written parentheses can be dropped."""
        if node.kind in (Kind.HINTED, Kind.PARENTHESES) and (inner := node.get(Role.INNER)):
            return self._spell(inner, variables, words)
        is_variable = (node.target or "").startswith("$") and node.role != Role.FIELDS
        if is_variable and node.kind in _BINDERS:
            variables.setdefault(node.target, node.name)
        qualifier = _qualifier(node)
        is_bracketed = any(child is not qualifier for child in node.children)
        words += ["<("] if is_bracketed else []
        for part in node.parts():
            if isinstance(part, Node):
                if part is qualifier:
                    words += self._uses.get((node.source.name, part.first), ())
                elif not _is_proof(part):
                    self._spell(part, variables, words)
                continue
            words += self._uses.get((node.source.name, part), ())
            if is_variable and node.source.tokens[part] == node.name:
                words.append(_number(node, variables))
                is_variable = False
            elif not (qualifier and part == qualifier.last + 1):
                words += self._of_token(node, part)
        words += [")>"] if is_bracketed else []
        return None

    def _of_token(self, node: Node, at: int) -> Iterator[str]:
        tokens = node.source.tokens
        token, following = tokens[at], tokens[at + 1 : at + 2]
        if node.kind in (Kind.FORMAL, Kind.BOUND_VARIABLE) and "." in (token, *following):
            return  # A type's qualifier. The use beside it says which type is meant.
        if node.kind == Kind.CALL and following == (":=",) and node.target in self.program.index:
            # An argument that is passed by name depends on which parameter has that name.
            yield " ".join(["by name", *(f.name for f in self.program[node.target].inputs)])
        yield self._known.get(token, token)

    def _head_of_type(self) -> Iterator[str]:
        node = self._node
        yield from self._uses_at_name
        for part in node.parts():
            if isinstance(part, int):
                token = node.source.tokens[part]
                if token == "{":
                    return
                if part != self.declaration.name_token and token not in _PUNCTUATION_OF_TYPES:
                    yield self._known.get(token, token)
            elif part.role not in (Role.MEMBERS, Role.CONSTRAINT) and not _is_proof(part):
                yield from self.words(part)

    def _of_type(self, type: Type) -> Iterator[str]:
        unqualified = re.sub(r"[\w'?]+\.", "", type.text)
        yield from (self._known.get(word, word) for word in re.findall(r"[\w']+|\S", unqualified))
        yield from (_MENTION + self._canonical(name) for name in declared_in(type))

    def _canonical(self, name: str) -> str:
        """The copy that an abstract import makes stands for its original."""
        return self.program[name].imported or name

    @cached_property
    def _all_uses(self) -> dict[tuple[str, int], list[str]]:
        found = defaultdict(list)
        for use in self.declaration.uses:
            found[use.source.name, use.token].append(_MENTION + self._canonical(use.name))
        return found

    @cached_property
    def _uses(self) -> dict[tuple[str, int], list[str]]:
        """What is used at each token. Dafny puts at the name what it derives, also from proofs."""
        name = (self._node.source.name, self.declaration.name_token)
        return {place: uses for place, uses in self._all_uses.items() if place != name}

    @property
    def _uses_at_name(self) -> list[str]:
        return self._all_uses.get((self._node.source.name, self.declaration.name_token), [])

    @cached_property
    def _known(self) -> dict[str, str]:
        """The word for each token that can be renamed: a type parameter, or a declaration."""
        has_proof = self.declaration.kind in LEMMAS | METHODS and self.declaration.ensures
        proofs = self._node.all(Role.BODY) if has_proof else ()
        used = {
            self._canonical(use.name)
            for use in self.declaration.uses
            if not any(proof.holds(use.source, use.token) for proof in proofs)
        }
        bearers = Counter(map(as_written, used))
        known = {as_written(n): _MENTION + n for n in used if bearers[as_written(n)] == 1}
        generics = enumerate(self.declaration.generics)
        return known | {generic.name: f"$type{number}" for number, generic in generics}


def declared_in(type: Type | None) -> Iterator[str]:
    """The declarations that a type and its arguments name."""
    if type:
        yield from [type.declaration] if type.declaration else []
        for argument in type.arguments:
            yield from declared_in(argument)


def _number(variable: Node, variables: Mapping[str | None, str]) -> str:
    """A variable whose binder was not seen keeps its name, and so do all that might bind it."""
    if variable.target in variables:
        return f"${list(variables).index(variable.target)}"
    return " ".join([f"${variable.name} among", *variables.values()])


def _qualifier(node: Node) -> Node | None:
    """The module or type in front of a name, where the name's target says as much."""
    head = node.get(Role.HEAD) if node.kind == Kind.DOT_NAME and node.target else None
    return head if head and not head.type and "<" not in head.tokens else None


def _is_proof(node: Node) -> bool:
    is_statement = node.kind.endswith(("Stmt", "Statement"))
    return node.kind == Kind.ATTRIBUTE or node.role in _PROOF_ROLES or (is_statement and node.ghost)
