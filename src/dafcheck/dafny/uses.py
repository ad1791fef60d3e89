"""The graph of uses: which declarations a declaration rests on, and by way of which others."""

from collections import deque
from collections.abc import Iterable, Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program


def reach(program: Program, names: Iterable[str]) -> dict[str, str | None]:
    """All that these declarations rest on, nearest first, each with the one that led to it."""
    callers: dict[str, str | None] = dict.fromkeys(names)
    waiting = deque(callers)
    while waiting:
        declaration = program[waiting.popleft()]
        for name in _supports(program, declaration):
            if name not in callers:
                callers[name] = declaration.name
                waiting.append(name)
    return callers


def _supports(program: Program, declaration: Declaration) -> Iterator[str]:
    yield from (use.name for use in declaration.uses)
    # Dafny does not prove again what a module inherits, so the original's proof is this one's.
    original = program[declaration.refines] if declaration.refines else None
    if original and original.body:
        yield original.name


def chain(callers: dict[str, str | None], name: str) -> list[str]:
    """The calls that lead to `name`, from the start of a `reach`."""
    names = [name]
    while caller := callers[names[-1]]:
        names.append(caller)
    return names[::-1]
