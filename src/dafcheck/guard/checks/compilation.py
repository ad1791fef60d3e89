"""New code can be compiled and run. Dafny verifies some code that its compiler then refuses."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import pairwise

from dafcheck.dafny.declaration import CALLABLES, LEMMAS, Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import chain, reach
from dafcheck.dafny.verification import Diagnostic
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.evaluation.interpreter import Evaluator
from dafcheck.evaluation.machine import Certainty
from dafcheck.guard.changes import Change
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.stubs import is_stub, is_written_elsewhere
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import acceptance_of

_RESERVED = frozenset({"Dafny", "System", "BigInteger"})
"""The C# that Dafny writes uses these unqualified, and Dafny does not rename their namesakes."""
_CONSTRAINED = (Kind.SUBSET_TYPE, Kind.NEWTYPE)


def reserved_names(edit: ResolvedEdit) -> Iterator[Violation]:
    """No new compiled declaration or parameter hides a name that the generated C# needs."""
    for change in (one for one in edit.changes if one.is_code and one.before is None):
        member = change.after
        is_ghost = member.kind in LEMMAS or "ghost" in member.tokens[:2]
        for node in () if is_ghost else (member, *member.all(Role.INPUTS, Role.OUTPUTS)):
            if node.name in _RESERVED:
                message = f"the C# that Dafny writes needs the name `{node.name}`; choose another"
                yield Violation(Rule.UNCOMPILABLE, message, node.location)


def unchecked_recursion(edit: ResolvedEdit) -> Iterator[Violation]:
    """New code is on no cycle that enters a `by method` half by a way that Dafny does not follow.

    Dafny takes a call through a trait, a function value or a type's constraint to run the
    function's own body, and so never checks that a recursion through the other half ends.
    """
    program = edit.program
    if not edit.code or not any(_has_by_method(program.source(f)) for f in program.files):
        return
    callees = cache(partial(_run_by, edit))
    for declaration, _ in edit.code:
        reached = _closed([declaration.name], callees)
        for caller, name in ((one, name) for one in reached for name in callees(one)):
            is_hidden = callees(caller)[name] and program[name].node.get(Role.BY_METHOD)
            if is_hidden and declaration.name in _closed([name], callees):
                message = (
                    f"the `by method` half of `{name}` can come to run itself, and Dafny does not "
                    "check that this ends; put the recursion in a method of its own"
                )
                yield Violation(Rule.VERIFIER_BUG, message, declaration.location)
                return


def _has_by_method(source: Source) -> bool:
    return ("by", "method") in pairwise(source.tokens)


def _run_by(edit: ResolvedEdit, name: str) -> dict[str, bool]:
    """What running a declaration can run next, and whether that is other than by a plain call."""
    declaration = edit.program[name]
    node = declaration.node
    if node.kind not in CALLABLES:
        # A comprehension, a `:|` and an `is` run a constraint, and a default value runs a witness.
        return {} if node.ghost else {use.name: True for use in declaration.uses}
    texts = node.all(Role.BY_METHOD) or node.all(Role.BODY)
    parts = [part for text in texts for part in text.walk()]
    ghosts = [part for part in parts if part.ghost or part.kind == Kind.CLAUSE]
    heads = {part[Role.HEAD].last for part in parts if part.kind == Kind.CALL}
    values = {
        p.target for p in parts if p.kind in (Kind.NAME, Kind.DOT_NAME) and p.last not in heads
    }
    plainly_called = {part.target for part in parts if part.kind == Kind.CALL} - values
    found = {
        use.name: use.name not in plainly_called
        for use in declaration.uses
        if any(text.holds(use.source, use.token) for text in texts)
        if not any(ghost.holds(use.source, use.token) for ghost in ghosts)
    }
    arguments = (argument for generic, argument in declaration.type_arguments if generic in found)
    return found | dict.fromkeys([*declaration.overridden_by, *arguments], True)


def _closed(names: list[str], successors: Callable[[str], Iterable[str]]) -> list[str]:
    for name in names:  # It grows as we go.
        names += [other for other in successors(name) if other not in names]
    return names


def unproved_defaults(edit: ResolvedEdit) -> Iterator[Violation]:
    """New code rests on no type whose compiled default value may break its constraint.

    For a type with no `witness`, Dafny proves that zero is a member. Its compiler then fills an
    array or a field with the witness of the base type instead.
    """
    program = edit.program
    if not edit.code or not any("witness" in program.source(f).tokens for f in program.files):
        return
    reached = reach(program, [d.name for d, _ in edit.code if not d.node.ghost])
    for declared in (program[n] for n in reached if program.index[n].kind in _CONSTRAINED):
        witness = _inherited_witness(program, declared)
        if witness and not _meets_constraint(program, witness, declared):
            message = (
                f"a compiled `{declared.name}` can start as `{witness.text}`, the witness of its "
                "base type, which is not known to meet its constraint; give it its own `witness`"
            )
            user = program[chain(reached, declared.name)[0]]
            yield Violation(Rule.VERIFIER_BUG, message, user.location)


