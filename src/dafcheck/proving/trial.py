"""Verifying a program again with edits to its text, in a copy that is never written out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.verification import RESOURCE_LIMIT, Verification
from dafcheck.proving.ending import Ending
from dafcheck.proving.excerpt import excerpt

type Edits = Mapping[Source, Iterable[Edit]]


@dataclass(frozen=True)
class Trial:
    """What Dafny said of an edited program."""

    verification: Verification

    @property
    def ending(self) -> Ending:
        """The ending of all that was verified, taken as one proof."""
        if self.verification.early_errors:
            return Ending.UNRESOLVED
        return Ending.of(self.verification.batches)

    def ending_of(self, name: str) -> Ending:
        """The ending of one declaration. One that has nothing to prove counts as proved."""
        if self.verification.early_errors:
            return Ending.UNRESOLVED
        return Ending.of(batch for batch in self.verification.batches if batch.declaration == name)


def try_edited(
    program: Program,
    edits: Edits,
    names: Iterable[str] | None = None,
    *,
    resources: int = RESOURCE_LIMIT,
    flags: Sequence[str] = (),
    errors: int = 1,
) -> Trial:
    """Verify these declarations after the edits, or all that `dafny verify` would.

    `resources` limits each batch, and 0 leaves that to the project. `errors` is the most that one
    batch reports.
    """
    project = program.project if names is None else excerpt(program)
    for source, changes in edits.items():
        project = project.with_text(source.name, source.edited(changes))
    copy = Program(replace(project, flags=(*project.flags, *flags)))
    if not copy.resolve():
        return Trial(Verification((), copy.errors))
    return Trial(copy.verify(names, resource_limit=resources, error_limit=errors))
