"""What `--implement` names is implemented, or else removed once nothing uses it."""

from collections.abc import Iterator
from dataclasses import replace

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.vocabulary import Role
from dafcheck.errors import InputError
from dafcheck.guard.changes import Removal
from dafcheck.guard.naming import is_called, named_by
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.stubs import is_deferred, is_stub, is_unwritten, is_written_elsewhere
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import acceptance_of, as_written


def stubs_left(edit: ResolvedEdit) -> Iterator[Violation]:
    """Each stub that had to be implemented has a new body."""
    terms = edit.terms
    if not (terms.rules.frees_code and (terms.implement or terms.no_stubs_left)):
        return
    _require_known_names(edit)
    elsewhere = (one for one in edit.named if one.location.file != edit.file)
    for declaration in (*edit.declarations, *elsewhere):
        change = edit.change_of(declaration)
        if change and (change.rewritable or Role.BODY in change.rewritten):
            continue
        node = change.before if change and change.before else declaration.node
        is_asked = edit.is_named(declaration) and is_unwritten(node)
        is_owed = terms.no_stubs_left and is_stub(node) and not _is_supplied(edit, declaration)
        if is_owed or (is_asked and not _has_heir(edit, declaration)):
            message = f"`{declaration.name}` is still a stub; it must be implemented"
            yield Violation(Rule.UNIMPLEMENTED, message, declaration.location)


def _require_known_names(edit: ResolvedEdit) -> None:
    """A misspelt name must not let its stub pass. One file cannot speak for a larger edit."""
    terms = edit.terms
    if not (terms.new_names or terms.included):
        removed = {removal.node.name for removal in edit.removals}
        for wanted in sorted(terms.implement):
            is_known = any(is_called(name, wanted) for name in edit.program.index)
            if not (is_known or as_written(wanted) in removed):
                raise InputError(f"--implement {wanted}: {edit.file} has no such declaration")


def _is_supplied(edit: ResolvedEdit, stub: Declaration) -> bool:
    """Whether its body is someone else's to write."""
    is_trusted = acceptance_of(edit.program, stub, edit.terms.trusted) is not None
    return is_trusted or is_written_elsewhere(edit.program, stub)


def _has_heir(edit: ResolvedEdit, stub: Declaration) -> bool:
    """Whether an override or a refinement has the body that it leaves open."""
    heirs = (edit.program[name] for name in (*stub.overridden_by, *stub.refined_by))
    return is_deferred(edit.program, stub) and any(not is_unwritten(heir.node) for heir in heirs)


def removals(edit: ResolvedEdit) -> Iterator[Violation]:
    """A declaration may go if the user named it, it was used, and its uses went with it."""
    for removal in edit.removals:
        if objection := _objection(edit, removal):
            yield replace(removal.refusal, message=f"{removal.refusal.message}; {objection}")


def _objection(edit: ResolvedEdit, removal: Removal) -> str | None:
    assert edit.original
    old = edit.original.program
    if not old.resolve():
        return "the original does not resolve, so it is not known what used it"
    named = named_by(old, edit.terms.implement, ())
    gone = next((one for one in named if _is_at(one, edit.file, removal)), None)
    if gone is None:
        return "`--implement` does not name it"
    if edit.terms.no_stubs_left and is_stub(gone.node):
        return "it must be implemented"
    if gone.overrides or gone.refines:
        return "it is the implementation of another declaration"
    others = (old[name] for name in old.index if name != gone.name)
    users = [
        user
        for user in others
        if user.owner != gone.name and any(use.name == gone.name for use in user.uses)
    ]
    if not users:
        return "nothing used it, so it may be a goal of its own"
    for user in (edit.program[one.name] for one in users if one.name in edit.program.index):
        if _still_spells(edit, user, gone.node.name):
            return f"`{user.name}` still has its name, which now means something else"
    return None


def _is_at(declaration: Declaration, file: str, removal: Removal) -> bool:
    return declaration.location.file == file and declaration.node.first == removal.node.first


def _still_spells(edit: ResolvedEdit, user: Declaration, word: str) -> bool:
    """Whether text that the edit kept uses a declaration of this name."""
    change = edit.change_of(user)
    kept = (use for use in user.uses if not (change and use.token in change.additions))
    return any(as_written(use.name) == word for use in kept) or any(
        node.name == word and not (change and node.first in change.additions)
        for node in user.node.walk()
        if node is not user.node
    )
