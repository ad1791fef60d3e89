"""The edit gets nothing more out of what Dafny takes on trust than the original did.

An axiom can be true where the original uses it and false elsewhere, so a new use is refused.
"""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS, Declaration, Use
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import contracts_only, reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.hints import hint_kind, hints
from dafcheck.guard.reliance import assumption_tokens
from dafcheck.guard.resolved import ResolvedEdit, binders
from dafcheck.guard.text.proof_text import has_hatch
from dafcheck.guard.violation import Rule, Violation
from dafcheck.proving.ending import Ending
from dafcheck.proving.trial import try_edited
from dafcheck.trust.assumptions import acceptance_of, assumptions, is_left_to_a_class, is_standard
from dafcheck.trust.containment import contents, shape_of

_FLOW = (Kind.RETURN, Kind.BREAK_OR_CONTINUE, Kind.ASSIGN_OR_RETURN)
_WITHOUT_OBJECTS = frozenset(
    {"int", "bool", "real", "char", "ORDINAL", "bitvector", "newtype", "datatype", "tuple"}
    | {"seq", "set", "iset", "multiset", "map", "imap"}
)
_FUEL = ((Kind.ATTRIBUTE, "fuel"), (Kind.ATTRIBUTE, "@fuel"))


def in_new_file(edit: ResolvedEdit) -> Iterator[Violation]:
    """A new file may assume nothing. Under `code`, its text is checked as any new code is."""
    for declaration, change in () if edit.original else edit.changed:
        for assumption in () if change.is_code else assumptions(edit.program, declaration):
            message = f"a new file has {assumption.hatch.value}"
            yield Violation(Rule.ESCAPE_HATCH, message, assumption.location)


def unchecked_hints(edit: ResolvedEdit) -> Iterator[Violation]:
    """Those who use a contract or a function take its asserts, and its measure, as proved."""
    for declaration, change in edit.amended:
        body = declaration.body if declaration.kind in LEMMAS | METHODS else None
        measures = declaration.node.all(Role.DECREASES) if declaration.kind not in METHODS else ()
        exported = [
            node
            for node in declaration.node.walk()
            if node.role == Role.STATEMENT or node in measures
            if node.source.name == edit.file
            if node.first in change.additions and not (body and body.holds(node.source, node.first))
        ]
        if exported and edit.doubts.is_unchecked(declaration):
            message = f"Dafny does not verify `{declaration.name}`, so its users would assume this"
            yield Violation(Rule.ESCAPE_HATCH, message, exported[0].location)


def stronger_open_loops(edit: ResolvedEdit) -> Iterator[Violation]:
    """A loop with no body assumes its invariants, so the new must follow from the old."""
    program, limit = edit.program, edit.terms.resource_limit
    for declaration, change in edit.amended:
        for old, new in change.open_loops:
            were = "\n".join(clause.text for clause in old.all(Role.INVARIANT, Role.DECREASES))
            claims = (part for clause in new.all(Role.INVARIANT) for part in clause.all(Role.INNER))
            checks = "".join(f" assert {claim.text};" for claim in claims)
            edits = [clause.replaced("") for clause in new.all(Role.INVARIANT, Role.DECREASES)]
            edits.append(new.followed(f" {were} assert true;{checks}"))
            trial = try_edited(
                program, {program.source(): edits}, [declaration.name], resources=limit
            )
            if trial.ending is not Ending.PROVED:
                message = (
                    "this loop has no body, so its invariants are assumed; they may say no more "
                    "than the original's"
                )
                question = "the invariants of this loop, which has no body, follow from the old"
                refusal = Violation(Rule.ESCAPE_HATCH, message, new.location)
                yield refusal.if_decided(trial.ending, question)


def new_uses(edit: ResolvedEdit) -> Iterator[Violation]:
    """What rests on an assumption may be used only in the very calls that the original makes."""
    doubts = edit.doubts
    for declaration, change in edit.written:
        for use in _doubtful(edit, declaration, change):
            if not _is_the_originals(edit.program, use, declaration, change):
                doubt = doubts.about(use.name)
                message = f"this is a new use of `{use.name}`, which rests on {doubt}"
                yield Violation(Rule.USES_ASSUMPTION, message, use.source.location(use.token))
        for mention in _unfolded(change):
            for used in doubts.named(mention.name):
                if used.kind in FUNCTIONS and used.body and (doubt := doubts.about(used.name)):
                    message = f"this newly unfolds `{used.name}`, which rests on {doubt}"
                    yield Violation(Rule.USES_ASSUMPTION, message, mention.location)


