"""Checking new text against allow-lists, to any depth. What is not known to be harmless goes."""

from collections.abc import Iterator

from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.policy import PLAIN_LEMMAS, Freedom, Region, Rules
from dafcheck.guard.text.proof_text import STEERING, is_statement
from dafcheck.guard.text.wording import quoted, signature
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import Hatch, escape_hatches

PROOF_STATEMENTS = frozenset(
    {Kind.ASSERT, Kind.BY_PROOF, Kind.CALC, Kind.FORALL_STATEMENT, Kind.HIDE_REVEAL, Kind.BLOCK}
    | {Kind.VAR, Kind.VAR_PATTERN, Kind.ASSIGN, Kind.ASSIGN_SUCH_THAT}
    | {Kind.IF, Kind.IF_CASE, Kind.MATCH_STATEMENT, Kind.LABEL}
    | {Kind.WHILE, Kind.FOR, Kind.WHILE_CASE}
)
JUMPS = frozenset({Kind.RETURN, Kind.BREAK_OR_CONTINUE, Kind.ASSIGN_OR_RETURN})
"""They could skip a goal, so they may stand only where the goal is a lemma's `ensures`."""
PLAIN_FUNCTIONS = FUNCTIONS - {Kind.LEAST_PREDICATE, Kind.GREATEST_PREDICATE}


def vet_declaration(member: Node, rules: Rules) -> list[Violation]:
    """Whether a declaration of this kind may be added at all."""
    if objection := _objection(member, rules):
        message = f"{signature(member)} was added; {objection}"
        return [Violation(Rule.NEW_DECLARATION, message, member.location)]
    return []


def _objection(member: Node, rules: Rules) -> str | None:
    if not rules.allow(Region.DECLARATIONS, Freedom.PROOF):
        return "only invariants, asserts and decreases clauses may be added"
    if member.tokens[0] == "import":
        return "only a new file's module may be imported, as a plain `import NAME`"
    if member.kind not in PLAIN_LEMMAS:
        head = (
            member.tokens[: member.tokens.index(member.name)]
            if member.kind in PLAIN_FUNCTIONS
            else ()
        )
        if not {"ghost", "twostate"} & set(head):
            return "a new declaration must be a lemma, a `ghost function` or a `ghost predicate`"
        if member.all(Role.ENSURES):
            return "a new function may have no `ensures`, so state that in a lemma"
    return None if member.get(Role.BODY) else "it has no body, so nothing proves or defines it"


def vet(change: Change) -> list[Violation]:
    """The first thing in a change's new text that is not allowed, if there is one."""
    found = [violation for added in change.added for violation in _vet(added.node, change)]
    return found[:1] or list(_unchecked(change))[:1]


def _vet(text: Node, change: Change) -> Iterator[Violation]:
    for assumption in escape_hatches(text):
        message = f"the edit brings in {assumption.hatch.value}"
        yield Violation(Rule.ESCAPE_HATCH, message, assumption.location)
    parents = {child: node for node in text.walk() for child in node.children}
    for node in text.walk():
        parent = parents.get(node)
        if has_unread_attribute(node):
            message = f"an attribute in {quoted(node)} is not allowed in a proof"
            yield Violation(Rule.NOT_PROOF, message, node.location)
        elif not _is_harmless(node, parent, change):
            message = f"{quoted(node)} is not allowed in a proof"
            yield Violation(Rule.NOT_PROOF, message, node.location)


def has_unread_attribute(node: Node) -> bool:
    """One that the tokens have and the tree does not."""
    own = (node.source.tokens[part] for part in node.parts() if isinstance(part, int))
    return node.kind != Kind.ATTRIBUTE and "{:" in own


def _is_harmless(node: Node, parent: Node | None, change: Change) -> bool:
    if node.kind == Kind.ATTRIBUTE:
        on_member = node in change.after.children
        if node.name == "induction":
            return on_member and change.after.kind in LEMMAS
        return node.name in STEERING or (node.name == "opaque" and change.before is None)
    if node.kind in JUMPS or node.operator == ":-":
        return change.rewritable
    if node.kind == Kind.FOR and not node.get(Role.END):
        return False
    if node.kind.startswith("Allocate"):
        return False
    listed = is_statement(node, parent) if parent else node.kind.endswith(("Stmt", "Statement"))
    return not listed or node.kind in PROOF_STATEMENTS


def _unchecked(change: Change) -> Iterator[Violation]:
    """Beside these hatches of the original, Dafny assumes a new assert and does not check it."""
    if not change.added or change.before is None:
        return
    own = {
        attribute.first
        for attribute in change.after.all(Role.ATTRIBUTES)
        if attribute.name != "selective_checking"
    }
    for assumption in escape_hatches(change.after):
        if assumption.hatch in (Hatch.ONLY, Hatch.UNCHECKED) and assumption.token not in own:
            message = (
                f"Dafny would not check this, because of the attribute on line "
                f"{assumption.location.line}"
            )
            yield Violation(Rule.ESCAPE_HATCH, message, change.added[0].node.location)
