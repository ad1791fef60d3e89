"""What a review is given, and what it knows once the edited file has been compared and resolved."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind
from dafcheck.guard.changes import Change
from dafcheck.guard.limits import Limits
from dafcheck.guard.policy import Rules
from dafcheck.trust.bug import BroughtBy, Hazard
from dafcheck.trust.doubts import Doubts
from dafcheck.trust.hazards import hazards
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted

_BINDERS = (Kind.LOCAL_VARIABLE, Kind.BOUND_VARIABLE, Kind.NAME_PATTERN, Kind.FORMAL)


def binders(tree: Node) -> dict[str, Node]:
    """Where each variable is declared, by its target. A pattern may name a constructor instead."""
    named = (node for node in tree.walk() if node.kind in _BINDERS)
    return {node.target: node for node in named if node.target and node.target.startswith("$")}


@dataclass(frozen=True)
class Original:
    """The text before the edit. It parses."""

    project: Project
    tree: Node
    includes: frozenset[str]
    """Under the paths that those files have after the edit."""
    given: Callable[[Node], bool] = field(default=lambda _hint: True)
    """Whether an assert or a `decreases *` has to stay."""

    @cached_property
    def program(self) -> Program:
        return Program(self.project)

    @cached_property
    def variables(self) -> dict[int, Node]:
        """Its variables with their inferred types, by token. This is slow, as it resolves."""
        found = binders(self.program.syntax()) if self.program.resolve() else {}
        return {node.first: node for node in found.values()}


@dataclass(frozen=True)
class Terms:
    """What a file is reviewed under: the policy, the limits, and the rest of the same edit."""

    rules: Rules
    limits: Limits
    resource_limit: int = 0
    """0 leaves it to the project."""
    stop_at_failure: bool = False
    new_files: frozenset[str] = frozenset()
    """The files that the same edit adds. They alone may be newly included."""
    new_names: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The names of the members that the same edit adds to other files, by file."""
    included: frozenset[str] = frozenset()
    """The files that another file of the same edit includes."""
    trusted: Trusted = NOTHING_TRUSTED
    """The assumptions that new text may use."""
    implement: frozenset[str] = frozenset()
    """The declarations whose bodies the user has freed with `--implement`."""
    no_stubs_left: bool = False
    """Whether every stub of the file must be implemented, and not only those that are named."""
    verify_changed: bool = False
    """Whether to prove only what the edit changed or newly relies on."""


@dataclass(frozen=True)
class ResolvedEdit:
    """An edit to one file that differs only where the policy allows, and that resolves."""

    original: Original | None
    """None for a new file."""
    program: Program
    changes: Sequence[Change]
    terms: Terms

    @property
    def file(self) -> str:
        return self.program.project.root

    @cached_property
    def changed(self) -> list[tuple[Declaration, Change]]:
        """Each changed declaration, which comes once more for each module that inherits it."""
        names = defaultdict(list)
        for entry in self.program.index.values():
            if entry.file == self.file:
                names[entry.token].append(entry.name)
        return [(self.program[n], c) for c in self.changes for n in names[c.after.first]]

    @cached_property
    def written(self) -> list[tuple[Declaration, Change]]:
        """The changed declarations, without the copies that modules inherit."""
        return [pair for pair in self.changed if not pair[0].inherited]

    @property
    def amended(self) -> list[tuple[Declaration, Change]]:
        """The same as `written`, but empty for a new file, which has no old text to protect."""
        return self.written if self.original else []

    @cached_property
    def doubts(self) -> Doubts:
        return Doubts(self.program)

    @cached_property
    def brought(self) -> list[Hazard]:
        """The hazards that the edit may have brought, and that its proofs must do without."""
        changed = [declaration for declaration, _ in self.changed]
        return [
            hazard
            for declaration, change in self.changed
            for hazard in hazards(self.program, declaration, changed=changed)
            if hazard.node.source.name == self.file and _brings(change, hazard)
        ]


def _brings(change: Change, hazard: Hazard) -> bool:
    if hazard.bug.brought_by is BroughtBy.NEW_TEXT:
        return hazard.node.first in change.additions
    if hazard.bug.brought_by is BroughtBy.NEW_CONTRACT:
        touched = [*change.removed, *(added.node for added in change.added)]
        steered = any(node.name == "induction" for node in touched)
        return change.before is None or change.changes_contract or steered
    return True
