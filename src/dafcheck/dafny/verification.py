"""What Dafny says of a program."""

from dataclasses import dataclass, field
from enum import StrEnum

from dafcheck.dafny.location import Location
from dafcheck.storage.files import shown_path

RESOURCE_LIMIT = 50_000_000
"""Z3's units for one assertion batch. Unlike seconds they are repeatable. Of the 730 DafnyBench
programs that verify, one needs more."""


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning, in Dafny's words."""

    message: str
    location: Location
    column: int
    related: tuple["Diagnostic", ...] = ()
    is_warning: bool = False

    def render(self, file: str | None = None) -> str:
        """As `dafny verify` prints it, with `file` in the place of every path if it is given."""
        lines = [f"{self._place(file)}{'Warning' if self.is_warning else 'Error'}: {self.message}"]
        for other in self.related:
            lines.append(f"{other._place(file)}Related location: {other.message}".rstrip(": "))
        return "\n".join(lines)

    def _place(self, file: str | None) -> str:
        if not self.location.file:
            return ""
        file = file or shown_path(self.location.file)
        return f"{file}({self.location.line},{self.column}): "


class BatchOutcome(StrEnum):
    PROVED = "proved"
    FAILED = "failed"
    """Z3 could not prove it. That is not to say that it is false."""
    EXHAUSTED = "exhausted"
    """It reached the resource limit, as it would every time."""
    TIMED_OUT = "timed out"
    """It reached the time limit, as it might not on another machine."""
    ABANDONED = "was abandoned"
    """Z3 ran out of memory, or gave up for no known reason. That says nothing of the proof."""

    @property
    def is_repeatable(self) -> bool:
        """Whether every machine would find the same, so that it may be stored."""
        return self not in (BatchOutcome.TIMED_OUT, BatchOutcome.ABANDONED)


@dataclass(frozen=True)
class Batch:
    """One assertion batch. A declaration has none if it has nothing to prove, or is not checked."""

    declaration: str
    outcome: BatchOutcome
    well_formedness: bool
    """Whether it checks that a contract or function is well defined, not that a body meets it."""
    resources: int
    errors: tuple[Diagnostic, ...]
    recalled: bool = field(default=False, compare=False)
    """Whether the answer to its query was known, so that Z3 was not asked."""


@dataclass(frozen=True)
class Verification:
    batches: tuple[Batch, ...]
    early_errors: tuple[Diagnostic, ...]
    """What Dafny found wrong before it came to Z3."""
    warnings: tuple[Diagnostic, ...] = ()
    """All of the program's warnings, those of parsing and resolution included."""
    skipped: int = 0
    """How many batches were left out because the caller named their queries."""

    @property
    def failures(self) -> tuple[Batch, ...]:
        return tuple(batch for batch in self.batches if batch.outcome is not BatchOutcome.PROVED)

    @property
    def verified(self) -> bool:
        """Whether nothing failed. `proved` also asks that something was checked."""
        return not self.failures and not self.early_errors

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return (*self.early_errors, *(error for batch in self.failures for error in batch.errors))

    @property
    def proved(self) -> frozenset[str]:
        """The declarations that have a batch, and none that failed."""
        if self.early_errors:
            return frozenset()
        checked = frozenset(batch.declaration for batch in self.batches)
        return checked - {batch.declaration for batch in self.failures}