def open_contracts(edit: ResolvedEdit) -> Iterator[Violation]:
    """New code may rest on an abstract module's open contract only if a refinement proves it.

    A proof in an abstract module is meant to be conditional, so a lemma may rest on any. An
    abstract import is a parameter, as a trait's member is, so code may rest on that too.
    """
    program = edit.program
    for declaration, change in edit.code:
        if not declaration.abstract or declaration.kind in LEMMAS:
            continue
        for use in declaration.uses:
            is_new = use.source.name == edit.file and use.token in change.additions
            if not is_new or program.index[use.name].kind not in CALLABLES:
                continue
            if use.name == declaration.name or not (name := _open_behind(edit, use.name)):
                continue
            if not _is_the_originals(program, use, declaration, change):
                message = f"this newly rests on `{name}`, whose contract no refinement proves"
                yield Violation(Rule.USES_ASSUMPTION, message, use.source.location(use.token))


def _open_behind(edit: ResolvedEdit, name: str) -> str | None:
    program = edit.program
    reached = reach(program, [name])
    implemented = contracts_only(program, reached)
    parameters = {program[base].module for one in reached if (base := program[one].imported)}
    for callee in (program[one] for one in reached if one not in implemented):
        is_parameter = callee.imported or callee.module in parameters
        is_open = callee.abstract and callee.ensures and not (callee.body or is_parameter)
        in_trait = is_left_to_a_class(program, callee)
        is_trusted = is_standard(callee) or acceptance_of(program, callee, edit.terms.trusted)
        if is_open and not (in_trait or is_trusted or _is_filled(program, callee)):
            return callee.name
    return None


def _is_filled(program: Program, member: Declaration) -> bool:
    heirs = (program[name] for name in member.refined_by)
    return any(heir.body or _is_filled(program, heir) for heir in heirs)


def _doubtful(edit: ResolvedEdit, declaration: Declaration, change: Change) -> Iterator[Use]:
    """The uses, in proof text or new code, of something that rests on an assumption."""
    variables = {node.first for node in binders(declaration.node).values()}
    for use in declaration.uses:
        if use.source.name != edit.file or not change.is_proof(use.token):
            continue
        # Dafny proves that a recursion ends, or else `endless_bodies` looks at it. But it would
        # bring new values to whatever else the body takes on trust.
        is_recursion = change.is_code and use.name == declaration.name
        if is_recursion and not (change.before and assumption_tokens(edit, declaration)):
            continue
        if {declaration.name, use.name} <= edit.test_code:
            continue  # What the helper uses is looked at in its own turn.
        if edit.program.index[use.name].kind in {*CALLABLES, Kind.CONSTANT, Kind.ITERATOR}:
            yield from [use] if edit.doubts.about(use.name) else []
        # In proof text, only a new variable can lean on a type's unproved witness.
        elif (change.is_code or use.token in variables) and _may_lack_values(edit, use.name):
            yield use


def _may_lack_values(edit: ResolvedEdit, name: str) -> bool:
    """Whether the proof that a type has a value rests on an assumption."""
    declared = edit.program[name]
    witness = declared.node.get(Role.WITNESS)
    uses = (use for use in declared.uses if witness and witness.holds(use.source, use.token))
    called = (use.name for use in uses if edit.program.index[use.name].kind in FUNCTIONS)
    return bool(edit.doubts.within(name)) or any(map(edit.doubts.about, called))


def _unfolded(change: Change) -> Iterator[Node]:
    """The names in each new `reveal` and `{:fuel}`. They are no `Use`, since they call nothing."""
    for node in (node for added in change.added for node in added.node.walk()):
        if node.kind == Kind.HIDE_REVEAL or (node.kind, node.name.lower()) in _FUEL:
            yield from (part for part in node.walk() if part.name)


def _is_the_originals(program: Program, use: Use, declaration: Declaration, change: Change) -> bool:
    addition = change.additions.get(use.token)
    if addition is None:
        return not _changes_flow(declaration, change)
    if change.rewritten and _repeats_old_call(program, use, declaration, change):
        return True
    # Where a lemma is called decides what it gives, and a function's `ensures` holds everywhere.
    if change.before is None or program[use.name].kind in LEMMAS | METHODS:
        return False
    declared = binders(declaration.node)
    term = _closed_term(use, declaration.node, declared, change)
    if term is None:
        return False
    mentioned = [declared[node.target] for node in term.walk() if node.target in declared]
    constant = all(
        binder.role == Role.INPUTS or term.holds(binder.source, binder.first)
        for binder in mentioned
    )
    return _occurs(term, [change.before] if constant else addition.beside)


