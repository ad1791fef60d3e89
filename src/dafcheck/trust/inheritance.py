"""What a module inherits through `refines`, which Dafny does not verify there a second time."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.vocabulary import Kind, Role


def inherits_body(program: Program, member: Declaration) -> bool:
    """Whether its body was written for the declaration that it refines."""
    original = program[member.refines].body if member.refines else None
    return bool(member.body and original and original.holds(member.body.source, member.body.first))


def within_module(
    program: Program, start: str, successors: Callable[[Program, str], Iterable[str]]
) -> set[str]:
    """A declaration, and all in its own module that it leads to."""
    module, found, waiting = program[start].module, {start}, [start]
    while waiting:
        for name in successors(program, waiting.pop()):
            if name not in found and program[name].module == module:
                found.add(name)
                waiting.append(name)
    return found


def verified_again(program: Program, member: Declaration) -> list[tuple[Source, Edit]]:
    """The edits that move an inherited body into the refinement, where Dafny does verify it.

    There are none if the body cannot be moved, or if the refinement has no place for it.
    """
    node, body = member.node, member.body
    if member.kind not in CALLABLES or not body or not member.refines:
        return []
    if program[member.refines].library or node.get(Role.BY_METHOD):
        return []
    # The braces around a function's body are not part of its expression.
    braces = 0 if body.kind in (Kind.BLOCK, Kind.DIVIDED_BLOCK) else 1
    source, first, last = body.source, body.first - braces, body.last + braces
    if (source.tokens[first], source.tokens[last]) != ("{", "}"):
        return []
    text = source.spell(first, last)
    removal = (source, Edit(source.offsets[first], source.end(last), ""))
    if not member.inherited:
        return [removal, (node.source, node.followed(f" {text}"))]
    owner = member.name.rpartition(".")[0]
    siblings = (program[name] for name in program.index if name.rpartition(".")[0] == owner)
    written = (sibling.node for sibling in siblings if not sibling.inherited)
    moved = f" {node.source.spell(node.first, member.name_token)} ... {text} "
    if beside := next(written, None):
        return [removal, (beside.source, beside.followed(moved))]
    if place := _start_of_module(program, member):
        return [removal, (place[0], Edit(place[1], place[1], moved))]
    return []


def _start_of_module(program: Program, member: Declaration) -> tuple[Source, int] | None:
    """The offset after `module M refines A {`, if that is the one such module of a member."""
    head = (member.module.rpartition(".")[2], "refines")
    places = [
        (source, source.end(source.tokens.index("{", at)))
        for source in map(program.source, program.files)
        for at, pair in enumerate(pairwise(source.tokens))
        if pair == head
    ]
    return places[0] if len(places) == 1 and not member.owner else None
