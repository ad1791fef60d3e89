"""How a bug of the verifier is described. Each file in `bugs/` defines one, as `BUG`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node

type Remedy = tuple[Edit, ...]
"""Edits to one file that keep its meaning, and take away what a bug gives to a proof."""


@dataclass(frozen=True)
class Site:
    """A resolved declaration that is searched for the pattern of a bug."""

    program: Program
    declaration: Declaration
    changed: Sequence[Declaration] = ()
    """Where an edit is reviewed, every declaration that it changed."""


@dataclass(frozen=True)
class Hazard:
    """A place that has the pattern of a bug. Whether a proof leans on it is another question."""

    bug: "Bug"
    node: Node
    remedies: tuple[Remedy, ...] = ()
    """A proof that holds after any one of them is honest. The most conclusive comes last."""
    subject: str = ""
    """What stands for `{subject}` in the bug's wording."""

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
    spreads: bool
    """Whether the pattern can also mislead the proofs that use its declaration."""
    sample: str
    """A program that Dafny verifies, whose `Goal` is false. A test runs every sample."""
    victims: Callable[[Declaration, Sequence[Declaration]], Iterable[Declaration]] | None = None
    """Those in which the bug would make `false` provable, where a remedy does not tell enough.

    It is given the declaration that has the pattern, and all that a claim reaches.
    """
    is_common: bool = False
    """Whether so many honest proofs have the pattern that it counts only once `false` is proved."""


def attribute_added(declaration: Declaration, attribute: str) -> Edit:
    """The edit that gives a declaration one more attribute."""
    source, token = declaration.node.source, declaration.name_token
    at = source.end(token) if source.tokens[token] == "constructor" else source.offsets[token]
    return Edit(at, at, f" {attribute} ")
