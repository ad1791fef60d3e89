"""Whether a proof leans on a hazard, which is asked by verifying it again without."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import zip_longest

from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.uses import reach
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.dafny.vocabulary import Kind
from dafcheck.proving.ending import Ending
from dafcheck.proving.exits import on_leaving
from dafcheck.proving.trial import Edits, Question, ask_together, try_edited
from dafcheck.trust.bug import Hazard, Spread, unconditional_proofs
from dafcheck.trust.hazards import hazards

_CONTRADICTION_RESOURCES = RESOURCE_LIMIT // 10
"""From an honest proof `false` does not follow, and Z3 may spend all that it has on trying."""


class Leans(Enum):
    YES = auto()
    NO = auto()
    UNDECIDED = auto()
    """Z3 gave up, or there is no way to ask. It is never evidence against a proof."""

    @classmethod
    def given(cls, without_it: Ending) -> "Leans":
        """The answer, from how the proof ended without the thing in question."""
        return {Ending.PROVED: cls.NO, Ending.UNPROVED: cls.YES}.get(without_it, cls.UNDECIDED)


def needed(
    program: Program,
    present: Sequence[Hazard],
    names: Sequence[str] | None,
    resources: int,
    flags: Sequence[str] = (),
) -> Iterator[tuple[Hazard, Ending]]:
    """The hazards that these proofs are not shown to do without, and how each attempt ended.

    All are remedied at once, since a proof with two bugs at hand needs neither of them alone.
    Each must have a remedy. `names`, `resources` and `flags` are as for `try_edited`.
    """
    together = _remedied(program, present, names, resources, flags) if present else Ending.PROVED
    if together is Ending.PROVED:
        return
    is_blamed = False
    for hazard in present if together is Ending.UNPROVED and present[1:] else ():
        if (alone := _remedied(program, [hazard], names, resources, flags)) is not Ending.PROVED:
            is_blamed = True
            yield hazard, alone
    if not is_blamed:
        yield from ((hazard, together) for hazard in present)


def _remedied(
    program: Program,
    present: Sequence[Hazard],
    names: Sequence[str] | None,
    resources: int,
    flags: Sequence[str],
) -> Ending:
    """Proved if any round of remedies leaves a proof, and else as the last that Dafny read."""
    endings = []
    for number in range(max(len(hazard.remedies) for hazard in present)):
        edits = _remedies(present, number)
        if names is None or flags:
            trial = try_edited(program, edits, names, resources=resources, flags=flags)
            endings.append(trial.ending)
        else:
            endings += ask_together(program, [Question(names, edits)], resources).values()
        if endings[-1] is Ending.PROVED:
            return Ending.PROVED
    if Ending.TIMED_OUT in endings:
        return Ending.TIMED_OUT
    return next((e for e in reversed(endings) if e is not Ending.UNRESOLVED), Ending.UNRESOLVED)


def _remedies(present: Iterable[Hazard], number: int) -> Edits:
    """The edits of each hazard's remedy with this number, or of its last."""
    edits: dict[Source, dict[Edit, None]] = defaultdict(dict)
    # Of two insertions at one place, that of the enclosing expression must come first.
    for hazard in sorted(present, key=lambda one: (one.node.first, -one.node.last)):
        edits[hazard.node.source] |= dict.fromkeys(hazard.remedies[: number + 1][-1])
        for source, edit in hazard.elsewhere:
            edits[source][edit] = None
    return edits


