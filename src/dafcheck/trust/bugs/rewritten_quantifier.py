"""Dafny rewrites a quantifier to avoid a matching loop, and moves a call or a let out of range."""

from collections.abc import Iterator

from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Remedy, Site, Spread


def _find(site: Site) -> Iterator[Hazard]:
    """The remedy switches the rewrite off. For a call, that is done in its default arguments."""
    for node in site.nodes:
        if node.operator != "Rewritten":
            continue
        if remedy := _without_rewrite(node):
            yield Hazard(BUG, node, (remedy,), "this quantifier")
        else:
            defaults = _default_arguments(site.program, node)
            edits = [(part.source, edit) for part in defaults for edit in _without_rewrite(part)]
            subject = "a quantifier in a default argument of this call"
            yield Hazard.remedied_by(BUG, node, edits, subject)


def _without_rewrite(node: Node) -> Remedy:
    last_variable = node.all(Role.BOUND, Role.DOMAIN)[-1:]
    settings = [a for a in node.all(Role.ATTRIBUTES) if a.name == "matchinglooprewrite"]
    return (
        *(variable.followed(" {:matchinglooprewrite false}") for variable in last_variable),
        *(setting.replaced("") for setting in settings),
    )


def _default_arguments(program: Program, call: Node) -> list[Node]:
    """The quantifiers in the defaults of what it calls, and of what those defaults call."""
    parts, seen = list(call.walk()), set()
    for part in parts:
        if part.target in program.index and part.target not in seen:
            seen.add(part.target)
            callee = program[part.target]
            if not callee.library:
                parts += walk(node for node in callee.node.walk() if node.role == Role.DEFAULT)
    return [part for part in parts if part.kind in (Kind.FORALL, Kind.EXISTS)]


BUG = Bug(
    issue=6158,
    find=_find,
    pattern="a quantifier that Dafny rewrites unsoundly",
    advice="Dafny rewrites {subject} unsoundly, and the proof is not known to hold without that "
    "rewrite; move the call or let out of the index",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.ALWAYS,
    known_to_first_release=True,
    sample="""
        lemma Goal() ensures false {
          var q, g := [1, 2, 3], (x: int) => x;
          assert forall j: int :: 0 < j < 1 ==> q[j] == q[j + g(var y: nat :| y < j; y)];
          assert q[0] == 1;
        }""",
)
