"""Comparing two versions of a file, declaration by declaration."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from dafcheck.dafny.declaration import LEMMAS
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change
from dafcheck.guard.policy import Freedom, Region, Rules
from dafcheck.guard.text import wording
from dafcheck.guard.text.alignment import Alignment
from dafcheck.guard.text.allow_lists import vet, vet_declaration
from dafcheck.guard.text.layout import Item, Token, items
from dafcheck.guard.text.proof_text import ProofText, ghost_names, has_hatch
from dafcheck.guard.violation import Rule, Violation


@dataclass
class TextComparison:
    rules: Rules
    lemmas: frozenset[str]
    """Names that only lemmas have."""
    given: Callable[[Node], bool]
    """Whether an assert or a `decreases *` of the original has to stay."""
    importable: frozenset[str] = frozenset()
    """The names that only new files have. A module of theirs may be newly imported."""
    violations: list[Violation] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    def compare(self, before: Node, after: Node) -> None:
        """Two files, modules, types or members."""
        if before.kind == after.kind and before.tokens == after.tokens:
            return
        known = frozenset(before.tokens) if self.rules.allow(Region.BODY, Freedom.PROOF) else None
        alignment = Alignment(*self._proof_texts(before, after), partial(_own_items, known))
        if difference := alignment.difference():
            self.violations.append(wording.of_difference(difference, self.rules))
        elif alignment.change.added or alignment.change.removed:
            self.changes.append(alignment.change)
            self.violations += vet(alignment.change)
        self._compare_members(before, after)

    def _proof_texts(self, before: Node, after: Node) -> tuple[ProofText, ProofText]:
        rewritable = self.rules.allow(Region.LEMMA_BODY, Freedom.PROOF) and _is_rewritable(
            before, after
        )
        has_ghosts = self.rules.allow(Region.BODY, Freedom.PROOF)
        old_ghosts, new_ghosts = (
            ghost_names(member) if has_ghosts and member.get(Role.BODY) else frozenset()
            for member in (before, after)
        )
        old = ProofText(self.rules, before, self.lemmas, rewritable, old_ghosts, self.given, True)
        new = ProofText(self.rules, after, self.lemmas, rewritable, new_ghosts)
        return old.without_pinned_ghosts(), new

    def _imports_new_module(self, member: Node) -> bool:
        """Neither `opened` nor renamed, so that it brings no other name into scope."""
        plain = member.tokens == ("import", member.name)
        may_add = self.rules.allow(Region.DECLARATIONS, Freedom.PROOF)
        return may_add and plain and member.name in self.importable

    def _compare_members(self, before: Node, after: Node) -> None:
        old, new = dict(_members(before)), dict(_members(after))
        for name, member in old.items():
            if name in new:
                self.compare(member, new[name])
            else:
                self.violations.append(wording.of_removal(member, after))
        for member in (member for name, member in new.items() if name not in old):
            if self._imports_new_module(member):
                continue
            self.changes.append(Change.of_new(member))
            self.violations += vet_declaration(member, self.rules) or vet(self.changes[-1])
        shared = (
            [name for name in one if name in other] for one, other in ((old, new), (new, old))
        )
        moved = next((new[now] for was, now in zip(*shared, strict=True) if was != now), None)
        if moved and not self.rules.allow(Region.DECLARATIONS, Freedom.PROOF):
            message = f"`{moved.name}` was moved; keep the declarations in their order"
            self.violations.append(Violation(Rule.CODE_CHANGED, message, moved.location))


def _is_rewritable(before: Node, after: Node) -> bool:
    """With no `ensures`, a lemma's goal is in its body; and an assumption must keep its place."""
    body = after.get(Role.BODY)
    is_lemma = before.kind in LEMMAS and bool(before.all(Role.ENSURES))
    return is_lemma and body is not None and not has_hatch(body)


def _members(node: Node) -> Iterator[tuple[tuple[str, int], Node]]:
    """A type and a function may share a name."""
    seen: Counter[str] = Counter()
    for member in node.all(Role.MEMBERS):
        seen[member.name] += 1
        yield (member.name, seen[member.name]), member


def _own_items(known: frozenset[str] | None, node: Node) -> list[Item]:
    """Without the members, and without a file's includes, which are compared as paths.

    Where the original's words are `known`, a loop or a block may take a label that is not one.
    """
    found = [item for item in items(node) if isinstance(item, Token) or item.role != Role.MEMBERS]
    while node.kind == Kind.FILE and found and isinstance(found[0], Token):
        if found[0].text != "include":
            break
        del found[:2]
    match found:
        case [Token("label"), Token(name), Token(":"), *rest] if known and name not in known:
            return rest or found
    return found
