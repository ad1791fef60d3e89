"""The assumptions that a declaration gained and lost, in its own text and in what it uses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from dafcheck.dafny.declaration import METHODS, Declaration
from dafcheck.dafny.logic import one_line
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import contracts_only, reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.diff.matching import Matching, Pair, Side
from dafcheck.diff.statement import Statement, Words, renamed
from dafcheck.trust.assumptions import Assumption, Hatch, acceptance_of, assumptions, is_standard
from dafcheck.trust.bug import Hazard
from dafcheck.trust.hazards import hazards
from dafcheck.trust.leaning import Leanings, Leans
from dafcheck.trust.trusted import Trusted

_LONGEST_QUOTE = 100
_BRANCHES = (Kind.IF, Kind.CONDITIONAL, Kind.WHILE, Kind.GUARDED_CASE)


@dataclass(frozen=True)
class Assumed:
    """One assumption in a declaration's own text."""

    hatch: Hatch
    phrase: str
    is_of_body: bool
    words: Words = ()
    """What an `assume` or an `expect` says."""
    path: Words = ()
    """The conditions and cases under which it stands, outermost first."""

    def covers(self, other: "Assumed", renames: dict[str, str]) -> bool:
        """Whether a later assumption is this one, or this one in fewer cases."""
        if self.is_of_body or other.is_of_body:
            is_narrowed = self.hatch is Hatch.ABSTRACT and other.hatch is not Hatch.ABSTRACT
            return self.is_of_body and other.is_of_body and not is_narrowed
        says_the_same = self.hatch is other.hatch and renamed(self.words, renames) == other.words
        return says_the_same and other.path[: len(self.path)] == self.path


@dataclass(frozen=True)
class Shift:
    """What an edit did to the assumptions of one declaration. Each phrase completes "rests on"."""

    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    left: tuple[str, ...] = ()
    """All that it rests on now."""


class Reliance:
    """What the declarations of the two sides take on trust. This needs no solver."""

    def __init__(self, matching: Matching, trusted: Trusted) -> None:
        self._matching, self._trusted = matching, trusted
        self.own = cache(self._own)
        """The assumptions in the text of the named declaration of a side."""

    def is_axiom(self, name: str) -> bool:
        """Whether a declaration of the side after is itself unproved, and not left to an heir."""
        return any(one.hatch is not Hatch.ABSTRACT for one in self.own(self._matching.after, name))

    def of_new(self, name: str) -> Shift:
        after = self._matching.after
        gained = (one.phrase for one in self.own(after, name) if one.hatch is not Hatch.ABSTRACT)
        return Shift(_distinct(gained), left=_through(self._holders(after, name)))

    def of_pair(self, pair: Pair) -> Shift:
        """A declaration whose text is the same gains nothing by what happens to its callees."""
        matching, old_name = self._matching, pair.old.declaration.name
        if pair.is_untouched and "assume" not in pair.old.declaration.node.tokens:
            return Shift()
        olds, news = self.own(matching.before, old_name), self.own(matching.after, pair.name)
        kept = [old for old in olds if not matching.changed_under(old.words)]
        gained = [n.phrase for n in news if not any(o.covers(n, matching.renames) for o in kept)]
        lost = [o.phrase for o in olds if not any(o.covers(n, matching.renames) for n in news)]
        if pair.is_untouched:
            reason = "{}, which reaches a definition that changed"
            return Shift(_distinct(map(reason.format, gained)))
        were = [matching.new_name(name) for name in self._holders(matching.before, old_name)]
        are = self._holders(matching.after, pair.name)
        called = {matching.new_name(use.name) for use in pair.old.declaration.uses}
        calling = {use.name for use in pair.new.declaration.uses}
        newly = reach(matching.after.program, calling - called) if set(are) - set(were) else {}
        gained += _through(name for name in are if name in newly and name not in were)
        lost += _through(name for name in were if name not in are) if called - calling else ()
        left = (*(new.phrase for new in news), *_through(are))
        return Shift(_distinct(gained), _distinct(lost), _distinct(left))

    def _own(self, side: Side, name: str) -> list[Assumed]:
        statement = side[name]
        if is_standard(statement.declaration):
            return []
        found = assumptions(side.program, statement.declaration)
        return [one for assumption in found for one in _described(statement, assumption)]

    def _holders(self, side: Side, name: str) -> list[str]:
        """The other declarations whose assumptions a promise rests on, less the accepted ones."""
        program = side.program
        if not program[name].ensures:
            return []
        reached = reach(program, [name])
        ignored = {name, *contracts_only(program, reached)}
        return [
            holder
            for holder in reached
            if holder not in ignored
            if any(one.hatch is not Hatch.ABSTRACT for one in self.own(side, holder))
            if not acceptance_of(program, program[holder], self._trusted)
        ]


