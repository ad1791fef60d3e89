"""How to spell, beside one declaration, what is declared elsewhere.

The way to another module is learned from how the program itself writes it, which is right
whatever mixture of `import`, `opened`, aliases and `refines` brings that module in.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

from dafcheck.dafny.declaration import Declaration, Use
from dafcheck.dafny.program import Program, remembered
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind, Role

INT = Type("int", "int", None, (), None, is_subset=False)

_DATATYPES = (Kind.DATATYPE, Kind.CODATATYPE)


class Scope:
    def __init__(self, program: Program, beside: Declaration) -> None:
        self._program = program
        self._beside = beside
        self._prefixes: dict[str, str | None] = {beside.module: ""}

    def name(self, declared: Declaration) -> str | None:
        """For a type, or a static function or constant. None if it is out of reach."""
        if declared.owner:
            owner = self.name(self._program[declared.owner])
            return owner and f"{owner}.{declared.node.name}"
        if declared.module not in self._prefixes:
            self._prefixes[declared.module] = self._way_to(declared.module)
        prefix = self._prefixes[declared.module]
        return None if prefix is None else prefix + declared.node.name

    def constructor(self, datatype: Declaration, constructor: Node) -> str | None:
        """With its datatype in front only where it would be ambiguous without."""
        name = self.name(datatype)
        if name is None:
            return None
        formals = self._beside.node.all(Role.INPUTS, Role.OUTPUTS)
        bearers = _bearers(self._program, None)[constructor.name]
        bearers += sum(formal.name == constructor.name for formal in formals)
        if bearers > 1 + (constructor.name == datatype.node.name):
            return f"{name}.{constructor.name}"
        return name.removesuffix(datatype.node.name) + constructor.name

    def spelled(self, node: Node) -> str:
        """An expression from elsewhere, with the way to each function and constant in it."""
        mentions = (part for part in node.walk() if part.kind == Kind.NAME and part.target)
        named = {
            mention: self._program[mention.target]
            for mention in mentions
            if mention.target and mention.target[0] != "$"
        }
        return node.text_with(
            {
                mention: self.name(declared) or mention.name
                for mention, declared in named.items()
                if declared.node.name == mention.name and not declared.owner
            }
        )

    def qualified(self, mention: Node, receiver: str | None) -> str | None:
        """How to write a name of a declaration from outside any type, if that is known.

        `receiver` is what to write for the `this` that a member's name leaves unsaid.
        """
        head = mention.get(Role.HEAD)
        if not mention.target or mention.target[0] == "$" or (head and head.type):
            return None
        declared = self._program[mention.target]
        for constructor in declared.node.all(Role.CONSTRUCTORS):
            if constructor.name == mention.name:
                return self.constructor(declared, constructor)
        if declared.node.name != mention.name or (declared.owner and not declared.static):
            return f"{receiver}.{mention.name}" if receiver and not head else None
        return self.name(declared)

    def type(self, type: Type) -> str | None:
        spelled = [self.type(argument) for argument in type.arguments]
        arguments = [argument for argument in spelled if argument]
        if len(arguments) < len(spelled):
            return None
        if type.declaration and type.head != "parameter":
            name = self.name(self._program[type.declaration])
        elif type.head == "tuple":
            return f"({', '.join(arguments)})"
        elif type.head == "arrow":
            return f"({', '.join(arguments[:-1])}) -> {arguments[-1]}"
        else:
            name = type.text.partition("<")[0]
        return name and name + (f"<{', '.join(arguments)}>" if arguments else "")

    def members(self, module: str) -> Iterator[Declaration]:
        return (self._program[name] for name in _members(self._program, None).get(module, ()))

    def _way_to(self, goal: str) -> str | None:
        """Breadth first, since a module's own imports can be reached through it."""
        known = {self._beside.module: ""}
        waiting = [self._beside.module]
        for module in waiting:
            for other, written in self._neighbours(module):
                if other not in known:
                    # What a module has opened is not passed on, but the name of its import is.
                    opened_there = not written and module != self._beside.module
                    step = f"{other.rpartition('.')[2]}." if opened_there else written
                    known[other] = known[module] + step
                    waiting.append(other)
                if other == goal:
                    return known[other]
        return None

    def _neighbours(self, module: str) -> Iterator[tuple[str, str]]:
        own = [self._beside] if module == self._beside.module else []
        for user in chain(own, self.members(module)):
            yield from _ways_in(self._program, user)
        for user in own:
            yield from _ways_in_signature(self._program, user)


@remembered
def _ways_in(program: Program, user: Declaration) -> list[tuple[str, str]]:
    """Each module that a declaration uses by name, with what it writes in front of the name."""
    # A field may have its datatype's name. What stands in front of that is a value, and no module.
    dotted = (node for node in user.node.walk() if node.kind == Kind.DOT_NAME)
    fields = {(n.source, n.first, n.name) for n in dotted if (h := n.get(Role.HEAD)) and h.type}
    ways = []
    for use in user.uses:
        used = program[use.name]
        if used.owner or (use.source, use.token, used.node.name) in fields:
            continue
        if (written := _qualifier(use, used.node.name)) is not None:
            ways.append((used.module, written))
    return ways


def _ways_in_signature(program: Program, user: Declaration) -> Iterator[tuple[str, str]]:
    """The same for its parameters' types, whose uses are placed at the parameters' own names."""
    for formal in user.node.all(Role.INPUTS, Role.OUTPUTS):
        for used in (program[use.name] for use in user.uses if use.token == formal.first):
            if not used.owner and used.node.name in formal.tokens:
                at = formal.first + formal.tokens.index(used.node.name)
                if written := _qualifier(Use(used.name, formal.source, at), used.node.name):
                    yield used.module, written


@remembered
def _bearers(program: Program, _key: None) -> Counter[str]:
    """How many declarations and constructors go by each name."""
    names: Counter[str] = Counter()
    for entry in program.index.values():
        # An abstract type gives way to the datatype that refines it.
        names[entry.name.rpartition(".")[2]] += entry.kind != Kind.ABSTRACT_TYPE
        if entry.kind in _DATATYPES:
            names.update(node.name for node in program[entry.name].node.all(Role.CONSTRUCTORS))
    return names


@remembered
def _members(program: Program, _key: None) -> Mapping[str, list[str]]:
    """The names of what stands directly in each module or type."""
    members = defaultdict(list)
    for name in program.index:
        members[name.rpartition(".")[0]].append(name)
    return members


def _qualifier(use: Use, name: str) -> str | None:
    """What is written in front of a name. None where Dafny supplied the use."""
    tokens, first, last = use.source.tokens, use.token, use.token
    while first >= 2 and tokens[first - 1] == ".":
        first -= 2
    while tokens[last] != name and tokens[last + 1 : last + 2] == (".",):
        last += 2
    path = tokens[first : last + 1]
    return "".join(path[: path.index(name)]) if name in path else None


def instantiated(type: Type, arguments: Mapping[str, Type] | None = None) -> Type:
    """With a type for each type parameter: the one that is given for it, or else `int`."""
    if type.head == "parameter" and not type.base:
        return (arguments or {}).get(type.text, INT)
    return replace(
        type,
        arguments=tuple(instantiated(argument, arguments) for argument in type.arguments),
        base=type.base and instantiated(type.base, arguments),
    )
