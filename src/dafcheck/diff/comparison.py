"""The changes of one program: what happened to each contract, definition and assumption."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS, METHODS
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.diff import excerpts
from dafcheck.diff.change import Change, ChangeKind, Excerpt
from dafcheck.diff.matching import Matching, Pair, Side
from dafcheck.diff.questions import Answer, answers, not_compared
from dafcheck.diff.reliance import Reliance, Shift, bugs_leaned_on, gains_hazard
from dafcheck.diff.statement import Statement, Words, renamed
from dafcheck.guard.stubs import is_stub
from dafcheck.proving.ending import Ending
from dafcheck.text import counted, listed
from dafcheck.trust.trusted import Trusted

MOST_ASKED = 40
"""Of the contracts whose own text is the same. One definition can be under a thousand of them."""
MOST_NAMED = 3
"""Of the changed definitions, in one sentence."""


@dataclass(frozen=True)
class Findings:
    """The changes of one program, in the parts that are merged differently with other programs'."""

    changes: list[Change] = field(default_factory=list)
    definitions: list[Change] = field(default_factory=list)
    """Each is listed only if no contract shows what it does."""
    removed: dict[Words, Change] = field(default_factory=dict)
    added: dict[Words, Change] = field(default_factory=dict)
    """By all that they state, so that one which moved to another program can be recognised."""
    notes: list[str] = field(default_factory=list)


def compare(matching: Matching, trusted: Trusted) -> Findings:
    """This works only inside a job."""
    return _Comparer(matching, Reliance(matching, trusted)).findings()


