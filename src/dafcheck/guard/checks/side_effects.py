"""New proof text is ghost: it calls no method, and writes only its own variables."""

from collections.abc import Iterator

from dafcheck.dafny.declaration import METHODS
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard.resolved import ResolvedEdit, binders
from dafcheck.guard.text.proof_text import is_statement
from dafcheck.guard.text.wording import quoted
from dafcheck.guard.violation import Rule, Violation


def method_calls(edit: ResolvedEdit) -> Iterator[Violation]:
    for declaration, change in edit.amended:
        for use in declaration.uses:
            is_new = use.source.name == edit.file and use.token in change.additions
            if is_new and edit.program.index[use.name].kind in METHODS:
                message = f"a proof may call lemmas, and `{use.name}` is a method"
                yield Violation(Rule.NOT_PROOF, message, use.source.location(use.token))


def running_code(edit: ResolvedEdit) -> Iterator[Violation]:
    for declaration, change in edit.amended:
        if change.rewritable:
            continue
        declared = binders(declaration.node)
        for parent in declaration.node.walk():
            for node in (child for child in parent.children if child.first in change.additions):
                own = declared.get(node.target or "")
                if node.role == Role.TARGETS and not (own and change.is_proof(own.last)):
                    message = f"a proof may assign only its own ghost variables, not {quoted(node)}"
                    yield Violation(Rule.NOT_PROOF, message, node.location)
                elif is_statement(node, parent) and node.role == Role.BODY and not node.ghost:
                    message = f"{quoted(node)} is code that runs, and not proof"
                    yield Violation(Rule.NOT_PROOF, message, node.location)