class Leanings:
    """What the proofs behind some claims lean on. Each question is put to Dafny once."""

    def __init__(self, program: Program, claimed: Iterable[str], *, verifies: bool = True) -> None:
        """Without `verifies` no proof is tried, so only the patterns themselves count."""
        self._program, self._verifies = program, verifies
        reached = (program[name] for name in reach(program, claimed))
        self._hazards = {d: hazards(program, d) for d in reached if not d.library}

    def on_hazards(
        self, holder: Declaration, reached: Sequence[Declaration]
    ) -> Iterator[tuple[Hazard, Leans]]:
        """The hazards of `holder` that a claim does or may lean on. `reached` is all it reaches."""
        present = () if holder.library else self._hazards[holder]
        if not self._verifies:
            # Most honest proofs with the other patterns would be cleared by a trial.
            rare = (h for h in present if not h.remedies and not h.bug.is_common)
            yield from ((hazard, Leans.UNDECIDED) for hazard in rare)
            return
        suspected = {hazard: self._suspicion(hazard, holder, reached) for hazard in present}
        curable = _curable(suspected)
        names = self._helped(holder, curable, reached)
        if (names, curable) not in self._needed:
            found = dict(needed(self._program, curable, names, RESOURCE_LIMIT))
            self._needed[names, curable] = found
        for hazard, leans in suspected.items():
            if hazard in curable:
                cured = Leans.given(self._needed[names, curable].get(hazard, Ending.PROVED))
                leans = leans if cured is Leans.YES else cured
            if leans is not Leans.NO:
                yield hazard, leans

    @cached_property
    def _needed(self) -> dict[tuple[tuple[str, ...], tuple[Hazard, ...]], dict[Hazard, Ending]]:
        """What `needed` gives for some proofs and hazards. It starts with those that need none.

        Nearly every proof holds after its first remedies, and one trial shows that of them all.
        """
        reached, asked = list(self._hazards), {}
        for holder, present in self._hazards.items():
            curable = _curable({h: self._suspicion(h, holder, reached) for h in present})
            if curable and all(hazard.bug.spread is not Spread.ALWAYS for hazard in curable):
                asked[Question([holder.name], _remedies(curable, 0))] = ((holder.name,), curable)
        endings = ask_together(self._program, asked, RESOURCE_LIMIT)
        return {asked[question]: {} for question in asked if endings[question] is Ending.PROVED}

    def _helped(
        self, holder: Declaration, present: Sequence[Hazard], reached: Sequence[Declaration]
    ) -> tuple[str, ...]:
        """The proofs to try after the remedies. A definition can verify and mislead its users."""
        names = [holder.name]
        if any(hazard.bug.spread is Spread.ALWAYS for hazard in present):
            for name in names:
                users = (d for d in reached if d.name not in names and not d.library)
                names += [d.name for d in users if any(use.name == name for use in d.uses)]
        return tuple(names)

    def _suspicion(
        self, hazard: Hazard, holder: Declaration, reached: Sequence[Declaration]
    ) -> Leans:
        """The answer for a hazard, unless one of its remedies clears the proof."""
        if not hazard.bug.victims:
            return Leans.YES if hazard.remedies else Leans.UNDECIDED
        victims = {v: self._contradictions.get(v) for v in hazard.bug.victims(holder, reached)}
        absurd = [victim for victim, ending in victims.items() if ending is Ending.PROVED]
        if absurd:
            is_shown = hazard.remedies or any(map(_runs_to_its_end, absurd))
            return Leans.YES if is_shown else Leans.UNDECIDED
        if (locally := self._in_its_branch(hazard, holder)) is not Leans.NO:
            return locally
        is_cleared = hazard.bug.is_common and Ending.TIMED_OUT not in victims.values()
        # A paradox can help any proof, though only some can show it.
        is_idle = not victims and hazard.bug.victims is not unconditional_proofs
        return Leans.NO if is_cleared or is_idle else Leans.UNDECIDED

    def _in_its_branch(self, hazard: Hazard, holder: Declaration) -> Leans:
        """Whether `false` is provable just after a hazard, though it is not just before.

        No statement can stand before the pattern of a `case`, so that stays undecided.
        """
        if hazard not in self._absurd_after:
            return Leans.NO
        endings = self._try_each(
            {holder: [_absurdity(hazard.node.start)]}, _CONTRADICTION_RESOURCES
        )
        return Leans.given(endings.get(holder, Ending.UNRESOLVED))

    @cached_property
    def _absurd_after(self) -> set[Hazard]:
        """The hazards after which `false` is proved. Each trial takes one from every holder."""
        places = [
            [(holder, hazard, at) for hazard in present if (at := hazard.absurd_at)]
            for holder, present in self._hazards.items()
        ]
        found = set()
        for row in zip_longest(*places):
            chosen = [place for place in row if place]
            edits = {holder: [_absurdity(at)] for holder, _, at in chosen}
            endings = self._try_each(edits, _CONTRADICTION_RESOURCES)
            found |= {h for holder, h, _ in chosen if endings.get(holder) is Ending.PROVED}
        return found

    @cached_property
    def _contradictions(self) -> dict[Declaration, Ending]:
        """For each that a bug may be helping, how an `assert false` at its end fares."""
        reached = list(self._hazards)
        edits = {
            victim: on_leaving(body, "assert false;")
            for holder, present in self._hazards.items()
            for bug in dict.fromkeys(hazard.bug for hazard in present)
            for victim in (bug.victims(holder, reached) if bug.victims else ())
            if victim.kind in LEMMAS | METHODS
            if (body := victim.body) and body.source is victim.node.source
        }
        return self._try_each(edits, _CONTRADICTION_RESOURCES)

    def on_expect(self, holder: Declaration, source: Source, token: int) -> Leans:
        """For an `expect` at this token. One that a proof does without is only a test."""
        is_statement = source is holder.node.source and token in _without_expects(holder)
        if not is_statement:
            return Leans.YES
        if not self._verifies:
            return Leans.UNDECIDED
        return Leans.given(self._expectless.get(holder, Ending.UNPROVED))

    @cached_property
    def _expectless(self) -> dict[Declaration, Ending]:
        edits = {holder: list(_without_expects(holder).values()) for holder in self._hazards}
        return self._try_each(edits, RESOURCE_LIMIT)

    def _try_each(
        self, edits: Mapping[Declaration, Sequence[Edit]], resources: int
    ) -> dict[Declaration, Ending]:
        """How each declaration ends after its own edits. One trial serves them all."""
        asked = {
            Question([holder.name], {holder.node.source: own}): holder
            for holder, own in edits.items()
            if own and not holder.inherited
        }
        endings = ask_together(self._program, asked, resources)
        return {holder: endings[question] for question, holder in asked.items()}


def _absurdity(offset: int) -> Edit:
    return Edit(offset, offset, " assert false; ")


def _curable(suspected: Mapping[Hazard, Leans]) -> tuple[Hazard, ...]:
    """The hazards that are under suspicion, and of which a remedy could clear a proof."""
    return tuple(one for one, leans in suspected.items() if one.remedies and leans is not Leans.NO)


def _runs_to_its_end(member: Declaration) -> bool:
    """After a `return` or an endless loop, `false` is proved with no help from a bug."""
    return "return" not in member.node.tokens and not member.may_diverge


def _without_expects(member: Declaration) -> dict[int, Edit]:
    """The edit that takes out each `expect` statement, by the statement's first token."""
    found = (node for node in member.node.walk() if node.kind == Kind.EXPECT)
    return {node.first: node.replaced("{}") for node in found if node.source is member.node.source}
