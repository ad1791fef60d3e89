"""Asking Dafny how an old contract or definition stands to the new one.

Every question about one program is asked in the same few rounds, in the joint program. Only a
proof or a concrete counterexample gives a kind other than `undecided`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from dafcheck.dafny.contract import definitions_of
from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS, Declaration
from dafcheck.dafny.logic import one_line, variables
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.uses import possible_calls
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import Draft, call, lemma_beside, lemma_like
from dafcheck.diff.change import ChangeKind
from dafcheck.diff.joint import (
    AFTER,
    BEFORE,
    CONTRACT,
    Copier,
    Copy,
    Incomparable,
    as_the_user_wrote,
    joint_program,
)
from dafcheck.diff.matching import Matching, Pair
from dafcheck.diff.witnesses import structured_counterexample
from dafcheck.evaluation.counterexamples import Counterexample, sought
from dafcheck.proving.attempt import Attempt, Inquiry, ask, first_proved, together
from dafcheck.proving.ending import Ending
from dafcheck.proving.implication import Clauses, Comparison, further_tries, sibling
from dafcheck.proving.prover import Prover
from dafcheck.text import listed

_NOT_RESTATED = "its old text does not mean the same in the new program"
_REMARKS = {
    "{:axiom}": "The proof is Dafny's check of each `assert` in the clauses. A body plays no part.",
    BEFORE: f"A name that ends in {BEFORE} has the old definition.",
}


@dataclass(frozen=True)
class Answer:
    kind: ChangeKind
    reason: str
    values: Mapping[str, str] = field(default_factory=dict)
    proofs: tuple[str, ...] = ()
    is_whole: bool = False
    """Whether the reason is enough without the names of the changed definitions."""


def not_compared(why: object) -> Answer:
    return Answer(ChangeKind.UNDECIDED, f"It was not compared: {why}.", is_whole=True)


def answers(
    matching: Matching, contracts: Sequence[Pair], definitions: Sequence[Pair], verified: Set[str]
) -> tuple[dict[Pair, Answer], dict[Pair, Answer]]:
    """How each of these contracts changed, and each of these definitions.

    No signature differs. `verified` has declarations of the side after that assume nothing.
    """
    copier = Copier(matching)
    of_contracts: dict[Pair, Answer] = {}
    of_definitions: dict[Pair, Answer] = {}
    stated: dict[Pair, list[Copy]] = {}
    defined: dict[Pair, list[Copy]] = {}
    for pairs, copy, copies, found in (
        (contracts, copier.contracts, stated, of_contracts),
        (definitions, copier.definition, defined, of_definitions),
    ):
        for pair in pairs:
            try:
                copies[pair] = copy(pair)
                found[pair] = not_compared(_NOT_RESTATED)
            except Incomparable as why:
                found[pair] = not_compared(why)
    wanted = [copy for copies in (*stated.values(), *defined.values()) for copy in copies]
    if not wanted:
        return of_contracts, of_definitions
    joint, usable = joint_program(matching.after.program, wanted)
    if not joint:
        return of_contracts, of_definitions

    def declarations(copies: Mapping[Pair, list[Copy]]) -> dict[Pair, list[Declaration]]:
        whole = (pair for pair in copies if usable.issuperset(c.name for c in copies[pair]))
        return {pair: [joint[copy.name] for copy in copies[pair]] for pair in whole}

    equations = {
        pair: _equation(joint[pair.name], copies) for pair, copies in declarations(defined).items()
    }
    questions = {}
    for pair, (old, new, both, *_) in declarations(stated).items():
        asked, promised = len(old.requires), len(new.ensures)
        clauses = (both.requires[asked:], both.ensures[:promised])
        comparison = Comparison(
            joint, both, *clauses, both.requires[:asked], both.ensures[promised:]
        )
        changed = [matching.pair(name) for name in matching.changed_under_contract(pair.old)]
        is_same = matching.same(pair.old.contract, pair.new.contract)
        suffice = is_same and all(one in equations for one in changed)
        shortcut = [equations[one] for one in changed if one and suffice]
        was, now = (copy.draft for copy in stated[pair][:2])
        assert was and now
        is_theorem = pair.name in verified and pair.new.declaration.is_plain_lemma
        question = _Question(pair, old, new, was, now, comparison, shortcut, is_theorem)
        questions[pair] = question.answer()
    inquiries = [*questions.values(), *map(_equality, equations.values())]
    results = iter(Prover(joint).conclude(together(inquiries)))
    of_contracts |= {pair: next(results) for pair in questions}
    of_definitions |= {pair: next(results) for pair in equations}
    return of_contracts, of_definitions


def _equation(new: Declaration, copies: Sequence[Declaration]) -> Attempt:
    """That a definition has its old value, wherever the old one had a value."""
    old = copies[0]
    if old.kind == Kind.CONSTANT:
        draft = replace(lemma_beside(old), ensures=(f"{old.node.name} == {new.node.name}",))
    else:
        other = copies[1] if new.kind == Kind.SUBSET_TYPE else new
        called = other.node.name + call(old).removeprefix(old.node.name)
        draft = replace(lemma_like(old), ensures=(f"{call(old)} == {called}",))
    return Attempt(replace(draft, body=(*_revealed([new]), "assert true;")), "IsTheSame")


def _equality(equation: Attempt) -> Inquiry[Answer]:
    if (ending := (yield [equation])[equation]) is Ending.PROVED:
        reason = "Its definition is reworded, and Dafny proves that it means the same."
        return Answer(ChangeKind.EQUIVALENT, reason, proofs=_evidence([equation]))
    why = "does not prove" if ending.is_decided else "did not decide whether it can prove"
    return Answer(ChangeKind.UNDECIDED, f"Its definition changed, and Dafny {why} it the same.")


@dataclass(frozen=True)
class _Question:
    """One contract. `old` and `new` are its two copies, which were written from the drafts."""

    pair: Pair
    old: Declaration
    new: Declaration
    old_draft: Draft
    new_draft: Draft
    comparison: Comparison
    equations: Sequence[Attempt]
    """If there are any, it is enough to prove these, since only those definitions changed."""
    is_theorem: bool
    """Whether it is a lemma that Dafny has verified."""

    def answer(self) -> Inquiry[Answer]:
        forward = self._implication(self.new, self.old, "Keeps")
        backward = self._implication(self.old, self.new, "AddsNothing")
        inside = list(self._frames(self.new_draft, self.old_draft))
        outside = list(self._frames(self.old_draft, self.new_draft))
        frames = [attempt for attempt, _ in (*inside, *outside)]
        endings = yield from ask([forward, backward, *frames, *self.equations])
        proved = [attempt for attempt, ending in endings.items() if ending is Ending.PROVED]
        if self.equations and set(self.equations) <= set(proved):
            reason = "Dafny proves that each new definition means the same as the old one."
            return Answer(ChangeKind.EQUIVALENT, reason, proofs=_evidence(self.equations))
        for attempt, keyword in inside:
            if attempt not in proved:
                return self._wider_frame(keyword, endings[attempt])
        keeps = forward if forward in proved else None
        if not keeps and (example := (yield from self._counterexample())):
            return _weaker(example, self.pair.new.declaration)
        adds_nothing = backward if backward in proved else None
        keeps, adds_nothing = yield from together(
            [self._tried(keeps, self.comparison), self._tried(adds_nothing, self._converse)]
        )
        if not keeps:
            return _undecided(endings[forward], is_no_stronger=bool(adds_nothing))
        proofs = [keeps, *(attempt for attempt in frames if attempt in proved)]
        terminates = self.pair.old.declaration.may_diverge > self.pair.new.declaration.may_diverge
        if adds_nothing and set(frames) <= set(proved) and not terminates:
            reason = "Dafny proves that each of the two contracts implies the other."
            return Answer(ChangeKind.EQUIVALENT, reason, proofs=_evidence([*proofs, adds_nothing]))
        reason = "Dafny proves that it asks no more and promises no less."
        return Answer(ChangeKind.STRONGER, reason, proofs=_evidence(proofs))

    def _counterexample(self) -> Inquiry[Counterexample | None]:
        found = yield from structured_counterexample(self.comparison, is_theorem=self.is_theorem)
        return found or (yield from sought(self.comparison))

    @property
    def _converse(self) -> Comparison:
        one = self.comparison
        given = (one.wanted_requires, one.wanted_ensures)
        return Comparison(one.program, one.both, *given, one.given_requires, one.given_ensures)

    def _implication(self, given: Declaration, wanted: Declaration, label: str) -> Attempt:
        """The state after the call is any that the frame of the given contract allows."""
        reveals = "".join(_revealed(definitions_of(self.comparison.program, self.new)))
        clauses = (Clauses.of(given.node), Clauses.of(wanted.node))
        return Attempt(sibling(given, *clauses, reveals, reveals), label)

    def _tried(self, proof: Attempt | None, comparison: Comparison) -> Inquiry[Attempt | None]:
        """A proof with more hints, unless there is one already.

        Induction is not used for a lemma. It could prove the old lemma outright, and then one that
        says nothing would count as equivalent.
        """
        if proof:
            return proof
        given, wanted = (
            (self.new, self.old) if comparison is self.comparison else (self.old, self.new)
        )
        drafts = further_tries(given, Clauses.of(given.node), Clauses.of(wanted.node), comparison)
        is_lemma = self.pair.new.declaration.kind in LEMMAS
        kept = (draft for draft in drafts if not (is_lemma and draft.induction))
        return (yield from first_proved(Attempt(draft, "Implies") for draft in kept))

    def _frames(self, inner: Draft, outer: Draft) -> Iterator[tuple[Attempt, Role]]:
        """That each frame of one contract lies in the other's, wherever both may be called.

        A method that has no `reads` may read anything.
        """
        is_function = self.pair.new.declaration.kind in FUNCTIONS
        for keyword in (Role.MODIFIES, Role.READS):
            unstated = ("*",) if keyword is Role.READS and not is_function else ()
            parts, allowed = (getattr(draft, keyword) or unstated for draft in (inner, outer))
            if set(parts) <= set(allowed) or "*" in allowed:
                continue
            draft = replace(
                lemma_like(self.old),
                keyword="method",
                two_state=False,
                induction=True,
                requires=(*self.old_draft.requires, *self.new_draft.requires),
                modifies=allowed,
                body=("assert false;" if "*" in parts else f"modify {', '.join(parts)};",),
            )
            yield Attempt(draft, f"{keyword.capitalize()}Within"), keyword

    def _wider_frame(self, keyword: Role, ending: Ending) -> Answer:
        """Z3's failure shows a wider frame only where no premise can hide that it is the same."""
        olds = {part.tokens for part in self.pair.old.declaration.clauses(keyword)}
        new = self.pair.new.declaration
        added = [part for part in new.clauses(keyword) if part.tokens not in olds]
        if ending is Ending.UNPROVED and self._is_plainly_outside(added):
            verb = "modify" if keyword is Role.MODIFIES else "read"
            what = listed(map(_frame, added)) if added else "more than it could"
            return Answer(ChangeKind.WEAKER, f"Its frame is wider: it may now {verb} {what}.")
        reason = f"Dafny does not prove that its new `{keyword}` lies within the old one."
        return Answer(ChangeKind.UNDECIDED, reason)

    def _is_plainly_outside(self, parts: Iterable[Node]) -> bool:
        new, program = self.pair.new.declaration, self.pair.new.program
        limited = {variable for premise in new.requires for variable in variables(premise)}
        if any(variables(part) - limited or part.tokens == ("*",) for part in parts):
            return True
        premises = (*new.requires, *new.clauses(Role.MODIFIES), *new.clauses(Role.READS))
        called = {n.target for n in walk(premises) if n.target and n.target in program.index}
        called |= {name for one in called for name in possible_calls(program, program[one])}
        return not any(
            _is_opaque(function) or not function.body or name in possible_calls(program, function)
            for name in called
            if (function := program[name]).kind in FUNCTIONS and function.node.all(Role.READS)
        )


