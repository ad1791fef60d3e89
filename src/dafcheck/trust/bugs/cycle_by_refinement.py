"""A refinement can make an inherited call recursive, and Dafny does not check that it ends."""

from collections.abc import Iterator

from dafcheck.dafny.declaration import CALLABLES
from dafcheck.dafny.program import Program
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread
from dafcheck.trust.inheritance import inherits_body, verified_again, within_module


def _find(site: Site) -> Iterator[Hazard]:
    """The remedy has Dafny verify the body again, which does nothing for a call in a contract."""
    program, member = site.program, site.declaration
    if not member.refines or member.kind not in CALLABLES:
        return
    original = program[member.refines]
    inherited = {(use.source, use.token) for use in original.uses}
    calls = [use for use in member.uses if (use.source, use.token) in inherited]
    closing = {name for name in {use.name for use in calls} if _closes(program, member.name, name)}
    if unchecked := [use for use in calls if use.name in closing]:
        body = member.body if inherits_body(program, member) else None
        is_in_body = body and all(body.holds(use.source, use.token) for use in unchecked)
        edits = verified_again(program, member) if is_in_body else []
        yield Hazard.remedied_by(BUG, member.node, edits, member.node.name)


def _closes(program: Program, caller: str, callee: str) -> bool:
    """Whether the call is on a cycle here, and was on none in the module that is refined."""
    if program[callee].kind not in CALLABLES or program[callee].module != program[caller].module:
        return False
    if caller not in within_module(program, callee, _callees):
        return False
    before = program[callee].refines
    return not before or program[caller].refines not in within_module(program, before, _callees)


def _callees(program: Program, name: str) -> list[str]:
    return [*(use.name for use in program[name].uses), *program[name].overridden_by]


BUG = Bug(
    issue=2110,
    find=_find,
    pattern="a recursion through the inherited `{subject}`, which Dafny does not check to end",
    advice="a refinement makes the inherited `{subject}` recursive, Dafny does not check that it "
    "ends, and that could not be shown; give it a `decreases` that falls at each call",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.UNLESS_REMEDIED,
    sample="""
        abstract module Plan {
          ghost function Size(): int decreases 1
          ghost function Larger(): int decreases 0 { Size() + 1 }
        }
        module Done refines Plan { ghost function Size(): int { Larger() } }
        lemma Goal() ensures false { assert Done.Size() == Done.Larger(); }""",
)
