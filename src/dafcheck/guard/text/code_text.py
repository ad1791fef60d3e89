"""Checking new code against allow-lists. What is not known to be harmless is refused."""

from collections.abc import Iterator
from itertools import pairwise

from dafcheck.dafny.declaration import LEMMAS, METHODS
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.policy import PLAIN_LEMMAS
from dafcheck.guard.text.allow_lists import (
    JUMPS,
    PLAIN_FUNCTIONS,
    PROOF_STATEMENTS,
    has_unread_attribute,
)
from dafcheck.guard.text.proof_text import STEERING, is_statement
from dafcheck.guard.text.wording import quoted, signature
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import Hatch, escape_hatches

TAIL_RECURSION = frozenset({"tailrecursion", "@TailRecursion"})
_TEST = frozenset({"test", "@Test"})
_ON_NEW_DECLARATIONS = _TEST | {"opaque", "nativeType"}
_STATEMENTS = PROOF_STATEMENTS | JUMPS | {Kind.PRINT, Kind.MODIFY, Kind.EXPECT}
"""An `expect` is also an escape hatch, which only new tests and their helpers may have."""
_WITH_BODIES = METHODS | PLAIN_LEMMAS | PLAIN_FUNCTIONS
_WITH_FIELDS = (Kind.CLASS, Kind.TRAIT)
_TYPES = (*_WITH_FIELDS, Kind.DATATYPE, Kind.NEWTYPE, Kind.SUBSET_TYPE, Kind.TYPE_SYNONYM)
_STRUCTURE = (Kind.MODULE, Kind.IMPORT, Kind.ABSTRACT_IMPORT, Kind.EXPORT)


def could_be_test_code(change: Change) -> bool:
    """Whether it adds a method that promises nothing, and that the program does not start with."""
    member = change.after
    is_method = member.kind == Kind.METHOD and not member.all(Role.ENSURES)
    return change.before is None and is_method and member.name != "Main"


def is_run_by_itself(member: Node) -> bool:
    """Whether `dafny test` or `dafny run` starts it."""
    is_marked = any(node.name in _TEST | {"main"} for node in member.all(Role.ATTRIBUTES))
    return is_marked or (member.kind == Kind.METHOD and member.name == "Main")


def is_new_test(change: Change) -> bool:
    """Whether it adds a `{:test}` method that promises nothing."""
    is_test = any(attribute.name in _TEST for attribute in change.after.all(Role.ATTRIBUTES))
    return is_test and could_be_test_code(change)


def vet_new_declaration(member: Node, new_parent: Node | None) -> list[Violation]:
    """Whether a declaration may be added. `new_parent` is what holds it, if that is new too."""
    if objection := _objection(member, new_parent):
        message = f"{signature(member)} was added; {objection}"
        return [Violation(Rule.NEW_DECLARATION, message, member.location)]
    return []


def _objection(member: Node, new_parent: Node | None) -> str | None:
    own = [member.source.tokens[part] for part in member.parts() if isinstance(part, int)]
    is_field = new_parent is not None and new_parent.kind in _WITH_FIELDS and "static" not in own
    if member.kind in _WITH_BODIES:
        return None if member.get(Role.BODY) else "it has no body, so nothing proves or defines it"
    if member.kind == Kind.CONSTANT:
        return None if is_field or member.get(Role.DEFINITION) else "a new constant needs a value"
    if member.kind == Kind.FIELD:
        return None if is_field else "the fields of an existing type are fixed"
    if member.kind in _TYPES:
        may_be_empty = ("witness", "*") in pairwise(own)
        return "give it a witness, since an empty type misleads Dafny" if may_be_empty else None
    if member.kind in _STRUCTURE:
        if new_parent is None:
            return (
                "modules, imports and exports are fixed, but for those of a new file, an "
                "outermost module with a name of its own, and a plain `import` of a new module"
            )
        return "that changes what another module means" if "replaces" in own else None
    return "a declaration of this kind is not known to be harmless"


def vet_code(change: Change) -> list[Violation]:
    """The first thing in a change's new code that is not allowed, if there is one."""
    texts = [added.node for added in change.added]
    found = [violation for text in texts for violation in _hatches(text, change)]
    return (found or [violation for text in texts for violation in _unknown(text, change)])[:1]


def _hatches(text: Node, change: Change) -> Iterator[Violation]:
    members = text.all(Role.MEMBERS)
    may_diverge = change.before and any(c.gives_up_termination for c in change.before.children)
    allowed = {Hatch.DIVERGENCE: may_diverge, Hatch.EXPECT: could_be_test_code(change)}
    for assumption in escape_hatches(text):
        in_member = any(member.holds(assumption.source, assumption.token) for member in members)
        if not (in_member or allowed.get(assumption.hatch)):
            message = f"the new text of {signature(change.after)} has {assumption.hatch.value}"
            yield Violation(Rule.ESCAPE_HATCH, message, assumption.location)


def _unknown(text: Node, change: Change) -> Iterator[Violation]:
    """A type's or a module's members are left out, since each is a change of its own."""
    waiting = [(text, change.after)]
    while waiting:
        node, parent = waiting.pop()
        parts = (child for child in reversed(node.children) if child.role != Role.MEMBERS)
        waiting += [(child, node) for child in parts]
        if has_unread_attribute(node):
            message = f"an attribute in {quoted(node)} is not known to be harmless"
            yield Violation(Rule.NOT_PROOF, message, node.location)
        elif not _is_harmless(node, parent, change):
            message = f"{quoted(node)} is not known to be harmless"
            yield Violation(Rule.NOT_PROOF, message, node.location)


def _is_harmless(node: Node, parent: Node, change: Change) -> bool:
    if node.kind == Kind.ATTRIBUTE:
        on_member = parent is change.after
        if node.name == "induction":
            return on_member and parent.kind in LEMMAS
        is_new = on_member and change.before is None and node.name in _ON_NEW_DECLARATIONS
        return is_new or node.name in STEERING | TAIL_RECURSION
    if node.kind == Kind.MODIFY and node.get(Role.BODY):
        return False
    return not is_statement(node, parent) or node.kind in _STATEMENTS
