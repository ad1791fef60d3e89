"""Saying what changed, in words that a person or an agent can act on."""

from itertools import pairwise

from dafcheck.dafny.declaration import FUNCTIONS
from dafcheck.dafny.location import Location
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.policy import Freedom, Region, Rules
from dafcheck.guard.text.alignment import Difference
from dafcheck.guard.text.layout import Item, Token, core
from dafcheck.guard.text.lists import lost_or_gained
from dafcheck.guard.text.proof_text import stands_alone
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import escape_hatches

LONGEST_QUOTE = 70

_NOUNS: dict[str, str] = {
    Kind.WHILE: "`while` loop",
    Kind.FOR: "`for` loop",
    Kind.WHILE_CASE: "`while case` loop",
    Kind.IF: "`if` statement",
    Kind.MATCH_STATEMENT: "`match` statement",
    Kind.FORALL_STATEMENT: "`forall` statement",
    Kind.CALC: "`calc` statement",
    Kind.BLOCK: "block",
    Kind.DIVIDED_BLOCK: "block",
    Kind.IF_CASE: "`if case` statement",
    Kind.MATCH_CASE: "`case`",
    Kind.GUARDED_CASE: "`case`",
    Kind.OPAQUE_BLOCK: "`opaque` block",
}
"""What may hold a hint is named and not quoted, since a row's hints are its answer."""
CONTRACT = (Role.REQUIRES, Role.ENSURES, Role.MODIFIES, Role.READS)


def quoted(node: Node, last: int | None = None, first: int | None = None) -> str:
    """On one line, without the hints inside it, and cut short."""
    hints = [
        part
        for part in node.walk()
        if part.role in (Role.STATEMENT, Role.PROOF) and part is not node
    ]
    cuts = {(part.first, part.last): "..." for part in hints}
    text = " ".join(node.source.spell(first or node.first, last or node.last, cuts).split())
    return f"`{text}`" if len(text) <= LONGEST_QUOTE else f"`{text[: LONGEST_QUOTE - 3]}...`"


def of_removal(member: Node, container: Node) -> Violation:
    rule = Rule.SPEC_CHANGED if member.all(Role.ENSURES) else Rule.CODE_CHANGED
    source = container.source
    line = source.location(container.first) if source.tokens else Location(source.name, 1)
    return Violation(rule, f"{signature(member)} was removed or renamed", line)


def signature(member: Node) -> str:
    """As `method Sum`."""
    tokens = member.tokens
    named = tokens.index(member.name) if member.name in tokens else 0
    return quoted(member, member.first + named)


def of_difference(difference: Difference, rules: Rules) -> Violation:
    member = difference.within[-1][1] if difference.within else difference.after
    assert isinstance(member, Node)
    old, new = _widened(difference)
    message = _of_a_list(old, new, difference) or _what_happened(old, new, difference)
    rule = _rule(old, new, difference)
    if _is_in_contract(old, new, difference) and not message.startswith(signature(member)):
        preposition = "to" if old is None else "from" if new is None else "in"
        message += f" {preposition} {signature(member)}"
    only_hints = not rules.allow(Region.BODY, Freedom.PROOF)
    if rule is Rule.ESCAPE_HATCH:
        message += ", and Dafny takes that on trust"
    elif rule is Rule.ASSERT_REMOVED:
        message += "; an assert of the original stays as it is, since it may be the goal"
    elif old is None and isinstance(new, Node) and only_hints and rule is Rule.CODE_CHANGED:
        message += "; only invariants, asserts and decreases clauses may be added"
    return Violation(rule, message, member.source.location(difference.token))


def _is_in_contract(old: Item | None, new: Item | None, difference: Difference) -> bool:
    """Whether it is in a clause of the declaration's own contract."""
    if not difference.within:
        return False
    clauses = {clause for member in difference.within[-1] for clause in member.all(*CONTRACT)}
    return not clauses.isdisjoint([old, new, *(before for before, _ in difference.within)])


def _widened(difference: Difference) -> tuple[Item | None, Item | None]:
    """A token says little, so a change to one is shown in its clause or its simple statement."""
    old, new = difference.before, difference.after
    pairs = difference.within
    if pairs and any(stands_alone(item, pairs[0][0]) for item in (old, new)):
        return old, new
    for (before, after), (parent, _) in pairwise(pairs):
        too_long = any(len(quoted(side)) > LONGEST_QUOTE for side in (before, after))
        if too_long or core(before).kind in _NOUNS or before.role == Role.MEMBERS:
            break
        old, new = before, after
        if stands_alone(before, parent):
            break
    return old, new


def _of_a_list(old: Item | None, new: Item | None, difference: Difference) -> str | None:
    """What a list lost or gained, unless the widened difference shows the whole list."""
    for before, after in difference.within:
        if any(stands_alone(item, before) for item in (old, new)):
            break
        lost, gained = lost_or_gained(before, after, difference.token)
        if entry := lost or gained:
            if isinstance(old, Node) and old.first <= before.first and before.last <= old.last:
                break
            text = quoted(entry.parent, entry.last, entry.first)
            name = _named(entry.node, "the" if lost else "a") if entry.node else text
            return f"{name} was {'removed' if lost else 'added'}"
    return None


def _what_happened(old: Item | None, new: Item | None, difference: Difference) -> str:
    if isinstance(old, Node) and old.role == Role.MEMBERS and isinstance(new, Node):
        return f"{signature(old)} became {signature(new)}"
    if difference.within:
        before, after = difference.within[0]
        needs_body = before.role == Role.MEMBERS or before.kind.endswith(("LoopStmt", Kind.WHILE))
        if needs_body and bool(before.get(Role.BODY)) != bool(after.get(Role.BODY)):
            owner = signature(before) if before.role == Role.MEMBERS else _named(before, "the")
            return f"{owner} {'lost its' if before.get(Role.BODY) else 'gained a'} body"
    if old is None:
        assert new is not None
        return f"{_named(new, 'a')} was added"
    if new is None:
        return f"{_named(old, 'the')} was removed"
    was, now = _named(old, "the"), _named(new, "a")
    return f"{was} changed" if was == now else f"{was} became {now}"


def _named(item: Item, article: str) -> str:
    if isinstance(item, Token):
        return f"`{item.text[:LONGEST_QUOTE]}`"
    noun = _NOUNS.get(core(item).kind)
    if not noun:
        return quoted(item)
    return f"{'an' if article == 'a' and noun.startswith('`i') else article} {noun}"


def _rule(old: Item | None, new: Item | None, difference: Difference) -> Rule:
    def hatches(item: Item | None) -> int:
        return len(list(escape_hatches(item))) if isinstance(item, Node) else 0

    if hatches(new) > hatches(old):
        return Rule.ESCAPE_HATCH
    around = [node for pair in difference.within for node in pair]
    nodes = [item for item in (old, new, *around) if isinstance(item, Node)]
    olds = [old, *(before for before, _ in difference.within if old is not None)]
    if any(isinstance(item, Node) and core(item).kind == Kind.ASSERT for item in olds):
        return Rule.ASSERT_REMOVED
    defines = nodes[-1].kind in FUNCTIONS and (
        "ghost" in nodes[-1].tokens[:2] or Kind.PREDICATE in nodes[-1].kind
    )
    in_contract = any(node.kind == Kind.CLAUSE and node.role in CONTRACT for node in nodes)
    return Rule.SPEC_CHANGED if defines or in_contract else Rule.CODE_CHANGED