def _repeats_old_call(program: Program, use: Use, declaration: Declaration, change: Change) -> bool:
    """Whether a use in a rewritten body is made with values with which the old body made it.

    So it is where the two bodies start alike, and for a call on the inputs that was always made.
    """
    old_body, body = change.before and change.before.get(Role.BODY), declaration.body
    if declaration.kind not in METHODS or not (old_body and body) or has_hatch(old_body):
        return False
    old_steps, steps = (
        [
            step
            for step in block.children
            if not hint_kind(step) or step.holds(use.source, use.token)
        ]
        for block in (old_body, body)
    )
    for old, new in zip(old_steps, steps, strict=False):
        if _without_hints(old, use) != _without_hints(new, use):
            break
        if new.holds(use.source, use.token):
            return True
    if _depends_on_its_place(program, program[use.name]):
        return False
    always = takewhile(lambda step: not _may_leave(step), old_steps)
    made = {value.tokens for step in always for value in step.all(Role.VALUES)}
    own = {node.name for node in old_body.walk() if node.kind == Kind.LOCAL_VARIABLE}
    made = {tokens for tokens in made if own.isdisjoint(tokens)}  # One may hide an input.
    calls = (node for node in body.walk() if node.kind == Kind.CALL and node.target == use.name)
    call = next((node for node in calls if node.holds(use.source, use.token)), None)
    return call is not None and call.tokens in made and _is_on_inputs(call, declaration)


def _depends_on_its_place(program: Program, callee: Declaration) -> bool:
    """Whether a call with the same arguments can promise something else in another place.

    The types of generic results are inferred there, and a quantifier sees the objects made by then.
    """
    if callee.generics and (callee.outputs or callee.kind in FUNCTIONS):
        return True
    nodes = (node for name in reach(program, [callee.name]) for node in program[name].node.walk())
    bound = (variable.type for node in nodes for variable in node.all(Role.BOUND))
    shapes = (held.shape for type in bound if type for held in contents(program, shape_of(type)))
    return any(shape.head not in _WITHOUT_OBJECTS for shape in shapes)


def _may_leave(statement: Node) -> bool:
    return any(node.kind in _FLOW or node.operator == ":-" for node in statement.walk())


def _without_hints(statement: Node, use: Use) -> tuple[str, ...]:
    """Its tokens, less the hints that do not hold this use."""
    others = (hint for hint in hints(statement) if not hint.holds(use.source, use.token))
    cut = {token for hint in others for token in range(hint.first, hint.last + 1)}
    return tuple(w for token, w in enumerate(statement.tokens, statement.first) if token not in cut)


def _is_on_inputs(call: Node, declaration: Declaration) -> bool:
    """Whether a call has the same meaning anywhere in a body, as nothing can change its state."""
    inputs = {formal.target for formal in declaration.inputs}
    variables = {n.target for n in call.walk() if n.target and n.target.startswith("$")}
    may_write = declaration.modifies or declaration.kind == Kind.CONSTRUCTOR
    return variables <= inputs and not may_write


def _closed_term(use: Use, tree: Node, declared: dict[str, Node], change: Change) -> Node | None:
    """The smallest expression around a use that needs no variable of the new text's own."""
    around = [node for node in tree.walk() if node.holds(use.source, use.token) and node.type]
    for term in reversed(around):
        needed = (declared[node.target] for node in term.walk() if node.target in declared)
        outside = [binder for binder in needed if not term.holds(binder.source, binder.first)]
        is_callee = term.role == Role.HEAD
        if not is_callee and not any(binder.first in change.additions for binder in outside):
            return term
    return None


def _occurs(term: Node, trees: Iterable[Node]) -> bool:
    nodes = (node for tree in trees for node in tree.walk())
    return any(node.kind == term.kind and node.tokens == term.tokens for node in nodes)


def _changes_flow(declaration: Declaration, change: Change) -> bool:
    """Whether a call that was kept may now be reached in other cases, or with other values."""
    lost = (node for removed in change.removed for node in removed.walk())
    if any(node.kind in _FLOW or node.role == Role.TARGETS for node in lost):
        return True
    declared = binders(declaration.node)
    new = {target for target, node in declared.items() if node.first in change.additions}
    return any(
        node.role == Role.TARGETS and node.target not in new
        if node.first in change.additions
        else node.target in new
        for node in declaration.node.walk()
    )
