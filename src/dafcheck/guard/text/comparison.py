"""Comparing two versions of a file, declaration by declaration."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, LEMMAS
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Addition, Change, Removal
from dafcheck.guard.policy import Freedom, Region, Rules
from dafcheck.guard.stubs import is_unwritten
from dafcheck.guard.text import wording
from dafcheck.guard.text.alignment import Alignment, Difference
from dafcheck.guard.text.allow_lists import vet, vet_declaration
from dafcheck.guard.text.code_text import TAIL_RECURSION, vet_code, vet_new_declaration
from dafcheck.guard.text.layout import Item, Token, items
from dafcheck.guard.text.proof_text import AXIOM, ProofText, ghost_names, has_hatch
from dafcheck.guard.violation import Rule, Violation

_HALVES = ((Role.BY_METHOD,), (Role.BODY,), (Role.BODY, Role.BY_METHOD))
"""The parts that an edit may have rewritten. The first that explains the edit is taken."""


@dataclass
class TextComparison:
    """Under `code` it lets any body differ. Which bodies are fixed is decided once they resolve."""

    rules: Rules
    lemmas: frozenset[str] = frozenset()
    """Names that only lemmas have."""
    given: Callable[[Node], bool] = field(default=lambda _hint: True)
    """Whether an assert or a `decreases *` of the original has to stay."""
    importable: frozenset[str] = frozenset()
    """The names that only new files or new modules have. Such a module may be newly imported."""
    removable: Collection[str] = ()
    """The names, less their modules and types, of the declarations that may have been removed."""
    violations: list[Violation] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)

    def compare(self, before: Node, after: Node) -> None:
        """Two files, modules, types or members."""
        if before.kind == after.kind and before.tokens == after.tokens:
            return
        change, refused = self._compare_own_text(before, after)
        if refused and self.rules.frees_code and after.kind in CALLABLES:
            change, refused = self._compare_as_code(before, after, refused)
        self.violations += refused
        if change and (change.added or change.removed):
            self.changes.append(change)
        self._compare_members(before, after)

    def add_file(self, tree: Node) -> None:
        """A file that is new as a whole."""
        if not self.rules.frees_code:
            self.changes += [Change.of_new(n) for n in tree.walk() if n.role == Role.MEMBERS]
            return
        for member in tree.all(Role.MEMBERS):
            self._add_code(member, tree)

    def _compare_own_text(self, before: Node, after: Node) -> tuple[Change | None, list[Violation]]:
        alignment = self._alignment(before, after)
        if difference := alignment.difference():
            return None, self._each_difference(before, after, difference)
        return alignment.change, vet(alignment.change)

    def _compare_as_code(
        self, before: Node, after: Node, as_proof: list[Violation]
    ) -> tuple[Change | None, list[Violation]]:
        if not after.get(Role.BODY):
            return None, as_proof
        has_two = before.get(Role.BY_METHOD) or after.get(Role.BY_METHOD)
        for halves in _HALVES if has_two else [(Role.BODY,)]:
            old, new = _rewritten_parts(before, after, halves)
            alignment = self._alignment(before, after, {*old, *new})
            if not (difference := alignment.difference()):
                change = alignment.change
                outside_the_code = vet(change)
                change.removed += old
                change.added += map(Addition, new)
                change.rewritten, change.refusal_if_fixed = halves, as_proof[0]
                change.is_code = True
                return change, outside_the_code or vet_code(change)
        assert difference
        return None, self._each_difference(before, after, difference, {*old, *new})

    def _alignment(self, before: Node, after: Node, ignored: Collection[Node] = ()) -> Alignment:
        known = frozenset(before.tokens) if self.rules.allow(Region.BODY, Freedom.PROOF) else None
        return Alignment(*self._proof_texts(before, after), partial(_own_items, known, ignored))

    def _each_difference(
        self, before: Node, after: Node, first: Difference, ignored: Collection[Node] = ()
    ) -> list[Violation]:
        """Each clause of the contract that differs, and the first difference outside it."""
        found = []
        if before.kind == after.kind and after.kind in CALLABLES:
            free = (Role.REQUIRES, Role.ENSURES) if self.rules.frees_contract_of(after.kind) else ()
            roles = [role for role in wording.CONTRACT if role not in free]
            found = [one for role in roles for one in self._changed_clauses(before, after, role)]
        if found:
            clauses = {*before.all(*roles), *after.all(*roles)}
            found += filter(
                None, [self._alignment(before, after, {*ignored, *clauses}).difference()]
            )
        ordered = sorted(found, key=lambda difference: difference.token) or [first]
        return [wording.of_difference(difference, self.rules) for difference in ordered]

    def _changed_clauses(self, before: Node, after: Node, role: Role) -> Iterator[Difference]:
        """The clauses that are left over once the equal ones are paired, taken in order."""
        alignment = self._alignment(before, after)
        lost, gained = [], list(after.all(role))
        for old in before.all(role):
            same = next((new for new in gained if not alignment.between(old, new)), None)
            if same:
                gained.remove(same)
            else:
                lost.append(old)
        for was, now in zip_longest(lost, gained):
            if was and now:
                yield from filter(None, [alignment.between(was, now)])
            else:
                near = now or next(iter(after.all(role)), after)
                yield Difference(was, now, ((before, after),), near.first)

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
        old = replace(old, sheds_assumptions=after.kind in LEMMAS and not has_hatch(after))
        new = ProofText(self.rules, after, self.lemmas, rewritable, new_ghosts)
        return old.without_pinned_ghosts(), new

    def _imports_new_module(self, member: Node) -> bool:
        """Neither `opened` nor renamed, so that it brings no other name into scope."""
        plain = member.tokens == ("import", member.name)
        may_add = self.rules.allow(Region.DECLARATIONS, Freedom.PROOF)
        return may_add and plain and member.name in self.importable

    def _compare_members(self, before: Node, after: Node) -> None:
        old, new = dict(_members(before)), dict(_members(after))
        if self.rules.frees_code:
            self.importable |= {one.name for one in new.values() if _stands_apart(one, before)}
        for name, member in old.items():
            if name in new:
                self.compare(member, new[name])
            elif member.name in self.removable:
                self.removals.append(Removal(member, wording.of_removal(member, after)))
            else:
                self.violations.append(wording.of_removal(member, after))
        for member in (member for name, member in new.items() if name not in old):
            self._add(member, before)
        shared = (
            [name for name in one if name in other] for one, other in ((old, new), (new, old))
        )
        moved = next((new[now] for was, now in zip(*shared, strict=True) if was != now), None)
        if moved and not self.rules.allow(Region.DECLARATIONS, Freedom.PROOF):
            message = f"`{moved.name}` was moved; keep the declarations in their order"
            self.violations.append(Violation(Rule.CODE_CHANGED, message, moved.location))

    def _add(self, member: Node, old_parent: Node) -> None:
        if self._imports_new_module(member):
            return
        if self.rules.frees_code:
            self._add_code(member, old_parent if _stands_apart(member, old_parent) else None)
        else:
            self.changes.append(Change.of_new(member))
            self.violations += vet_declaration(member, self.rules) or vet(self.changes[-1])

    def _add_code(self, member: Node, new_parent: Node | None) -> None:
        change = Change.of_new(member)
        change.is_code = True
        self.changes.append(change)
        self.violations += vet_new_declaration(member, new_parent) or vet_code(change)
        for inner in member.all(Role.MEMBERS):
            self._add_code(inner, member)


def _stands_apart(member: Node, old_parent: Node) -> bool:
    """Whether it is a module that could as well be a new file, since no old text names it."""
    is_plain = member.tokens[:3] in [("module", member.name, word) for word in ("{", "refines")]
    return is_plain and old_parent.kind == Kind.FILE and member.name not in old_parent.tokens


def _is_rewritable(before: Node, after: Node) -> bool:
    """With no `ensures`, a lemma's goal is in its body; and an assumption must keep its place."""
    body = after.get(Role.BODY)
    is_lemma = before.kind in LEMMAS and bool(before.all(Role.ENSURES))
    return is_lemma and body is not None and not has_hatch(body)


