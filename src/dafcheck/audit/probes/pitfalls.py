"""For `trust`: whether a proof leans on one of `dafny.pitfalls`."""

from collections.abc import Iterator

from dafcheck.audit.finding import Level
from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import Outcome
from dafcheck.proving.retrial import absurd, retried
from dafcheck.trust.pitfalls import bound_early, may_lack_values, splits

type Pitfall = tuple[Node, Level, str]
"""Where it is, how sure we are, and what the proof rests on."""


def pitfalls(program: Program, declaration: Declaration) -> Iterator[Pitfall]:
    if not declaration.library:
        yield from _lost_goal(program, declaration)
        yield from _assumed_value(program, declaration)


def _lost_goal(program: Program, declaration: Declaration) -> Iterator[Pitfall]:
    """An honest proof also holds whole, or one assertion at a time."""
    source = declaration.node.source
    found = [each for each in splits(declaration.node) if each.source is source]
    if not found:
        return
    whole = [(each.start, each.end, "") for each in found]
    name = source.offsets[declaration.name_token]
    for edits in (whole, [*whole, (name, name, "{:isolate_assertions} ")]):
        tried = retried(program, {source: edits}, [declaration])
        if tried.verified:
            return
    fails = any(batch.outcome is Outcome.FAILED for batch in tried.failures)
    what = f"`{found[0].text}`, at which Dafny can lose a goal"
    yield found[0], Level.DEFECT if fails else Level.WARNING, what


def _assumed_value(program: Program, declaration: Declaration) -> Iterator[Pitfall]:
    """It is a defect only where `false` follows, which after a `return` shows nothing."""
    if declaration.kind not in LEMMAS | METHODS:
        return
    for node, type in bound_early(program, declaration.node):
        if may_lack_values(program, type):
            if absurd(program, [declaration]):
                level = Level.WARNING if "return" in declaration.node.tokens else Level.DEFECT
                yield node, level, f"a value of `{type.text}`, which Dafny assumes to have one"
            return
