"""The other forms of `self_call_under_let`: any arguments, and expressions that hide a let.

Such a call assumes the function's `ensures` whenever its arguments equal the parameters. Honest
contracts speak of smaller arguments in this way, so here the pattern alone is no cause for doubt.
"""

from collections.abc import Iterator

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Remedy, Site, Spread
from dafcheck.trust.bugs.self_call_under_let import named_result, plain_self_calls

_ASSUMING = (Kind.LET, Kind.LET_OR_FAIL, Kind.MATCH, Kind.DATATYPE_UPDATE, Kind.SEQ_CONSTRUCTION)


def _find(site: Site) -> Iterator[Hazard]:
    """The remedies give the result, or else the body, where the arguments are the parameters."""
    function = site.declaration
    if function.kind not in FUNCTIONS or not function.body or not function.ensures:
        return
    inside = dict.fromkeys(walk(node for node in walk(function.ensures) if node.kind in _ASSUMING))
    plain = plain_self_calls(function)
    calls = [node for node in inside if _is_self_call(function, node) and node not in plain]
    if not calls:
        return
    tests = {call: test for call in calls if (test := _same_arguments(function, call))}
    name, declared = named_result(function)
    remedies = (declared + _giving(name, tests), _giving(f"({function.body.text})", tests))
    is_curable = len(tests) == len(calls) and not _hides_a_name(function)
    yield Hazard(BUG, calls[0], remedies if is_curable else ())


def _is_self_call(function: Declaration, node: Node) -> bool:
    is_call = node.kind == Kind.CALL and node.target is not None
    return is_call and node.target in (function.name, function.overrides)


def _same_arguments(function: Declaration, call: Node) -> str | None:
    """The condition that a call passes the receiver and the parameters, if it can be written."""
    arguments, tokens = call.all(Role.ARGUMENTS), call.source.tokens
    is_nested = any(_is_self_call(function, node) for node in walk(call.children))
    if is_nested or len(arguments) != len(function.inputs):
        return None
    pairs = [
        (
            tokens[argument.first - 2] if tokens[argument.first - 1] == ":=" else formal.name,
            argument,
        )
        for formal, argument in zip(function.inputs, arguments, strict=True)
    ]
    if not function.static:
        pairs += [("this", receiver) for receiver in call[Role.HEAD].all(Role.HEAD)]
    return " && ".join(f"{name} == ({argument.text})" for name, argument in pairs) or "true"


def _hides_a_name(function: Declaration) -> bool:
    """Whether the `ensures` binds a parameter's name again, so that no remedy could mean it."""
    names = {formal.name for formal in function.node.all(Role.INPUTS, Role.RESULT)}
    binders = (Kind.BOUND_VARIABLE, Kind.NAME_PATTERN)
    return any(node.kind in binders and node.name in names for node in walk(function.ensures))


def _giving(value: str, tests: dict[Node, str]) -> Remedy:
    return tuple(
        edit
        for call, test in tests.items()
        for edit in (call.preceded(f"(if {test} then {value} else "), call.followed(")"))
    )


BUG = Bug(
    issue=6343,
    find=_find,
    pattern="a call of a function in its own `ensures`, at which Dafny assumes that `ensures`",
    advice="Dafny assumes a function's `ensures` at this call in it, and the `ensures` is not "
    "known to hold without that; name the result and use the name",
    brought_by=BroughtBy.ANY_CHANGE,
    spread=Spread.UNLESS_REMEDIED,
    sample="""
        function Next(n: int): int ensures var m := n; Next(m) == n { n + 1 }
        lemma Goal() ensures false { assert Next(0) == 0; }""",
)
