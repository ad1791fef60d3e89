"""Before `new;`, a constructor may read a constant that is defined from those that it is setting.

Dafny gives that constant the value that it will have in the end. So `v := w` can contradict
`const w := v + 1`, and compiled code reads another value than the proof does.
"""

from collections.abc import Iterator, Sequence

from dafcheck.dafny.declaration import CALLABLES, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.trust.bug import BroughtBy, Bug, Hazard, Site, Spread

_MEMBERS = CALLABLES | {Kind.CONSTANT, Kind.FIELD}


def _find(site: Site) -> Iterator[Hazard]:
    """A read is harmless once each constant that it is defined from has its last value."""
    program, body = site.program, site.declaration.body
    if site.declaration.kind != Kind.CONSTRUCTOR or not body:
        return
    steps = list(_before_new(body))
    for at, step in enumerate(steps):
        for node in step.walk():
            member = _member_of_this(program, node)
            is_defined = member and member.node.get(Role.DEFINITION)
            if member and is_defined and not _is_settled(program, member, steps[:at], steps[at:]):
                yield Hazard(BUG, node, (), node.name)


def _before_new(body: Node) -> Iterator[Node]:
    """A constructor's outermost statements up to `new;`, or all of them if it has none."""
    for part in body.parts():
        if isinstance(part, Node):
            yield part
        elif body.source.tokens[part] == "new":
            return


def _member_of_this(program: Program, node: Node) -> Declaration | None:
    """The member that a node names, if it is `name` or `this.name` and is not static."""
    if node.kind == Kind.DOT_NAME:
        is_of_this = set(node[Role.HEAD].tokens) - {"(", ")"} == {"this"}
    else:
        is_of_this = node.kind == Kind.NAME
    entry = program.index.get(node.target or "")
    if not (is_of_this and entry and entry.kind in _MEMBERS):
        return None
    member = program[entry.name]
    return member if member.owner and not member.static else None


def _is_settled(
    program: Program, constant: Declaration, earlier: Sequence[Node], later: Sequence[Node]
) -> bool:
    """Whether the earlier statements always set all that it is defined from, and no later one does.

    A definition that calls a function of `this`, or hands `this` on, could read any constant.
    """
    members = [constant]
    for member in members:  # It grows as we go.
        if definition := member.node.get(Role.DEFINITION):
            named = {node: _member_of_this(program, node) for node in definition.walk()}
            receivers = {part for node, one in named.items() if one for part in node.walk()}
            if any(node.kind == Kind.THIS and node not in receivers for node in named):
                return False
            members += [one for one in dict.fromkeys(named.values()) if one and one not in members]
        elif member.kind != Kind.CONSTANT or not _is_set_for_good(program, member, earlier, later):
            return False
    return True


def _is_set_for_good(
    program: Program, constant: Declaration, earlier: Sequence[Node], later: Sequence[Node]
) -> bool:
    """A value that may hold `this` does not count, since it leads on to the other constants."""

    def sets(statement: Node) -> bool:
        return any(node.target == constant.name for node in statement.all(Role.TARGETS))

    values = walk(value for node in filter(sets, walk(earlier)) for value in node.all(Role.VALUES))
    may_hold_this = any(node.kind == Kind.THIS or _member_of_this(program, node) for node in values)
    return any(map(sets, earlier)) and not (may_hold_this or any(map(sets, walk(later))))


BUG = Bug(
    issue=2727,
    find=_find,
    pattern="a constructor that reads `{subject}` before it has set what that is defined from",
    advice="Dafny gives `{subject}` the value that it will have later, and can then prove what is "
    "false; read it after `new;`, or compute the value from the constructor's parameters",
    brought_by=BroughtBy.NEW_TEXT,
    spread=Spread.ALWAYS,
    # Only a method can call a constructor.
    victims=lambda _holder, reached: [
        user for user in reached if user.kind in METHODS and not user.requires
    ],
    sample="""
        class Box {
          const size: int
          const larger := size + 1
          constructor() ensures false { size := larger; new; assert larger == size + 1; }
        }
        method Goal() ensures false { var box := new Box(); }""",
)
