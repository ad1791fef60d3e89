"""How a bug of the verifier is described. Each file in `bugs/` defines one, as `BUG`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind

type Remedy = tuple[Edit, ...]
"""Edits to one file that keep its meaning, and take away what a bug gives to a proof."""


@dataclass(frozen=True)
class _Walked:
    nodes: Sequence[Node]
    positions: dict[str, list[int]]
    """Where in `nodes` those of each kind are."""


@remembered
def _walked(_program: Program, declaration: Declaration) -> _Walked:
    walked = _Walked(list(declaration.node.walk()), defaultdict(list))
    for position, node in enumerate(walked.nodes):
        walked.positions[node.kind].append(position)
    return walked


@dataclass(frozen=True)
class Site:
    """A resolved declaration that is searched for the pattern of a bug."""

    program: Program
    declaration: Declaration
    changed: Sequence[Declaration] = ()
    """Where an edit is reviewed, every declaration that it changed."""

    @property
    def nodes(self) -> Sequence[Node]:
        """The declaration's whole tree in source order. One walk serves all the bugs."""
        return _walked(self.program, self.declaration).nodes

    def of_kind(self, *kinds: Kind) -> list[Node]:
        """Those of its nodes that have one of these kinds, in source order."""
        walked = _walked(self.program, self.declaration)
        positions = sorted(at for kind in kinds for at in walked.positions.get(kind, ()))
        return [walked.nodes[at] for at in positions]


@dataclass(frozen=True)
class Hazard:
    """A place that has the pattern of a bug. Whether a proof leans on it is another question."""

    bug: "Bug"
    node: Node
    remedies: tuple[Remedy, ...] = ()
    """A proof that holds after any one of them is honest. The most conclusive comes last."""
    subject: str = ""
    """What stands for `{subject}` in the bug's wording."""
    elsewhere: tuple[tuple[Source, Edit], ...] = ()
    """Edits to other files than the node's, which go with each of its remedies."""
    absurd_at: int | None = None
    """For a bug that makes `false` provable at once: the offset at which a statement can say so."""

    @classmethod
    def remedied_by(
        cls, bug: "Bug", node: Node, edits: Sequence[tuple[Source, Edit]], subject: str
    ) -> "Hazard":
        """A hazard with one remedy, which may span files. With no edits, it has no remedy."""
        here = tuple(edit for source, edit in edits if source is node.source)
        elsewhere = tuple(pair for pair in edits if pair[0] is not node.source)
        return cls(bug, node, (here,) if edits else (), subject, elsewhere)

    def worded(self, wording: str) -> str:
        """The bug's `pattern` or `advice` for this place, with the upstream issue if it has one."""
        issue = f" (dafny-lang/dafny issue {self.bug.issue})" if self.bug.issue else ""
        return wording.replace("{subject}", self.subject) + issue


class BroughtBy(Enum):
    """The kind of edit that must answer for a hazard. Otherwise the hazard is the original's."""

    NEW_TEXT = auto()
    """One whose new text holds the pattern."""
    NEW_CONTRACT = auto()
    """One that adds the declaration, or changes its contract or its `{:induction}`."""
    ANY_CHANGE = auto()
    """One that changes the declaration at all."""


class Spread(Enum):
    """What a pattern means for the proofs that use its declaration."""

    NONE = auto()
    """It misleads only the proof that holds it."""
    ALWAYS = auto()
    """The declaration is as doubtful as an assumption, and an edit may not newly use it."""
    UNLESS_REMEDIED = auto()
    """It is harmless if the declaration still verifies after a remedy, so Dafny is asked."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Bug:
    """A way in which Dafny 4.11.0 proves what is false, with no assumption."""

    issue: int | None
    """Its number in dafny-lang/dafny, if it has been reported."""
    find: Callable[[Site], Iterable[Hazard]]
    pattern: str
    """For the audit. It completes "The proof rests on", and stored replies hash it."""
    advice: str
    """For the guard: why an edit is refused, and what to write instead."""
    brought_by: BroughtBy
    spread: Spread
    sample: str
    """A program that Dafny verifies, whose `Goal` is false. A test runs every sample."""
    sample_options: tuple[str, ...] = ()
    """The options of Dafny's that must be on for the sample."""
    known_to_first_release: bool = False
    """Whether dafcheck 0.1.0 reported it. The keys of its stored replies hash only those bugs."""
    victims: Callable[[Declaration, Sequence[Declaration]], Iterable[Declaration]] | None = None
    """Those in which the bug would make `false` provable, where a remedy does not tell enough.

    It is given the declaration that has the pattern, and all that a claim reaches.
    """
    is_common: bool = False
    """Whether so many honest proofs have the pattern that it counts only once `false` is proved."""


def unconditional_proofs(_holder: Declaration, reached: Sequence[Declaration]) -> list[Declaration]:
    """The `victims` of a paradox. With no `requires`, an honest proof cannot arrive at `false`."""
    return [user for user in reached if user.kind in LEMMAS | METHODS and not user.requires]


def attribute_added(declaration: Declaration, attribute: str) -> Edit:
    """The edit that gives a declaration one more attribute."""
    source, token = declaration.node.source, declaration.name_token
    at = source.end(token) if source.tokens[token] == "constructor" else source.offsets[token]
    return Edit(at, at, f" {attribute} ")