def _inherited_witness(program: Program, declared: Declaration) -> Node | None:
    """For a constrained type with no `witness` clause, the nearest compiled one of its bases."""
    if not declared.node.get(Role.CONSTRAINT) or "witness" in _own_words(declared.node):
        return None
    type = declared.node.type
    while type:
        base = program[type.declaration].node if type.declaration else None
        if base and base.get(Role.WITNESS) and "ghost" not in _own_words(base):
            return base[Role.WITNESS]
        type = type.base or (base.type if base and base.kind == Kind.NEWTYPE else None)
    return None


def _own_words(node: Node) -> list[str]:
    return [node.source.tokens[part] for part in node.parts() if isinstance(part, int)]


def _meets_constraint(program: Program, witness: Node, declared: Declaration) -> bool:
    evaluator = Evaluator(program)
    value = evaluator.evaluate(witness, {})
    if value.certainty is not Certainty.EXACT:
        return False
    bindings = {declared.node[Role.VARIABLE].target: value.value}
    holds = evaluator.evaluate(declared.node[Role.CONSTRAINT], bindings)
    return holds.certainty is Certainty.EXACT and holds.value is True


def new_compiler_errors(edit: ResolvedEdit) -> Iterator[Violation]:
    """Dafny's compiler has no complaint that it did not have of the original."""
    if all(declaration.kind in LEMMAS for declaration, _ in edit.code):
        return
    errors = list(Program(edit.program.project).compile())
    if not errors:
        return
    original = edit.original
    if original is None or not original.program.resolve():
        errors = [error for error in errors if _is_in_new_code(edit, error.location)]
        known: Counter[tuple[str, str]] = Counter()
    else:
        known = Counter(_identity(e, original.tree) for e in Program(original.project).compile())
    tree = edit.program.syntax()
    for error in errors:
        known[_identity(error, tree)] -= 1
        if known[_identity(error, tree)] < 0:
            place = error.location if error.location.file else Location(edit.file, 1)
            yield Violation(Rule.UNCOMPILABLE, f"Dafny cannot compile this: {error.message}", place)


def _identity(error: Diagnostic, tree: Node) -> tuple[str, str]:
    """Its message, and the member or other file that it is in. Its line may have moved."""
    if error.location.file != tree.source.name:
        return error.message, error.location.file
    members = (node for node in tree.walk() if node.role == Role.MEMBERS)
    return error.message, ".".join(one.name for one in members if _spans(one, error.location))


def _is_in_new_code(edit: ResolvedEdit, place: Location) -> bool:
    return not place.file or any(_spans(change.after, place) for _, change in edit.code)


def _spans(node: Node, place: Location) -> bool:
    lines = node.source.lines
    return place.file == node.source.name and lines[node.first] <= place.line <= lines[node.last]


def calls_of_missing_code(edit: ResolvedEdit) -> Iterator[Violation]:
    """New code does not come to run what has no body, even if that promises nothing."""
    for declaration, change in edit.code:
        if declaration.node.ghost:
            continue
        texts = declaration.node.all(*change.rewritten) or [declaration.node]
        for call in (call for text in texts for call in _running_calls(edit, text)):
            if not _was_called(call, change) and (missing := _missing_behind(edit, call)):
                rule = Rule.USES_ASSUMPTION if is_stub(missing.node) else Rule.UNCOMPILABLE
                message = f"this runs `{missing.name}`, whose body is still to be written"
                yield Violation(rule, message, call.location)


def _was_called(call: Node, change: Change) -> bool:
    if change.before is None or is_stub(change.before):
        return False
    old = (node for body in change.before.all(*change.rewritten) for node in body.walk())
    return bool(call.name) and any(node.name == call.name for node in old)


def _missing_behind(edit: ResolvedEdit, call: Node) -> Declaration | None:
    """The first declaration with no real body that a call can come to run."""
    program, names = edit.program, [call.target or ""]
    for name in names:  # It grows as we go.
        callee = program[name]
        if callee.library or acceptance_of(program, callee, edit.terms.trusted):
            continue
        if (is_stub(callee.node) or not callee.body) and not is_written_elsewhere(program, callee):
            return callee
        for body in callee.node.all(Role.BY_METHOD) or callee.node.all(Role.BODY):
            further = {inner.target or "" for inner in _running_calls(edit, body)}
            names += sorted(further.union(callee.overridden_by).difference(names))
    return None


def _running_calls(edit: ResolvedEdit, text: Node) -> Iterator[Node]:
    """The mentions of compiled methods and functions that are outside ghost text."""
    program = edit.program
    waiting = [text]
    while waiting:
        node = waiting.pop()
        if node.ghost or node.kind in (Kind.CLAUSE, Kind.ATTRIBUTE):
            continue
        waiting += [part for part in reversed(node.children) if part.role != Role.MEMBERS]
        entry = program.index.get(node.target or "")
        is_mention = node.kind in (Kind.NAME, Kind.DOT_NAME, Kind.CALL, Kind.ALLOCATE_CLASS)
        if entry and is_mention and entry.kind in CALLABLES and not program[entry.name].node.ghost:
            yield node
