"""At a call, Dafny assumes that the callee's frames and measure are well formed too early.

They are only shown to be so under the callee's `requires`, which it checks afterwards.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread
from dafcheck.trust.partiality import is_partial

_LEAST = {"int": "0", "bool": "false", "real": "0.0", "seq": "[]", "set": "{}"}


def _find(site: Site) -> Iterator[Hazard]:
    """The remedy makes each such expression conditional on the `requires`."""
    program, caller = site.program, site.declaration
    calls = {call.target: call for call in reversed(site.of_kind(Kind.CALL, Kind.ALLOCATE_CLASS))}
    for name, call in calls.items():
        if (
            not name
            or name not in program.index
            or program.index[name].kind not in LEMMAS | METHODS
        ):
            continue
        callee = program[name]
        if not callee.requires:
            continue
        framed = (*callee.modifies, *callee.clauses(Role.READS))
        frames = [f.get(Role.FRAMED) or f for f in framed if is_partial(program, [f])]
        measures = [m for m in callee.clauses(Role.DECREASES) if is_partial(program, [m])]
        if measures and caller.name not in reach(program, [name]):
            measures = []  # Only a recursive call looks at them.
        edits = [edit for part in frames for edit in _conditional(callee, part, is_frame=True)]
        edits += [edit for part in measures for edit in _conditional(callee, part, is_frame=False)]
        if edits:
            yield Hazard.remedied_by(BUG, call, [] if callee.library else edits, callee.node.name)


def _conditional(callee: Declaration, part: Node, *, is_frame: bool) -> list[tuple[Source, Edit]]:
    premise = " && ".join(f"({clause.text})" for clause in callee.requires)
    head, spelled = (part.type.head, part.type.text) if part.type else ("", "")
    opening, closing = "(", ")"
    otherwise = _LEAST.get(head, f"(var any: {spelled} :| true; any)")
    if is_frame and head.startswith(("class", "array")):
        opening, closing, otherwise = "{", "}", "{}"
    edits = (
        part.preceded(f"(if {premise} then {opening}"),
        part.followed(f"{closing} else {otherwise})"),
    )
    return [(part.source, edit) for edit in edits]


BUG = Bug(
    issue=None,
    find=_find,
    pattern="a frame or measure of `{subject}`, which Dafny assumes to be well formed before its "
    "`requires` holds",
    advice="Dafny assumes that a frame or measure of `{subject}` is well formed before it checks "
    "the `requires`, and this call is not known to be right without that",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.UNLESS_REMEDIED,
    sample="""
        function Positive(n: int): int requires n > 0 ensures Positive(n) > 0 { n }
        lemma Again(n: int) requires n > 0 ensures false decreases Positive(n) { Again(0); }
        lemma Goal() ensures false { Again(1); }""",
)
