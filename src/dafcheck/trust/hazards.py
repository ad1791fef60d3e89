"""Searching a declaration for the patterns of all the verifier's known bugs."""

import importlib
import pkgutil
from collections.abc import Iterable, Sequence

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.trust import bugs
from dafcheck.trust.bug import Bug, Hazard, Site, Spread

BUGS: tuple[Bug, ...] = tuple(
    importlib.import_module(f"{bugs.__name__}.{module.name}").BUG
    for module in pkgutil.iter_modules(bugs.__path__)
)
"""In the order of their files' names, which is the order of the audit's findings."""
SPREADING = tuple(bug for bug in BUGS if bug.spread is Spread.ALWAYS)
"""Those whose pattern puts a declaration in doubt, with no question to the solver."""
TRIED_WHEN_REACHED = tuple(bug for bug in BUGS if bug.spread is Spread.UNLESS_REMEDIED)


def hazards(
    program: Program,
    declaration: Declaration,
    among: Iterable[Bug] = BUGS,
    changed: Sequence[Declaration] = (),
) -> list[Hazard]:
    """The places in a declaration that have the pattern of one of these bugs."""
    site = Site(program, declaration, changed)
    return [hazard for bug in among for hazard in bug.find(site)]
