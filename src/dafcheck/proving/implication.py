"""Whether one contract implies another: it asks no more, and promises no less.

The question is a sibling of the declaration, which takes one contract as given and asserts the
other inside its own clauses. Dafny answers it when it checks that these are well formed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Role
from dafcheck.dafny.writing import contract_like
from dafcheck.proving.ending import Ending
from dafcheck.proving.trial import try_edited


@dataclass(frozen=True)
class Clauses:
    """The expressions of a contract's `requires` and `ensures`, as text."""

    requires: tuple[str, ...]
    ensures: tuple[str, ...]

    @classmethod
    def of(cls, member: Node, edits: Iterable[Edit] = ()) -> "Clauses":
        """Those of a method or a lemma, after those of the edits that lie inside them."""
        backwards = sorted(edits, reverse=True)

        def edited(node: Node) -> str:
            text = node.source.text[node.start : node.end]
            for start, end, new in backwards:
                if node.start <= start <= end <= node.end:
                    text = text[: start - node.start] + new + text[end - node.start :]
            return text

        def texts(keyword: Role) -> tuple[str, ...]:
            return tuple(
                edited(e) for clause in member.all(keyword) for e in clause.all(Role.INNER)
            )

        return cls(texts(Role.REQUIRES), texts(Role.ENSURES))


def implies(
    program: Program, declaration: Declaration, given: Clauses, wanted: Clauses, resources: int
) -> Ending:
    """How the proof ends that `given` implies `wanted`, as contracts of this method or lemma."""
    member, name = declaration.node, "DafcheckImplication"
    while name in member.source.tokens:
        name += "'"
    draft = contract_like(declaration)
    is_constructor = draft.keyword == "constructor"
    draft = replace(
        draft,
        attributes=("{:axiom}",),
        induction=False,
        requires=_assumed_then_checked(wanted.requires, given.requires),
        ensures=(
            *(["fresh(this)"] if is_constructor else []),
            # The last goal is there so that Dafny always has something to prove.
            *_assumed_then_checked(given.ensures, (*wanted.ensures, "true")),
        ),
        body=None if is_constructor else ("assume {:axiom} false;",),
    )
    edits = {member.source: [member.followed(f"\n{draft.written(name)}\n")]}
    trial = try_edited(program, edits, [draft.name_in_full(name)], resources=resources)
    # An attribute around the sibling can make Dafny skip it, and that is no proof.
    return trial.ending if trial.verification.batches else Ending.UNRESOLVED


def _assumed_then_checked(facts: Iterable[str], goals: Iterable[str]) -> tuple[str, ...]:
    return (*(f"({fact})" for fact in facts), *(f"assert ({goal}); true" for goal in goals))
