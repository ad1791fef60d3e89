"""The text that was kept names what it named: nothing new hides a variable, a name or a label."""

from collections.abc import Collection, Iterator

from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind
from dafcheck.guard.resolved import ResolvedEdit, binders
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import as_written


def variables(edit: ResolvedEdit) -> Iterator[Violation]:
    """Nothing but proof may come to mean a new variable."""
    for declaration, change in edit.amended:
        declared = binders(declaration.node).items()
        new = {target: node for target, node in declared if node.first in change.additions}
        for node in declaration.node.walk() if new else ():
            if (binder := new.get(node.target or "")) and not change.is_proof(node.first):
                line = node.location.line
                message = f"the new `{binder.name}` hides the one that line {line} means"
                yield Violation(Rule.NAME_CAPTURE, message, binder.location)


def declarations(edit: ResolvedEdit) -> Iterator[Violation]:
    """Nothing but proof may come to use a declaration that the edit brings."""
    program, new = edit.program, _new_declarations(edit)
    spellings = set(map(as_written, new))
    for entry in program.index.values() if new else ():
        if entry.name in new or entry.file != edit.file:
            continue
        old = program[entry.name]
        for use in (use for use in old.uses if use.name in new and use.source.name == edit.file):
            if not any(change.is_proof(use.token) for change in edit.changes):
                message = f"this now means the new `{use.name}`; give that a name of its own"
                yield Violation(Rule.NAME_CAPTURE, message, use.source.location(use.token))
        if old.node.name in spellings:
            yield from _takeovers(old, new)
    for name in new:
        if program.index[name].kind in CALLABLES:
            yield from _takeovers(program[name], program.index.keys() - new)


def _new_declarations(edit: ResolvedEdit) -> set[str]:
    """Those that the edit adds to this file, and to the files that it can see."""
    new = {declaration.name for declaration, change in edit.changed if change.before is None}
    if edit.original is None or not edit.program.project.includes:
        return new
    old_files, includes = {edit.file}, edit.program.includes
    for _ in includes:
        old_files |= {include.file for include in includes if include.location.file in old_files}
        old_files -= edit.terms.new_files
    new_files = {include.file for include in includes} - old_files | edit.terms.new_files
    return new | {
        entry.name
        for entry in edit.program.index.values()
        if entry.file in new_files
        or entry.name.rpartition(".")[2] in edit.terms.new_names.get(entry.file, ())
        if entry.file != edit.file
    }


def _takeovers(heir: Declaration, others: Collection[str]) -> Iterator[Violation]:
    """A member takes clauses from the one that it refines, and gives it a body."""
    for other in (heir.refines, heir.overrides):
        if other in others:
            message = f"`{heir.name}` now refines or overrides `{other}`; use a name of its own"
            yield Violation(Rule.NAME_CAPTURE, message, heir.location)


def names_in_old_contracts(edit: ResolvedEdit) -> Iterator[Violation]:
    """An old contract is compared in the new program, where its names must mean the same."""
    rewritten = (change for change in edit.changes if change.changes_contract)
    clauses = (node for change in rewritten for node in change.removed if node.kind == Kind.CLAUSE)
    words = {word for clause in clauses for word in clause.tokens}
    for change in edit.changes:
        if change.before is None and change.after.name in words:
            message = f"`{change.after.name}` is a name that an old contract uses; choose another"
            yield Violation(Rule.NAME_CAPTURE, message, change.after.location)


def labels(edit: ResolvedEdit) -> Iterator[Violation]:
    """A label that `old@L` names outside proof text must stay where it was."""
    for _, change in edit.amended:
        member, words = change.after, change.after.source.tokens
        named = {
            words[token + 1]
            for token in range(member.first, member.last)
            if words[token] == "@" and not change.is_proof(token)
        }
        if change.before is None or not named:
            continue
        were = {(name, token) for name, tokens in _labels(change.before) for token in tokens}
        for name, tokens in _labels(member):
            if name in named and not any((name, change.origins.get(t)) in were for t in tokens):
                message = f"the label `{name}` was moved, which changes what `@{name}` means"
                yield Violation(Rule.NAME_CAPTURE, message, member.source.location(tokens[0]))


def _labels(member: Node) -> Iterator[tuple[str, range]]:
    """Each with the tokens that fix its place."""
    for node in member.walk():
        if node.kind == Kind.ASSERT and node.name:
            yield node.name, range(node.first, node.last + 1)
    for token, word in enumerate(member.tokens, member.first):
        if word == "label":
            yield member.source.tokens[token + 1], range(token, token + 2)
