"""The graph of uses: which declarations a declaration rests on, and by way of which others.

`benchmarks/trust_coverage.py` checks it against the programs that Boogie gives to Z3.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.program import Program

type Callers = dict[str, str | None]
"""Declarations by name, each with the one that led to it. Those of the start have None."""


def reach(program: Program, names: Iterable[str], *, refinements: bool = False) -> Callers:
    """All that these declarations rest on. It starts with what `named_reach` gives.

    A call to a trait's member rests on each override, and an override on the member's contract,
    but not on the other overrides. With `refinements`, an open contract of an abstract module
    also rests on what each refinement fills it with, as the copies of its callers there do.
    """
    names = list(names)

    def supports(declaration: Declaration) -> Iterator[str]:
        for name in _called(program, declaration):
            yield name
            yield from _implementations(program, name, refinements)
        yield from filter(None, (declaration.overrides, declaration.refines))

    callers = named_reach(program, names)
    for name in names:
        for implementation in _implementations(program, name, refinements):
            callers.setdefault(implementation, name)
    return _extended(program, callers, supports)


def named_reach(program: Program, names: Iterable[str]) -> Callers:
    """What the text of these declarations leads to by itself, nearest first."""
    return _extended(program, dict.fromkeys(names), lambda one: _named(program, one))


def contracts_only(program: Program, callers: Callers) -> set[str]:
    """Those of a `reach` that nothing in it calls, and that it only overrides or refines.

    Their contracts must be well formed, but a missing body of theirs is not missed.
    """
    called = {name for caller in callers for name in _called(program, program[caller])}
    return {name for name, caller in callers.items() if caller and name not in called} & {
        origin for name in callers for origin in (program[name].overrides, program[name].refines)
    }


def possible_calls(program: Program, declaration: Declaration) -> Callers:
    """All that evaluating a declaration can come to call, whichever overrides are chosen."""

    def callees(caller: Declaration) -> Iterator[str]:
        for use in caller.uses:
            yield use.name
            yield from _implementations(program, use.name, refinements=False)

    return _extended(program, dict.fromkeys(callees(declaration)), callees)


def original_of(program: Program, declaration: Declaration) -> Declaration:
    """The declaration itself, or the one that it stands for if an abstract import made it."""
    while declaration.imported:
        declaration = program[declaration.imported]
    return declaration


def chain(callers: Callers, name: str) -> list[str]:
    """The calls that lead to `name`, from the start of a `reach`."""
    names = [name]
    while caller := callers[names[-1]]:
        names.append(caller)
    return names[::-1]


def _extended(
    program: Program, callers: Callers, successors: Callable[[Declaration], Iterable[str]]
) -> Callers:
    waiting = deque(callers)
    while waiting:
        declaration = program[waiting.popleft()]
        for name in successors(declaration):
            if name not in callers:
                callers[name] = declaration.name
                waiting.append(name)
    return callers


def _named(program: Program, declaration: Declaration) -> Iterator[str]:
    yield from (use.name for use in declaration.uses)
    # Dafny does not prove again what a module inherits, so the original's proof is this one's.
    if declaration.refines and program[declaration.refines].body:
        yield declaration.refines


def _called(program: Program, declaration: Declaration) -> Iterator[str]:
    name = declaration.name
    is_skipped = not declaration.body and _names_only_its_result(declaration)
    yield from (used for used in _named(program, declaration) if not (is_skipped and used == name))
    yield from declaration.implied
    yield from (argument for _, argument in declaration.type_arguments)
    if declaration.imported:
        yield declaration.imported


def _names_only_its_result(declaration: Declaration) -> bool:
    """Whether it names itself only on `this`, which calls no other type's override."""
    own = declaration.node.name
    mentions = (use for use in declaration.uses if use.name == declaration.name)
    spelled = (use.source.tokens[use.token : use.token + 3] for use in mentions)
    return all(tokens[:2] == (own, "(") or tokens == ("this", ".", own) for tokens in spelled)


def _implementations(program: Program, name: str, refinements: bool) -> Iterator[str]:
    """What can stand behind a call of this declaration, to any depth."""
    declaration = program[name]
    is_open = refinements and not declaration.body and declaration.kind in CALLABLES
    for other in (*declaration.overridden_by, *(declaration.refined_by if is_open else ())):
        yield other
        yield from _implementations(program, other, refinements)
