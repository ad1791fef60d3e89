"""What a probe reports."""

from dataclasses import dataclass
from enum import StrEnum

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node

type Place = Node | Declaration | tuple[Source, int]
"""A node, the name of a declaration, or a token of a source."""


class Level(StrEnum):
    DEFECT = "defect"
    """Wrong whatever the English says: the claim is disputed, and no model overrules it."""
    WARNING = "warning"
    """Proved and suspicious, but the English decides."""
    NOTE = "note"
    """Context for whoever judges."""


class Weakening(StrEnum):
    """How a contract falls short of its requirement."""

    TAUTOLOGY = "tautology"
    """It proves nothing."""
    WEAKENED_POSTCONDITION = "weakened-postcondition"
    """It ensures less than is asked."""
    NARROWED_SCOPE = "narrowed-scope"
    """It covers only some of the cases."""
    MISSING_CASE = "missing-case"
    """The requirement has several conditions, and it has only some."""
    WRONG_PROPERTY = "wrong-property"
    """It proves something related but different."""
    UNPROVED = "unproved"
    """The proof rests on an assumption."""
    NONE = "none"
    """It does not fall short."""


@dataclass(frozen=True)
class Finding:
    probe: str
    level: Level
    weakening: Weakening
    message: str
    """One plain sentence, with concrete values where there are any."""
    location: Location
    """The line at fault, which may be in a definition."""
    quote: str = ""
    """The text of that line."""
    evidence: str = ""
    """Dafny that verified, and can be pasted beside the declaration."""
    repair: str = ""
    """A stronger contract that Dafny has proved, where there is one."""
    assumed: str = ""
    """For an assumption, a hash of what it says, which its line alone may not show."""
    holder: str = ""
    """For a finding of `trust`, the qualified name of the declaration that makes the assumption."""
    kind: str = ""
    """For a finding of `trust`, the kind of assumption, such as `axiom` or `verifier-bug`."""
    trusted: str | None = None
    """The team's reason for accepting the assumption, or None if it has not been accepted."""
    needs_a_claim: bool = False
    """Whether it is usual in Dafny, and matters only if a requirement is claimed of it."""
    released: str | None = ""
    """The message that version 0.1.0 gave for this finding, or None if it had no such finding.

    The keys of the replies that it stored hash these messages. It defaults to `message`.
    """

    def __post_init__(self) -> None:
        if self.released == "":
            object.__setattr__(self, "released", self.message)

    @classmethod
    def at(
        cls,
        place: Place,
        probe: str,
        level: Level,
        weakening: Weakening,
        message: str,
        evidence: str = "",
        repair: str = "",
    ) -> "Finding":
        """A finding that points at this place, and quotes its line."""
        if isinstance(place, Declaration):
            place = (place.node.source, place.name_token)
        source, token = (place.source, place.first) if isinstance(place, Node) else place
        location, quote = source.location(token), source.line_at(token)
        return cls(probe, level, weakening, message, location, quote, evidence, repair)
