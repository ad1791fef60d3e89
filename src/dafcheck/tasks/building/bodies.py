"""Taking bodies out of a verified program, for `implementation` and `lemma-proof`."""

from collections.abc import Iterable, Iterator, Sequence

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.tasks.building.corpus import Replacements, laid_out
from dafcheck.tasks.library import own_declarations
from dafcheck.trust.doubts import Doubts


def to_implement(program: Program, doubts: Doubts) -> list[Declaration]:
    """Each method that promises something and assumes nothing, or if none does, such functions.

    A function is code only if it is compiled, and nothing but itself and a method's body uses it.
    """
    own = own_declarations(program)
    proved = [one for one in own if one.body and one.ensures and not doubts.about(one.name)]
    if methods := [one for one in proved if one.kind in METHODS]:
        return methods
    bodies = [one for one in own if one.kind in METHODS]
    defining = {name for one in own for name in _used(one, bodies) if name != one.name}
    functions = (one for one in proved if one.kind in FUNCTIONS and not one.node.ghost)
    return [one for one in functions if one.name not in defining and _stands_alone(one)]


def specifications(program: Program, stubs: Sequence[Declaration]) -> Iterator[str]:
    """The program with these bodies as stubs: first without the helpers that only they use.

    Those would give the solution away. They stay in the second text, for a program whose helpers
    an answer would not be allowed to add.
    """
    cuts: Replacements = {_span(stub.node[Role.BODY]): _stub_for(stub) for stub in stubs}
    if helpers := _helpers(program, stubs):
        yield laid_out(program.source(), {**cuts, **{_span(one.node): "" for one in helpers}})
    yield laid_out(program.source(), cuts)


def proved_lemmas(program: Program, doubts: Doubts) -> list[Declaration]:
    """Those that state something, have a proof to remove, and assume nothing."""
    lemmas = (one for one in own_declarations(program) if one.kind in LEMMAS and one.ensures)
    return [one for one in lemmas if one.body and one.body.children and not doubts.about(one.name)]


def without_proof(lemma: Declaration) -> str:
    return laid_out(lemma.node.source, {_span(lemma.node[Role.BODY]): "{}"})


def _span(node: Node) -> tuple[int, int]:
    """A function's body is an expression, and its braces belong to the function."""
    is_bare = node.role == Role.BODY and node.kind not in (Kind.BLOCK, Kind.DIVIDED_BLOCK)
    return node.first - is_bare, node.last + is_bare


def _stub_for(declaration: Declaration) -> str:
    if declaration.kind in FUNCTIONS:
        return ""
    body = declaration.node[Role.BODY]
    line = body.source.line_at(body.last)
    indent = line[: len(line) - len(line.lstrip())]
    return f"{{\n{indent}  assume {{:axiom}} false;\n{indent}}}"


def _helpers(program: Program, stubs: Sequence[Declaration]) -> list[Declaration]:
    """What the stubs' bodies lead to, and nothing else does."""
    own = own_declarations(program)
    movable = {
        one.name: one
        for one in own
        if one.kind in CALLABLES - {Kind.CONSTRUCTOR} and one not in stubs and _stands_alone(one)
    }

    def reached(names: Iterable[str]) -> set[str]:
        found, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) in movable and name not in found:
                found.add(name)
                waiting += _used(movable[name], ())
        return found

    wanted = reached(name for stub in stubs for name in _used(stub, ()))
    kept = reached(name for one in own if one.name not in wanted for name in _used(one, stubs))
    return [movable[name] for name in sorted(wanted - kept)]


def _used(declaration: Declaration, bodiless: Sequence[Declaration]) -> list[str]:
    """What it names, leaving out its body if it is one of these."""
    body = declaration.body if declaration in bodiless else None
    return [
        use.name for use in declaration.uses if not (body and body.holds(use.source, use.token))
    ]


def _stands_alone(member: Declaration) -> bool:
    related = member.overrides or member.refines or member.overridden_by or member.refined_by
    return bool(member.body) and not related and not member.node.get(Role.BY_METHOD)
