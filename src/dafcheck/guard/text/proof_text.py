"""Which parts of a declaration are only proof, as far as its syntax can tell."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from dafcheck.dafny.declaration import LEMMAS
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.hints import Hint, hint_kind
from dafcheck.guard.policy import Freedom, Region, Rules
from dafcheck.guard.text.layout import Item, core
from dafcheck.trust.assumptions import Hatch, escape_hatches
from dafcheck.trust.bugs.unchecked_split import SPLITS

STEERING = frozenset(
    {"trigger", "autotriggers", "nowarn", "matchinglooprewrite", "matchingloop", "induction"}
    | {"subsumption", "contradiction", "fuel", "@Fuel", *SPLITS}
    | {"isolate_assertions", "vcs_split_on_every_assert", "@IsolateAssertions"}
)
"""Attributes that steer the solver, and neither skip a check nor set a limit."""
AXIOM = frozenset({"axiom", "@Axiom"})

_BLOCKS = (Kind.BLOCK, Kind.DIVIDED_BLOCK, Kind.MATCH_CASE, Kind.GUARDED_CASE)
_BRANCHES = (Kind.BLOCK, Kind.IF, Kind.MATCH_STATEMENT, Kind.IF_CASE)
_LOOPS = (Kind.WHILE, Kind.FOR, Kind.WHILE_CASE)


def is_statement(node: Node, parent: Node) -> bool:
    """Whether it is one of a list of statements, and not the body that its parent needs."""
    listed = node.role == Role.BODY and parent.kind in (*_BLOCKS, Kind.OPAQUE_BLOCK)
    otherwise = node.role == Role.ELSE and parent.kind == Kind.IF
    return listed or otherwise or node.role in (Role.STATEMENT, Role.HINTS, Role.PROOF)


def stands_alone(item: Item | None, parent: Node) -> bool:
    """Whether it is a whole clause, attribute or statement, which can come or go by itself."""
    if not isinstance(item, Node):
        return False
    return item.kind in (Kind.CLAUSE, Kind.ATTRIBUTE) or is_statement(item, parent)


def has_hatch(node: Node) -> bool:
    return next(escape_hatches(node), None) is not None


def ghost_names(member: Node) -> frozenset[str]:
    """Its ghost variables and its labels."""
    names = set()
    for node in member.walk():
        first = node.source.tokens[node.first]
        if node.kind == Kind.LABEL:
            names.add(node.tokens[1])
        elif node.kind.startswith("VarDecl") and (first == "ghost" or member.kind in LEMMAS):
            names.update(_declared(node))
    return frozenset(names)


def _declared(statement: Node) -> set[str]:
    parts = statement.all(Role.LOCALS, Role.PATTERN)
    return {node.name for part in parts for node in part.walk() if node.kind == Kind.LOCAL_VARIABLE}


@dataclass(frozen=True)
class ProofText:
    """For one declaration. In the original this says what may go; in the edit, what may come."""

    rules: Rules
    member: Node
    lemmas: frozenset[str]
    """Names that only lemmas have."""
    rewritable: bool
    """Whether it is a lemma whose whole body is proof."""
    ghosts: frozenset[str] = frozenset()
    """The ghost variables and labels that nothing but proof mentions."""
    given: Callable[[Node], bool] = field(default=lambda _hint: False)
    """Whether an assert or a `decreases *` has to stay."""
    is_original: bool = False
    sheds_assumptions: bool = False
    """Whether it is the original of a lemma that assumes nothing after the edit."""

    @property
    def _takes_any_proof(self) -> bool:
        return self.rules.allow(Region.BODY, Freedom.PROOF)

    def holds(self, node: Node, parent: Node, in_proof: bool) -> bool:
        """Whether this node is text that the rules let differ."""
        if node.kind == Kind.ATTRIBUTE:
            steers = in_proof or self._takes_any_proof or core(parent).kind == Kind.ASSERT
            return (steers and node.name in STEERING) or self._is_spent_axiom(node, parent)
        if node.kind == Kind.CLAUSE:
            if node.role == Role.DECREASES and not hint_kind(node):
                return not self.given(node)
            if node.role == Role.MODIFIES and parent.kind in _LOOPS:
                return self._takes_any_proof and _checks_its_frame(parent)
            is_contract = node.role in (Role.REQUIRES, Role.ENSURES) and parent is self.member
            return bool(hint_kind(node)) or (
                is_contract and self.rules.frees_contract_of(parent.kind)
            )
        if node.role == Role.BODY and parent is self.member:
            return self.rewritable
        if not is_statement(node, parent):
            return False
        if node.role == Role.PROOF:
            return in_proof or self._takes_any_proof or core(parent).kind == Kind.ASSERT
        return in_proof or self._is_proof(node)

    def _is_spent_axiom(self, attribute: Node, parent: Node) -> bool:
        return self.rewritable and parent is self.member and attribute.name in AXIOM

    def _is_proof(self, statement: Node) -> bool:
        node = core(statement)
        if hint_kind(node) is Hint.ASSERT:
            return not self.given(node)
        if node.kind == Kind.BLOCK and node.role in (Role.HINTS, Role.ELSE):
            return all(map(self._is_proof, node.children))
        if not self._takes_any_proof:
            return False
        if node.kind == Kind.ASSUME:
            return self.sheds_assumptions
        if node.kind in _BRANCHES:
            return all(map(self._is_proof, _statements_in(node)))
        return self._is_proof_step(node) and not has_hatch(statement)

    def _is_proof_step(self, node: Node) -> bool:
        match node.kind:
            case Kind.HIDE_REVEAL:
                return True
            case Kind.CALC:
                return not self._states_goal
            case Kind.FORALL_STATEMENT if node.all(Role.ENSURES):
                return not self._states_goal
            case Kind.FORALL_STATEMENT:
                return all(map(self._is_proof, _statements_in(node)))
            case Kind.LABEL:
                return node.tokens[1] in self.ghosts
            case Kind.VAR | Kind.VAR_PATTERN:
                ghost = node.tokens[0] == "ghost" or self.member.kind in LEMMAS
                return ghost and _declared(node) <= self.ghosts
            case Kind.ASSIGN | Kind.ASSIGN_SUCH_THAT if node.all(Role.TARGETS):
                return all(target.text in self.ghosts for target in node.all(Role.TARGETS))
            case Kind.ASSIGN:
                return all(_callee(value) in self.lemmas for value in node.all(Role.VALUES))
        return False

    @property
    def _states_goal(self) -> bool:
        """A calculation or a `forall` may be all that a lemma with no `ensures` claims."""
        return self.is_original and self.member.kind in LEMMAS and not self.member.all(Role.ENSURES)

    def outermost(self, node: Node) -> Iterator[Node]:
        for child in node.children:
            if self.holds(child, node, in_proof=False):
                yield child
            elif child.role != Role.MEMBERS:
                yield from self.outermost(child)

    def without_pinned_ghosts(self) -> "ProofText":
        """A ghost variable is no mere proof if code, a goal or an assumption depends on it."""
        text = self
        while text.ghosts:
            proofs = (proof for proof in text.outermost(text.member) if not has_hatch(proof))
            loose = {token for proof in proofs for token in range(proof.first, proof.last + 1)}
            pinned = {
                word
                for token, word in enumerate(text.member.tokens, text.member.first)
                if word in text.ghosts and token not in loose
            }
            if not pinned:
                break
            text = replace(text, ghosts=text.ghosts - pinned)
        return text


def _checks_its_frame(loop: Node) -> bool:
    """A loop with no body assumes its frame, and takes that from the loops around it."""
    return all(found.hatch is not Hatch.BODYLESS_LOOP for found in escape_hatches(loop))


def _statements_in(node: Node) -> Iterator[Node]:
    for child in node.children:
        if is_statement(child, node) and child.role != Role.STATEMENT:
            yield child
        else:
            yield from _statements_in(child) if child.kind in _BLOCKS else ()


def _callee(call: Node) -> str:
    return call[Role.HEAD].name if call.kind == Kind.CALL else ""
