"""Dafny does not check that the index in `m[E]` is well formed where `m` is a multiset.

It still assumes that each call in the index may be made, and so what the call ensures.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS, METHODS
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit
from dafcheck.dafny.syntax import Node, Type, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import fresh_name
from dafcheck.evaluation.types import underlying
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Remedy, Site, Spread

_PLAIN = frozenset(
    {Kind.LITERAL, Kind.CHAR_LITERAL, Kind.STRING_LITERAL, Kind.THIS, Kind.PARENTHESES}
    | {Kind.BINARY, Kind.CHAIN, Kind.UNARY, Kind.NEGATION, Kind.CONVERSION, Kind.CONDITIONAL}
    | {Kind.SEQ_DISPLAY, Kind.SET_DISPLAY, Kind.DATATYPE_VALUE, Kind.OLD}
    | {Kind.NAME, Kind.DOT_NAME, Kind.SEQ_SELECT, Kind.MULTI_SELECT}
)
"""Dafny assumes nothing of these. If one is undefined, the index is just some value."""


def _find(site: Site) -> Iterator[Hazard]:
    program, member = site.program, site.declaration
    counts = [n for n in site.of_kind(Kind.SEQ_SELECT) if _is_multiset(program, n.children[0].type)]
    if not counts:
        return
    in_attributes = set(walk(site.of_kind(Kind.ATTRIBUTE)))
    in_lambdas = set(walk(site.of_kind(Kind.LAMBDA)))
    promised = set(walk(member.ensures if member.kind in FUNCTIONS else ()))
    for count in (count for count in counts if count not in in_attributes):
        has_frame = member.kind not in LEMMAS | METHODS or count in in_lambdas
        if any(_needs_check(program, part, has_frame) for part in count[Role.FIRST].walk()):
            # Under the remedy's let, a function's call of itself would assume its `ensures`.
            is_own = count in promised and any(part.target == member.name for part in count.walk())
            yield Hazard(BUG, count, () if is_own else (_bound_first(site, count),))


def _is_multiset(program: Program, type: Type | None) -> bool:
    type = underlying(program, type)
    return type is not None and type.head == "multiset"


def _needs_check(program: Program, node: Node, has_frame: bool) -> bool:
    """In a function or a lambda, a look at the heap also goes unchecked against its `reads`."""
    entry = program.index.get(node.target or "")
    if node.kind not in _PLAIN or (entry and entry.kind in FUNCTIONS):
        return True
    is_array = node.type is not None and node.type.head.startswith("array")
    return has_frame and (is_array or (entry is not None and entry.kind == Kind.FIELD))


def _bound_first(site: Site, count: Node) -> Remedy:
    """It binds the multiset and then the index with a let, whose right side Dafny does check."""
    bag, index = (fresh_name(site.declaration, f"{stem}{count.last}") for stem in ("bag", "index"))
    source, opening = count.source, count[Role.COLLECTION].last + 1
    return (
        count.preceded(f"(var {bag} := "),
        Edit(source.offsets[opening], source.end(opening), f"; var {index} := "),
        Edit(source.offsets[count.last], count.end, f"; {bag}[{index}])"),
    )


BUG = Bug(
    issue=None,
    find=_find,
    pattern="an index into a multiset that Dafny assumes to be well formed",
    advice="Dafny does not check that an index into a multiset is well formed, and this one is "
    "not known to be; bind it to a variable first",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.UNLESS_REMEDIED,
    sample="""
        function Positive(n: int): int requires n > 0 ensures Positive(n) > 0 { n }
        lemma Goal() ensures false { assert multiset{1}[Positive(0)] >= 0; }""",
)
