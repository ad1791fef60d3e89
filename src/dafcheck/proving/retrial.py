"""Verifying declarations again, with edits to their proofs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.verification import RESOURCE_LIMIT, Verification
from dafcheck.proving.excerpt import excerpt
from dafcheck.trust.hazards import Edit

_ABSURDITY_RESOURCES = RESOURCE_LIMIT // 10
"""From an honest proof `false` does not follow, and Z3 may spend all that it has on trying."""

type Edits = Mapping[Source, Sequence[Edit]]


def retried(
    program: Program, edits: Edits, these: Sequence[Declaration], resources: int = RESOURCE_LIMIT
) -> Verification:
    project = excerpt(program)
    for source, each in edits.items():
        project = project.with_text(source.name, source.edited(sorted(each)))
    edited = Program(project)
    if not edited.resolve():
        return Verification((), edited.errors)
    return edited.verify(sorted({each.name for each in these}), resource_limit=resources)


def verified(
    program: Program, edits: Edits, these: Sequence[Declaration], resources: int = RESOURCE_LIMIT
) -> set[str]:
    """The names of those that verify after the edits."""
    verification = retried(program, edits, these, resources)
    failed = {batch.declaration for batch in verification.failures}
    return set() if verification.early_errors else {each.name for each in these} - failed


def absurd(program: Program, suspects: Sequence[Declaration]) -> set[str]:
    """The names of those at the end of whose body Dafny proves `false`."""
    edits: dict[Source, list[Edit]] = defaultdict(list)
    tried = []
    for each in suspects:
        if (body := each.body) and body.source is each.node.source and not each.inherited:
            edits[body.source].append((body.end - 1, body.end - 1, " assert false; "))
            tried.append(each)
    return verified(program, edits, tried, _ABSURDITY_RESOURCES) if tried else set()