def _rewritten_parts(
    before: Node, after: Node, halves: Collection[Role]
) -> tuple[list[Node], list[Node]]:
    """What goes and what comes with these bodies: a stub's `{:axiom}`, and `{:tailrecursion}`."""
    old, new = list(before.all(*halves)), list(after.all(*halves))
    if Role.BODY in halves and is_unwritten(before) and not _attributes(after, AXIOM):
        old += _attributes(before, AXIOM)
    if new and not _attributes(before, TAIL_RECURSION):
        new += _attributes(after, TAIL_RECURSION)
    return old, new


def _attributes(member: Node, names: Collection[str]) -> list[Node]:
    return [attribute for attribute in member.all(Role.ATTRIBUTES) if attribute.name in names]


def _members(node: Node) -> Iterator[tuple[tuple[str, int], Node]]:
    """A type and a function may share a name."""
    seen: Counter[str] = Counter()
    for member in node.all(Role.MEMBERS):
        seen[member.name] += 1
        yield (member.name, seen[member.name]), member


def _own_items(known: frozenset[str] | None, ignored: Collection[Node], node: Node) -> list[Item]:
    """Without the members, and without a file's includes, which are compared as paths.

    Where the original's words are `known`, a loop or a block may take a label that is not one.
    """
    around = {token for part in node.children if part in ignored for token in _around(part, node)}
    found = [
        item
        for item in items(node)
        if (item.at not in around if isinstance(item, Token) else item not in ignored)
        if isinstance(item, Token) or item.role != Role.MEMBERS
    ]
    while node.kind == Kind.FILE and found and isinstance(found[0], Token):
        if found[0].text != "include":
            break
        del found[:2]
    match found:
        case [Token("label"), Token(name), Token(":"), *rest] if known and name not in known:
            return rest or found
    return found


def _around(part: Node, member: Node) -> tuple[int, ...]:
    """A function's own tokens that only introduce this part: its braces, or `by method`."""
    if part.role == Role.BY_METHOD:
        return part.first - 2, part.first - 1
    has_braces = part.role == Role.BODY and member.kind in FUNCTIONS
    return (part.first - 1, part.last + 1) if has_braces else ()