class _Comparer:
    def __init__(self, matching: Matching, reliance: Reliance) -> None:
        self._matching, self._reliance = matching, reliance
        self._definition = cache(lambda name: excerpts.definition(matching, name))
        self._changed_under = cache(lambda pair: matching.changed_under_contract(pair.old))

    def findings(self) -> Findings:
        matching, found = self._matching, Findings()
        bugs = self._bugs()
        shifts = {pair: self._reliance.of_pair(pair) for pair in matching.pairs}
        freed = [pair.name for pair, one in shifts.items() if one.lost and not one.left]
        endings = self._verified([name for name in freed if name not in bugs])
        verified = {name for name, ending in endings.items() if ending is Ending.PROVED}
        contracts, definitions = self._answers(verified)
        for pair, shift in shifts.items():
            shift = replace(shift, gained=(*shift.gained, *bugs.get(pair.name, ())))
            if change := self._change(pair, contracts.get(pair), shift, endings.get(pair.name)):
                found.changes.append(change)
            elif shift.lost:
                lost, left = listed(shift.lost), listed(shift.left)
                found.notes.append(f"`{pair.name}` no longer rests on {lost}, but still on {left}.")
            if pair in definitions and self._is_fixed(pair):
                found.definitions.append(self._redefined(pair, definitions[pair]))
        for old in matching.removed:
            found.removed[_key(matching.before, old)] = self._removed(old)
        for new in matching.added:
            found.added[_key(matching.after, new)] = self._added(new, bugs)
        return found

    # What is put to Dafny.

    def _answers(self, verified: set[str]) -> tuple[dict[Pair, Answer], dict[Pair, Answer]]:
        """One for each contract that changed, and one for each definition that did and matters."""
        matching = self._matching
        contracts: dict[Pair, Answer] = {}
        reworded, reaching = [], []
        for pair in matching.pairs:
            if answer := self._evident(pair):
                contracts[pair] = answer
            elif not (pair.old.has_contract or pair.new.has_contract):
                continue
            elif not matching.same(pair.old.contract, pair.new.contract):
                reworded.append(pair)
            elif self._changed_under(pair):
                reaching.append(pair)
        reaching.sort(key=lambda pair: len(matching.before.reached(pair.old.contract)))
        why = f"it reaches a definition that changed, and only {MOST_ASKED} such contracts are"
        contracts |= dict.fromkeys(reaching[MOST_ASKED:], not_compared(why))
        asked = [*reworded, *reaching[:MOST_ASKED]]
        reached = {matching.pair(name) for pair in asked for name in self._changed_under(pair)}
        changed = [
            pair
            for pair in matching.pairs
            if self._is_redefined(pair) and (pair in reached or self._is_fixed(pair))
        ]
        code = [pair for pair in changed if pair.new.declaration.kind in METHODS]
        decided, definitions = answers(
            matching, asked, [p for p in changed if p not in code], verified
        )
        reason = "Its body changed, and it has no `ensures` to say what it should do."
        definitions |= dict.fromkeys(code, Answer(ChangeKind.UNDECIDED, reason))
        return contracts | decided, definitions

    def _evident(self, pair: Pair) -> Answer | None:
        """How a contract changed, where that needs no solver."""
        matching, old, new = self._matching, pair.old, pair.new
        if pair.is_untouched:
            return None
        if not matching.same(old.signature, new.signature):
            if old.is_callable or new.is_callable:
                return Answer(ChangeKind.UNDECIDED, "Its signature changed.", is_whole=True)
            return None
        if new.declaration.may_diverge and not old.declaration.may_diverge:
            return Answer(ChangeKind.WEAKER, "It no longer promises to terminate.")
        olds = [renamed(clause.words, matching.renames) for clause in old.clauses]
        news = [clause.words for clause in new.clauses]
        if not news or Counter(olds) != Counter(news) or new.adding_attributes:
            return None
        if self._changed_under(pair):
            return None
        if not matching.same(old.contract, new.contract):
            return Answer(ChangeKind.EQUIVALENT, "It has the same clauses in another order.")
        if olds == news and old.variable_names != new.variable_names:
            return Answer(ChangeKind.EQUIVALENT, "Only the names of its variables changed.")
        return None

    def _is_redefined(self, pair: Pair) -> bool:
        """Whether its body or its form changed, under the same signature if it has one."""
        matching, old, new = self._matching, pair.old, pair.new
        if pair.is_untouched or old.declaration.kind in LEMMAS:
            return False
        if old.is_callable and not matching.same(old.signature, new.signature):
            return False
        if old.declaration.kind in METHODS:
            is_written = old.body and not is_stub(old.declaration.node)
            return bool(is_written) and not matching.same(old.body, new.body)
        return matching.is_changed(old.declaration.name)

    def _is_fixed(self, pair: Pair) -> bool:
        """Whether nothing but its body says what it should do."""
        old, new = pair.old.declaration, pair.new.declaration
        return not new.ensures or (new.kind in FUNCTIONS and not old.ensures)

    def _bugs(self) -> dict[str, tuple[str, ...]]:
        matching = self._matching
        edited = [
            (p.old.declaration, p.new.declaration) for p in matching.pairs if not p.is_untouched
        ]
        versions = [*edited, *((None, new.declaration) for new in matching.added)]
        holders = [new.name for old, new in versions if gains_hazard(matching, old, new)]
        return bugs_leaned_on(matching.after.program, holders)

    def _verified(self, names: Sequence[str]) -> dict[str, Ending]:
        if not names:
            return {}
        done = self._matching.after.program.verify(names, resource_limit=RESOURCE_LIMIT)
        if done.early_errors:
            return dict.fromkeys(names, Ending.UNRESOLVED)
        return {n: Ending.of(b for b in done.batches if b.declaration == n) for n in names}

    # What is reported.

    def _change(
        self, pair: Pair, answer: Answer | None, shift: Shift, ending: Ending | None
    ) -> Change | None:
        """All but a change to its definition. `ending` is that of a proof that assumes no more."""
        matching, old_name = self._matching, pair.old.declaration.name
        changed = self._changed_under(pair) if answer else []
        reasons: list[tuple[ChangeKind, str]] = []
        if answer:
            cause = "" if answer.is_whole else self._reaches(changed)
            reasons.append((answer.kind, f"{cause} {answer.reason}".strip()))
        if answer and answer.kind is ChangeKind.STRONGER and self._reliance.is_axiom(pair.name):
            reasons.append((ChangeKind.ASSUMED, "It is not proved, and now claims more."))
        if shift.gained:
            reasons.append((ChangeKind.ASSUMED, "It gained an assumption."))
        if ending is Ending.PROVED:
            reasons.append((ChangeKind.PROVED, "It was assumed, and Dafny now proves it."))
        elif ending:
            failure = "does not verify it" if ending.is_decided else "did not finish verifying it"
            reasons.append((ChangeKind.UNDECIDED, f"It is no longer assumed, but Dafny {failure}."))
        if old_name != pair.name:
            reasons.append((ChangeKind.RENAMED, f"It was `{old_name}`."))
        if not reasons:
            return None
        reasons.sort(key=lambda reason: reason[0].rank)
        gravest, *others = dict.fromkeys(kind for kind, _ in reasons)
        before, after = excerpts.differences(matching, pair) if answer else ((), ())
        is_assumed = gravest is ChangeKind.ASSUMED
        is_shown = is_assumed or (changed and gravest is not ChangeKind.UNDECIDED)
        kept = excerpts.kept(matching, pair, is_assumed=is_assumed) if is_shown else ()
        return Change(
            pair.name,
            gravest,
            pair.new.declaration.location,
            " ".join(sentence for _, sentence in reasons),
            also=tuple(others),
            renamed_from=old_name if old_name != pair.name else None,
            before=before,
            after=after,
            kept=kept,
            definitions=tuple(map(self._definition, changed)),
            values=answer.values if answer else {},
            gained=shift.gained,
            lost=shift.lost,
            proofs=answer.proofs if answer else (),
        )

    def _reaches(self, changed: Sequence[str]) -> str:
        names = [f"`{self._matching.new_name(name)}`" for name in changed[:MOST_NAMED]]
        rest = len(changed) - MOST_NAMED
        names += [counted(rest, "other definition")] if rest > 0 else []
        return f"It reaches {listed(names)}, which changed." if names else ""

    def _redefined(self, pair: Pair, answer: Answer) -> Change:
        before: Iterable[Excerpt] = ()
        after: Iterable[Excerpt] = ()
        if pair.new.is_definition:
            definition = self._definition(pair.old.declaration.name)
            before, after = [definition.before], filter(None, [definition.after])
        return Change(
            pair.name,
            answer.kind,
            pair.new.declaration.location,
            f"Its definition changed. {answer.reason}" if answer.is_whole else answer.reason,
            before=tuple(before),
            after=tuple(after),
            proofs=answer.proofs,
        )

    def _removed(self, old: Statement) -> Change:
        declaration = old.declaration
        return Change(
            declaration.name,
            ChangeKind.REMOVED,
            declaration.location,
            f"This {declaration.noun} is gone.",
            before=excerpts.whole(self._matching.before, old),
        )

    def _added(self, new: Statement, bugs: dict[str, tuple[str, ...]]) -> Change:
        declaration = new.declaration
        shift = self._reliance.of_new(declaration.name)
        gained = (*shift.gained, *bugs.get(declaration.name, ()))
        reason = f"This {declaration.noun} is new{', and is not proved' * bool(gained)}."
        return Change(
            declaration.name,
            ChangeKind.ASSUMED if gained else ChangeKind.ADDED,
            declaration.location,
            reason,
            also=(ChangeKind.ADDED,) if gained else (),
            after=excerpts.whole(self._matching.after, new),
            gained=gained,
            inherited=shift.left,
        )


def _key(side: Side, statement: Statement) -> Words:
    """Its name, its whole text, and the meaning of each definition that it reaches."""
    declaration = statement.declaration
    meanings = (word for name in side.reached(statement.contract) for word in side[name].meaning)
    return (declaration.name, *declaration.node.tokens, *statement.contract, *meanings)
