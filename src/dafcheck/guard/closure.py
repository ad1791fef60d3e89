"""The closure: the functions whose bodies give the fixed text of a program its meaning.

Such a body is part of the specification, even where the function has an `ensures` of its own.
"""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS, METHODS, Declaration, Use
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.resolved import ResolvedEdit, uses_in_place
from dafcheck.guard.stubs import is_stub
from dafcheck.guard.text.code_text import is_run_by_itself
from dafcheck.text import listed
from dafcheck.trust.assumptions import Hatch, as_written, escape_hatches, is_standard

MOST_NAMED = 10
"""Of the contracts that use one function, in a message."""

_FRAMING = frozenset({"autocontracts", "@AutoContracts"})
_NO_CONTRACT = (Role.BODY, Role.BY_METHOD, Role.DECREASES)


def closure(edit: ResolvedEdit, *, through_methods: bool = True) -> dict[str, str]:
    """Each function that fixed text reaches, with the declaration whose text leads to it.

    `through_methods` counts the bodies of tests and other methods that have no contract.
    """
    program = edit.program
    old = (program[name] for name in program.index if name not in edit.new_declarations)
    waiting = [
        (name, declaration.name)
        for declaration in old
        if not is_standard(declaration)
        for name in _named_by_fixed_text(edit, declaration, through_methods)
    ]
    waiting += _named_by_replaced_clauses(edit)
    reached: dict[str, str] = {}
    for name, user in waiting:  # It grows as we go.
        if name not in reached and program.index[name].kind in FUNCTIONS:
            reached[name] = user
            function = program[name]
            heirs = (*function.overridden_by, *(() if function.body else function.refined_by))
            waiting += [(heir, user) for heir in heirs]
            if not edit.is_named(function):
                waiting += [(use.name, name) for use in _old_uses(edit, function, Role.BODY)]
    return reached


class ContractUses:
    """Which old contracts use a function, themselves or through other definitions."""

    def __init__(self, edit: ResolvedEdit) -> None:
        self._contracts: dict[str, list[str]] = {}
        self._definitions: dict[str, list[str]] = {}
        program = edit.program
        old = (program[name] for name in program.index if name not in edit.new_declarations)
        for user in (one for one in old if not is_standard(one)):
            for use in (use for use in user.uses if use.name != user.name):
                if user.kind in CALLABLES and not any(_is_in(use, user, r) for r in _NO_CONTRACT):
                    self._contracts.setdefault(use.name, []).append(user.name)
                elif user.kind not in LEMMAS | METHODS:
                    self._definitions.setdefault(use.name, []).append(user.name)
            for heir in (*user.overridden_by, *user.refined_by) if user.kind in FUNCTIONS else ():
                self._definitions.setdefault(heir, []).append(user.name)

    def of(self, function: Declaration) -> list[str]:
        """The declarations that have those contracts, the nearest first."""
        waiting, seen = [function.name], {function.name}
        for name in waiting:  # It grows as we go.
            users = [u for u in dict.fromkeys(self._definitions.get(name, ())) if u not in seen]
            waiting += users
            seen.update(users)
        owners = (owner for name in waiting for owner in self._contracts.get(name, ()))
        return [owner for owner in dict.fromkeys(owners) if owner != function.name]


def contracts_use_it(owners: Sequence[str]) -> str:
    """As "the contracts of `A` and `B` use it"."""
    names = [f"`{owner}`" for owner in owners[:MOST_NAMED]]
    names += [f"{len(owners) - MOST_NAMED:,} more"] if owners[MOST_NAMED:] else []
    if owners[1:]:
        return f"the contracts of {listed(names)} use it"
    return f"the contract of {names[0]} uses it"


def why_undescribed(edit: ResolvedEdit, declaration: Declaration) -> str | None:
    """Why only its own body said what it should do before the edit, if that is so.

    It is not so for a stub, nor where an `ensures` can describe the work of the body.
    """
    change = edit.change_of(declaration)
    before = change.before if change and change.before else declaration.node
    if is_stub(before):
        return None
    inherits = declaration.refines and edit.program[declaration.refines].ensures
    if not (inherits or before.all(Role.ENSURES)):
        return "it has no `ensures`"
    if before.get(Role.BY_METHOD):
        return "its body is the specification of its `by method` half"
    if is_run_by_itself(before):
        return "it is a test or the program's start, whose work no `ensures` describes"
    if _has_no_effect(declaration):
        return "it returns and modifies nothing, so no `ensures` describes its work"
    return None


def _has_no_effect(member: Declaration) -> bool:
    """Whether it is a method that can only check and print. `{:autocontracts}` adds a frame."""
    is_framed = member.modifies or not _FRAMING.isdisjoint(member.enclosing_attributes)
    return member.kind == Kind.METHOD and not (member.outputs or is_framed or member.node.ghost)


def _named_by_fixed_text(
    edit: ResolvedEdit, declaration: Declaration, through_methods: bool
) -> Iterator[str]:
    """What its signature and contract name, and its body where nothing else describes that."""
    node = declaration.node
    bodies = node.all(Role.BODY, Role.BY_METHOD) if declaration.kind in CALLABLES else ()
    for use in declaration.uses:
        means_result = use.name == declaration.name and _is_in(use, declaration, Role.ENSURES)
        if not (means_result or any(body.holds(use.source, use.token) for body in bodies)):
            yield use.name
    counts = through_methods or declaration.kind not in METHODS
    if bodies and counts and why_undescribed(edit, declaration) and not edit.is_named(declaration):
        yield from (use.name for use in _old_uses(edit, declaration, Role.BODY))
    for role in (body.role for body in bodies if _assumes(edit, declaration, body)):
        yield from (use.name for use in _old_uses(edit, declaration, Role(role)))


def _assumes(edit: ResolvedEdit, declaration: Declaration, body: Node) -> bool:
    """Whether a body takes something on trust. Its functions then decide what that is."""
    used = {use.name for use in declaration.uses if body.holds(use.source, use.token)}
    kinds = {name: edit.program.index[name].kind for name in used - {declaration.name}}
    if FUNCTIONS.isdisjoint(kinds.values()):
        return False
    called = (name for name, kind in kinds.items() if kind in LEMMAS | METHODS)
    hatches = {assumption.hatch for assumption in escape_hatches(body)} - {Hatch.DIVERGENCE}
    return bool(hatches) or any(map(edit.doubts.about, called))


def _named_by_replaced_clauses(edit: ResolvedEdit) -> Iterator[tuple[str, str]]:
    """Under `specs` an old contract is compared in the new program, so its words count too."""
    for declaration, change in edit.written:
        if change.changes_contract:
            clauses = (node for node in change.removed if node.kind == Kind.CLAUSE)
            words = {word for clause in clauses for word in clause.tokens}
            named = (name for name in edit.program.index if as_written(name) in words)
            yield from ((name, declaration.name) for name in named if name != declaration.name)


def _old_uses(edit: ResolvedEdit, declaration: Declaration, role: Role) -> Iterator[Use]:
    """The uses in one part, less those of the hints that the edit put there."""
    change = edit.change_of(declaration)
    hints = change.additions if change and not change.is_code else {}
    for use in uses_in_place(declaration) if hints else declaration.uses:
        is_hint = use.source.name == edit.file and use.token in hints
        if _is_in(use, declaration, role) and not is_hint:
            yield use


def _is_in(use: Use, declaration: Declaration, role: Role) -> bool:
    return any(part.holds(use.source, use.token) for part in declaration.node.all(role))
