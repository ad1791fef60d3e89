"""Why an edit is refused."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from dafcheck.dafny.location import Location
from dafcheck.proving.ending import Ending

_UNDECIDED = {
    Ending.EXHAUSTED: "ran out of resources",
    Ending.TIMED_OUT: "timed out",
    Ending.UNRESOLVED: "could not check the question",
}


class Rule(StrEnum):
    TOO_LARGE = "too-large"
    """The text is past a limit of size or nesting."""
    INVALID = "invalid"
    """It does not parse or resolve."""
    CODE_CHANGED = "code-changed"
    SPEC_CHANGED = "spec-changed"
    ASSERT_REMOVED = "assert-removed"
    """An assert of the original, which may be its goal, was changed, moved or deleted."""
    NEW_DECLARATION = "new-declaration"
    DIRECTIVE = "directive"
    """An `include`, a preprocessor line, a library or the project's options changed."""
    FILE_DELETED = "file-deleted"
    ESCAPE_HATCH = "escape-hatch"
    NOT_PROOF = "not-proof"
    """New text has a statement or an attribute that is not known to be harmless."""
    NAME_CAPTURE = "name-capture"
    """Unchanged text now means something else."""
    USES_ASSUMPTION = "uses-assumption"
    VERIFIER_BUG = "verifier-bug"
    UNVERIFIED = "unverified"
    TIMEOUT = "timeout"
    """Dafny decided neither way, about the file itself or about a question of the guard's."""
    WEAKER_SPEC = "weaker-spec"
    NEW_WARNING = "new-warning"
    """Dafny has a warning that the original did not get, and `dafny verify` fails for it."""
    UNIMPLEMENTED = "unimplemented"
    """A declaration that `--implement` names is still a stub."""
    UNCOMPILABLE = "uncompilable"
    """Dafny verifies the new code, and cannot compile it."""


@dataclass(frozen=True)
class Violation:
    rule: Rule
    message: str
    location: Location
    """In the edited text."""
    clocked: bool = False
    """Whether the clock decided, so that another machine might decide otherwise."""

    def if_decided(self, ending: Ending, question: str) -> "Violation":
        """This violation if Z3 finished the proof that it rests on, and otherwise a `timeout`."""
        if ending.is_decided:
            return self
        message = f"it is undecided whether {question}, because Dafny {_UNDECIDED[ending]}"
        return Violation(Rule.TIMEOUT, message, self.location, clocked=not ending.is_repeatable)

    def __str__(self) -> str:
        return f"line {self.location.line}: {self.message}"


@dataclass(frozen=True)
class Verdict:
    violations: tuple[Violation, ...]
    files: tuple[str, ...] = ()
    """Those that were checked."""
    implemented: tuple[str, ...] = ()
    """The stubs that gained a body."""
    assumed: tuple[str, ...] = ()
    """The declarations that are still taken on trust."""
    notes: tuple[str, ...] = ()
    """What a reviewer should know, though it is no reason to refuse the edit."""
    added: tuple[str, ...] = ()
    """The files that are new, and so were compared with nothing."""
    verify: str = "all"
    """`changed` if proofs that the edit does not affect were not run."""
    inputs: frozenset[Path] = field(default=frozenset(), repr=False, compare=False)
    """Every file that was read."""
    redefined: tuple[str, ...] = ()
    """The functions that contracts use, and that `--implement` let change."""

    @property
    def accepted(self) -> bool:
        return not self.violations