def gains_hazard(matching: Matching, old: Declaration | None, new: Declaration) -> bool:
    """Whether a declaration has the pattern of a verifier bug in a place where it had none.

    A pattern that many honest proofs have is left to the guard, which runs those proofs anyway.
    """

    def patterns(program: Program, declaration: Declaration) -> list[tuple[object, Words]]:
        found = hazards(program, declaration)
        return [(hazard.bug, hazard.node.tokens) for hazard in found if not hazard.bug.is_common]

    if not (present := patterns(matching.after.program, new)):
        return False
    had = patterns(matching.before.program, old) if old else []
    return any(pattern not in had for pattern in present)


def bugs_leaned_on(program: Program, holders: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """For each of these declarations, the verifier bugs that it is not shown to do without."""
    suspects = [program[name] for name in holders if hazards(program, program[name])]
    if not suspects:
        return {}
    leanings = Leanings(program, [suspect.name for suspect in suspects])
    found = {
        suspect.name: _distinct(
            _worded(hazard)
            for hazard, leans in leanings.on_hazards(suspect, [suspect])
            if leans is Leans.YES or not hazard.bug.is_common
        )
        for suspect in suspects
    }
    return {name: bugs for name, bugs in found.items() if bugs}


def _worded(hazard: Hazard) -> str:
    return hazard.worded(hazard.bug.pattern)


def _described(statement: Statement, assumption: Assumption) -> Iterator[Assumed]:
    """`decreases *` counts as a clause, and an `expect` in a test promises nothing to anyone."""
    declaration, hatch = statement.declaration, assumption.hatch
    is_test = declaration.kind in METHODS and not declaration.ensures
    if hatch is Hatch.DIVERGENCE or (hatch is Hatch.EXPECT and is_test):
        return
    around = _nodes_around(declaration.node, assumption)
    if hatch is Hatch.AXIOM and any("assume" in node.tokens for node in around[1:][-2:-1]):
        return  # It only silences the warning about its `assume`.
    if hatch not in (Hatch.ASSUME, Hatch.EXPECT, Hatch.BODYLESS_LOOP, Hatch.BODYLESS_FORALL):
        yield Assumed(hatch, hatch.value, assumption.is_of_body)
        return
    node = around[-1]
    stated = (part for part in node.children if part.kind != Kind.ATTRIBUTE)
    words = tuple(word for part in stated for word in statement.words(part))
    code = one_line(node.text)
    is_quotable = len(code) <= _LONGEST_QUOTE and "`" not in code
    phrase = f"`{code.removesuffix(';')}`" if is_quotable else hatch.value
    yield Assumed(hatch, f"{phrase} (line {node.location.line})", False, words, _path(around))


def _nodes_around(root: Node, assumption: Assumption) -> list[Node]:
    """From the declaration down to the smallest node that holds the assumption's token."""
    around = [root]
    while inner := [c for c in around[-1].children if c.holds(assumption.source, assumption.token)]:
        around.append(inner[0])
    return around


def _path(around: Sequence[Node]) -> Words:
    path: list[str] = []
    for outer, inner in pairwise(around):
        if outer.kind in _BRANCHES or outer.get(Role.CASE_PATTERN):
            conditions = outer.all(Role.GUARD, Role.TEST, Role.CASE_PATTERN)
            path += [inner.role, *(token for part in conditions for token in part.tokens)]
    return tuple(path)


def _through(holders: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"what `{holder}` assumes" for holder in holders)


def _distinct(phrases: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(phrases))