def _frame(part: Node) -> str:
    """A backquote cannot stand in code, so the frame of one field is put in words."""
    *head, last = part.tokens
    if part.source.tokens[part.last - 1] != "`":
        return "anything" if part.tokens == ("*",) else f"`{one_line(part.text)}`"
    return f"the field `{last}`" + (f" of `{''.join(head[:-1])}`" if head[1:] else "")


def _is_opaque(declaration: Declaration) -> bool:
    node = declaration.node
    return "opaque" in node.source.tokens[node.first : declaration.name_token]


def _revealed(definitions: Sequence[Declaration]) -> list[str]:
    """The statements that show Dafny each opaque function, as it sees the copy of an old one."""
    hidden = (one for one in definitions if one.kind in FUNCTIONS and _is_opaque(one) and one.body)
    return [f"reveal {function.node.name}(); " for function in hidden]


def _weaker(example: Counterexample, new: Declaration) -> Answer:
    clause = f"`{as_the_user_wrote(example.clause)}`"
    if example.in_precondition:
        reason = f"It asks more: an input that was accepted now fails {clause}."
    elif new.is_plain_lemma:
        reason = f"It promises less: the old one claimed {clause}, which can be false."
    else:
        reason = f"It promises less: it allows an outcome that the old {clause} ruled out."
    values = dict(example.inputs)
    values |= {f"{n} afterwards" if n in values else n: value for n, value in example.outputs}
    proofs = (_shown(example.evidence),) if example.evidence else ()
    return Answer(ChangeKind.WEAKER, reason, values, proofs)


def _undecided(ending: Ending, *, is_no_stronger: bool) -> Answer:
    failure = "does not prove" if ending.is_decided else "did not decide whether it can prove"
    reason = (
        f"Dafny {failure} that the new contract implies the old one, "
        "and no counterexample was found."
    )
    hint = " The old one does imply the new one, so it may be weaker." * is_no_stronger
    return Answer(ChangeKind.UNDECIDED, reason + hint)


def _evidence(attempts: Iterable[Attempt]) -> tuple[str, ...]:
    return tuple(_shown(attempt.evidence) for attempt in attempts)


def _shown(proof: str) -> str:
    """A proof under the name of the user's declaration, with a word on how to read it."""
    named = re.sub(rf"{CONTRACT}'*({BEFORE}|{AFTER})?", "", proof, count=1)
    remarks = [remark for sign, remark in _REMARKS.items() if sign in named]
    return "\n".join([*(f"// {remark}" for remark in remarks), named])
