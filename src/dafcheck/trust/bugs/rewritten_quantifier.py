"""Dafny rewrites a quantifier to avoid a matching loop, and moves a call or a let out of range."""

from collections.abc import Iterator

from dafcheck.dafny.vocabulary import Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site


def _find(site: Site) -> Iterator[Hazard]:
    """The remedy switches the rewrite off. A call that gets it as a default argument has none."""
    for node in site.declaration.node.walk():
        if node.operator == "Rewritten":
            last_variable = node.all(Role.BOUND, Role.DOMAIN)[-1:]
            settings = [a for a in node.all(Role.ATTRIBUTES) if a.name == "matchinglooprewrite"]
            remedy = (
                *(variable.followed(" {:matchinglooprewrite false}") for variable in last_variable),
                *(setting.replaced("") for setting in settings),
            )
            if remedy:
                yield Hazard(BUG, node, (remedy,), "this quantifier")
            else:
                yield Hazard(BUG, node, (), "a quantifier in a default argument of this call")


BUG = Bug(
    issue=6158,
    find=_find,
    pattern="a quantifier that Dafny rewrites unsoundly",
    advice="Dafny rewrites {subject} unsoundly, and the proof is not known to hold without that "
    "rewrite; move the call or let out of the index",
    brought_by=BroughtBy.ANY_CHANGE,
    spreads=True,
    sample="""
        lemma Goal() ensures false {
          var q, g := [1, 2, 3], (x: int) => x;
          assert forall j: int :: 0 < j < 1 ==> q[j] == q[j + g(var y: nat :| y < j; y)];
          assert q[0] == 1;
        }""",
)
