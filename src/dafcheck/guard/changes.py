"""What an edit did to the free text of a file that is otherwise the same."""

from dataclasses import dataclass, field
from functools import cached_property

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard.violation import Violation


@dataclass(frozen=True)
class Addition:
    node: Node
    beside: tuple[Node, ...] = ()
    """The original's own proof text at that place."""


@dataclass(frozen=True)
class Kept:
    """A run of tokens that is in both texts."""

    before: int
    after: int
    length: int


@dataclass(frozen=True)
class Removal:
    """A declaration of the original that is gone, and that the user may have let go."""

    node: Node
    refusal: Violation
    """What to say if it had to stay."""


@dataclass(eq=False)
class Change:
    """To one declaration. Tokens are numbered as in the edited text."""

    before: Node | None
    """None for a new declaration."""
    after: Node
    rewritable: bool = False
    """Whether it is a lemma whose whole body is proof."""
    added: list[Addition] = field(default_factory=list)
    removed: list[Node] = field(default_factory=list)
    kept: list[Kept] = field(default_factory=list)
    old_proofs: list[Node] = field(default_factory=list)
    """All that the edit was free to remove."""
    open_loops: list[tuple[Node, Node]] = field(default_factory=list)
    """Each loop with no body whose clauses changed, before and after."""
    is_code: bool = False
    """Whether its new text is code, which may run, and not only proof."""
    rewritten: tuple[Role, ...] = ()
    """The bodies of an old declaration that count as new as a whole."""
    refusal_if_fixed: Violation | None = None
    """What to say if the rewritten body turns out not to be free."""

    @classmethod
    def of_new(cls, declaration: Node) -> "Change":
        return cls(None, declaration, rewritable=True, added=[Addition(declaration)])

    @cached_property
    def additions(self) -> dict[int, Addition]:
        """The one that holds each new token."""
        return {t: new for new in self.added for t in range(new.node.first, new.node.last + 1)}

    @cached_property
    def origins(self) -> dict[int, int]:
        """Where each kept token was in the original."""
        return {run.after + n: run.before + n for run in self.kept for n in range(run.length)}

    @cached_property
    def _old_proof_tokens(self) -> frozenset[int]:
        return frozenset(t for old in self.old_proofs for t in range(old.first, old.last + 1))

    def is_proof(self, token: int) -> bool:
        """Whether it is in new text, or in proof text that was kept."""
        return token in self.additions or self.origins.get(token) in self._old_proof_tokens

    @property
    def changes_contract(self) -> bool:
        if self.before is None:
            return False
        clauses = {
            *self.before.all(Role.REQUIRES, Role.ENSURES),
            *self.after.all(Role.REQUIRES, Role.ENSURES),
        }
        return not clauses.isdisjoint([*self.removed, *(new.node for new in self.added)])
