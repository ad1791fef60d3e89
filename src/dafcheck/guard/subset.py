"""The subset check: a new contract asks no more than the old, and promises no less.

Each question is a sibling of the declaration, which takes one contract as given and asserts the
other inside its own clauses. Dafny answers it when it checks that these are well formed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.bugs import Trial
from dafcheck.guard.changes import Change
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import Hatch, assumptions
from dafcheck.trust.hazards import Edit


@dataclass(frozen=True)
class _Contract:
    requires: tuple[str, ...]
    ensures: tuple[str, ...]

    @classmethod
    def of(cls, member: Node, remedies: Sequence[Edit] = ()) -> "_Contract":
        def texts(keyword: Role) -> tuple[str, ...]:
            parts = (part for clause in member.all(keyword) for part in clause.all(Role.INNER))
            return tuple(_remedied(part, remedies) for part in parts)

        return cls(texts(Role.REQUIRES), texts(Role.ENSURES))


@dataclass(frozen=True)
class SubsetCheck:
    program: Program
    declaration: Declaration
    change: Change
    remedies: Sequence[Edit]
    """What takes the verifier's bugs out of the new clauses."""
    trial: Trial

    def violations(self, doubtful: bool, misleading: bool) -> Iterator[Violation]:
        """`doubtful` says that its body rests on an assumption, or may never finish.

        `misleading` says that other proofs would gain from that, if it promised more.
        """
        assert self.change.before
        old, new = _Contract.of(self.change.before), _Contract.of(self.change.after, self.remedies)
        if not self._implies(new, old):
            asks_more = not self._implies(new, _Contract(old.requires, ()))
            yield self._violation(
                "asks more of its callers: the old precondition does not imply the new one"
                if asks_more
                else "promises less: the new postcondition does not imply the old one"
            )
        elif self._is_unproved():
            if not self._implies(old, new):
                yield self._violation("is proved by nothing, so it must equal the old one")
        elif misleading:
            if not self._implies(old, new):
                yield self._violation(
                    "rests on an assumption and has callers, so it must equal the old one"
                )
        elif doubtful and self._implies(new, _Contract(old.requires, ("false",))):
            if not self._implies(old, _Contract(old.requires, ("false",))):
                yield self._violation("can never be met, and verifies only by an assumption")

    def _is_unproved(self) -> bool:
        assumed = assumptions(self.program, self.declaration)
        return not self.declaration.body or any(each.hatch is Hatch.UNCHECKED for each in assumed)

    def _violation(self, fault: str) -> Violation:
        message = f"the contract of `{self.declaration.name}` {fault}"
        return Violation(Rule.WEAKER_SPEC, message, self.declaration.location)

    def _implies(self, given: _Contract, wanted: _Contract) -> bool:
        member = self.change.after
        name = "DafcheckSubset"
        while name in member.source.tokens:
            name += "'"
        is_constructor = member.kind == Kind.CONSTRUCTOR
        lines = [
            self._head(name),
            *(f"requires ({each})" for each in wanted.requires),
            *(f"requires assert ({each}); true" for each in given.requires),
            *(clause.text for clause in member.all(Role.MODIFIES, Role.READS)),
            *(["ensures fresh(this)"] if is_constructor else []),
            *(f"ensures ({each})" for each in given.ensures),
            *(f"ensures assert ({each}); true" for each in wanted.ensures),
            "ensures assert true; true",  # So that there is something to prove.
            "" if is_constructor else "{ assume {:axiom} false; }",
        ]
        sibling = ".".join([*self.declaration.name.split(".")[:-1], name])
        edit = (member.end, member.end, "\n" + "\n".join(lines) + "\n")
        return sibling in self.trial(self.program, [edit], [sibling], 1).proved

    def _head(self, name: str) -> str:
        """Its modifiers, type parameters and parameters, with another name and no attribute."""
        member = self.change.after
        tails = [
            part.first
            for part in member.children
            if part.kind == Kind.CLAUSE or part.role == Role.BODY
        ]
        last = min([*tails, member.last + 1]) - 1
        cuts = {(each.first, each.last): "" for each in member.all(Role.ATTRIBUTES)}
        own = [part for part in member.parts() if isinstance(part, int)]
        words = member.source.tokens
        keyword = next(t for t in own if words[t] in ("method", "lemma", "constructor"))
        cuts[keyword, keyword] = f"{words[keyword]} {{:axiom}} {{:induction false}} {name}"
        if member.name != "_ctor":
            cuts[self.declaration.name_token, self.declaration.name_token] = ""
        return member.source.spell(member.first, last, cuts)


def _remedied(node: Node, remedies: Sequence[Edit]) -> str:
    text = node.source.text[node.start : node.end]
    for start, end, new in sorted(remedies, reverse=True):
        if node.start <= start <= end <= node.end:
            text = text[: start - node.start] + new + text[end - node.start :]
    return text
