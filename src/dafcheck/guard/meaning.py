"""With names resolved: new text is ghost, and the text that was kept means what it meant."""

from collections.abc import Callable, Collection, Iterator

from dafcheck.dafny.declaration import CALLABLES, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.proof_text import is_statement
from dafcheck.guard.refusals import quoted
from dafcheck.guard.violation import Rule, Violation

_BINDERS = (Kind.LOCAL_VARIABLE, Kind.BOUND_VARIABLE, Kind.NAME_PATTERN, Kind.FORMAL)


def binders(tree: Node) -> dict[str, Node]:
    """Where each variable is declared, by its target. A pattern may name a constructor instead."""
    named = (node for node in tree.walk() if node.kind in _BINDERS)
    return {node.target: node for node in named if node.target and node.target.startswith("$")}


def side_effects(program: Program, declaration: Declaration, change: Change) -> Iterator[Violation]:
    """Proof text may write only its own variables, and call no method."""
    for use in declaration.uses:
        is_new = use.source.name == change.after.source.name and use.token in change.additions
        if is_new and program.index[use.name].kind in METHODS:
            message = f"a proof may call lemmas, and `{use.name}` is a method"
            yield Violation(Rule.NOT_PROOF, message, use.source.location(use.token))
    if change.rewritable:
        return
    declared = binders(declaration.node)
    for parent in declaration.node.walk():
        for node in parent.children:
            if node.first not in change.additions:
                continue
            own = declared.get(node.target or "")
            if node.role == Role.TARGETS and not (own and change.is_proof(own.last)):
                message = f"a proof may assign only its own ghost variables, not {quoted(node)}"
                yield Violation(Rule.NOT_PROOF, message, node.location)
            elif is_statement(node, parent) and node.role == Role.BODY and not node.ghost:
                message = f"{quoted(node)} is code that runs, and not proof"
                yield Violation(Rule.NOT_PROOF, message, node.location)


def captured_variables(declaration: Declaration, change: Change) -> Iterator[Violation]:
    declared = binders(declaration.node)
    new = {target for target, node in declared.items() if node.first in change.additions}
    for node in declaration.node.walk() if new else ():
        if node.target in new and not change.is_proof(node.first):
            binder = declared[node.target or ""]
            message = f"the new `{binder.name}` hides the one that line {node.location.line} means"
            yield Violation(Rule.NAME_CAPTURE, message, binder.location)


def captured_names(
    program: Program, new: Collection[str], is_proof: Callable[[str, int], bool]
) -> Iterator[Violation]:
    """`new` are the declarations that the edit brings. Nothing but proof may come to use one."""
    spellings = {name.rpartition(".")[2].partition("#")[0] for name in new}
    for entry in program.index.values() if new else ():
        if entry.name in new or entry.file != program.project.root:
            continue
        old = program[entry.name]
        for use in old.uses:
            if use.name in new and not is_proof(use.source.name, use.token):
                message = f"this now means the new `{use.name}`; give that a name of its own"
                yield Violation(Rule.NAME_CAPTURE, message, use.source.location(use.token))
        if old.node.name in spellings:
            yield from _takeovers(old, new)
    for name in new:
        if program.index[name].kind in CALLABLES:
            yield from _takeovers(program[name], program.index.keys() - new)


def _takeovers(heir: Declaration, others: Collection[str]) -> Iterator[Violation]:
    """A member takes clauses from the one that it refines, and gives it a body."""
    for other in (heir.refines, heir.overrides):
        if other in others:
            message = f"`{heir.name}` now refines or overrides `{other}`; use a name of its own"
            yield Violation(Rule.NAME_CAPTURE, message, heir.location)


def captured_in_old_contracts(changes: Collection[Change]) -> Iterator[Violation]:
    """An old contract is compared in the new program, where its names must mean the same."""
    rewritten = (change for change in changes if change.changes_contract)
    clauses = (node for change in rewritten for node in change.removed if node.kind == Kind.CLAUSE)
    words = {word for clause in clauses for word in clause.tokens}
    for change in changes:
        if change.before is None and change.after.name in words:
            message = f"`{change.after.name}` is a name that an old contract uses; choose another"
            yield Violation(Rule.NAME_CAPTURE, message, change.after.location)


def captured_labels(change: Change) -> Iterator[Violation]:
    """A label that `old@L` names outside proof text must stay where it was."""
    if change.before is None:
        return
    member, words = change.after, change.after.source.tokens
    named = {
        words[token + 1]
        for token in range(member.first, member.last)
        if words[token] == "@" and not change.is_proof(token)
    }
    were = {(name, token) for name, tokens in _labels(change.before) for token in tokens}
    for name, tokens in _labels(member) if named else ():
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
