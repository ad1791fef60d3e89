"""Two ways in which Dafny 4.11.0 proves the false that, unlike `hazards`, have no issue number.

Boogie can lose a goal where a proof is split by hand: `ensures false` verifies after
`if b { assert {:focus} true; } assert {:isolate "paths"} true;`.

Dafny assumes that a pattern's variables and a call's results have values before it checks so.
Where their type is empty that is `false`: `var (e: Empty, _) := (0, 0);` proves anything.
"""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.declaration import LEMMAS
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.assumptions import may_be_empty, reach

SPLITS = frozenset({"split_here", "focus", "isolate"})


def splits(tree: Node) -> Iterator[Node]:
    return (node for node in tree.walk() if node.kind == Kind.ATTRIBUTE and node.name in SPLITS)


def may_lack_values(program: Program, type: Type) -> bool:
    named = reach(program, [part.declaration for part in parts(type) if part.declaration])
    return any(may_be_empty(program[name]) for name in named)


def bound_early(program: Program, tree: Node) -> Iterator[tuple[Node, Type]]:
    """A `case` is safe unless it names a type: its variables then take those of what it matches."""
    for node in tree.walk():
        bound: Sequence[Node] = ()
        if node.kind == Kind.VAR_PATTERN:
            bound = [each for each in node[Role.PATTERN].walk() if each.kind == Kind.LOCAL_VARIABLE]
        elif node.kind == Kind.NAME_PATTERN and node.tokens[1:2] == (":",):
            bound = [node]
        elif any(_is_lemma_call(program, each) for each in node.all(Role.VALUES)):
            callee = program[node[Role.VALUES].target or ""]
            bound = [*node.all(Role.LOCALS, Role.TARGETS), *callee.outputs]
        yield from ((node, each.type) for each in bound if each.type)


def _is_lemma_call(program: Program, node: Node) -> bool:
    callee = program.index.get(node.target or "")
    return callee is not None and callee.kind in LEMMAS


def parts(type: Type) -> Iterator[Type]:
    yield type
    for argument in type.arguments:
        yield from parts(argument)
