"""Values in words. A phrase inside another is bracketed wherever its end could be in doubt."""

from dataclasses import dataclass
from enum import IntEnum

from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.logic import bare
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.reading.nouns import named, quotation

DEEPEST_TERM = 4
"""Phrases within phrases. Deeper than this, the code is the easier of the two to read."""

_ARITHMETIC = {"+": "plus", "-": "minus", "*": "times"}
_SET_OPERATORS = {"+": "united with", "-": "without the members of", "*": "intersected with"}
_OPERATORS = {
    "int": _ARITHMETIC | {"%": "modulo"},
    "real": _ARITHMETIC | {"/": "divided by"},
    "seq": {"+": "followed by"},
    "set": _SET_OPERATORS,
    "iset": _SET_OPERATORS,
}
_RUNS = ({"+", "-"}, {"*"})
"""Operators that English, like Dafny, reads from left to right with no brackets."""
_SIZES = {"seq": "the length of", "map": "the number of keys in"}
_BUILT_IN_FIELDS = {"Length": "length", "Keys": "set of keys", "Values": "set of values"}


class Grip(IntEnum):
    LOOSE = 0
    """As `x plus 1`."""
    PREFIX = 1
    """As `the length of s`."""
    WORD = 2


@dataclass(frozen=True)
class Phrase:
    text: str
    grip: Grip = Grip.WORD
    bracketed: bool = False
    """Whether it has brackets for grouping in it."""


class Phrases:
    """Puts the values in one declaration into words."""

    def __init__(self, program: Program, declaration: Declaration) -> None:
        self.program = program
        two_state = declaration.kind.startswith("TwoState")
        self.earlier = "in the earlier state" if two_state else "before the call"
        self.former = "the earlier value of" if two_state else "the pre-call value of"
        self.since = "since the earlier state" if two_state else "during the call"
        self._late = {
            node.target
            for node in declaration.node.walk()
            if node.role in (Role.OUTPUTS, Role.RESULT, Role.VARIABLE)
            or node.kind == Kind.NAME_PATTERN
        }

    def text(self, node: Node) -> str:
        return self._phrase(node, 0).text

    def operand(self, node: Node) -> str:
        """For the end of a prefix such as `every object in`."""
        return self._part(node, Grip.PREFIX, 0).text

    def sort(self, node: Node) -> str:
        """The head of its type, which decides what an operator means. Newtypes are seen through."""
        type_ = node.type
        while (
            type_ and type_.head == "newtype" and (owner := self.find(type_.expanded.declaration))
        ):
            type_ = owner.node.type
        return type_.head if type_ else ""

    def is_reference(self, node: Node) -> bool:
        return self.sort(node) == "class" or self.sort(node).startswith("array")

    def find(self, name: str | None) -> Declaration | None:
        return self.program[name] if name and name in self.program.index else None

    def looks_back(self, old: Node) -> bool:
        """`old` leaves variables alone, so `before the call` would be false of a result."""
        late = any(part.target in self._late for part in old.walk() if part.target)
        return old.tokens[1] == "(" and not late

    def _phrase(self, node: Node, depth: int) -> Phrase:
        node = bare(node)
        return self._word(node) or self._compound(node, depth + 1) or Phrase(quotation(node))

    def _part(self, node: Node, grip: Grip, depth: int) -> Phrase:
        phrase = self._phrase(node, depth)
        if phrase.grip >= grip:
            return phrase
        # Brackets within brackets are harder to read in English than in code.
        if phrase.bracketed:
            return Phrase(quotation(bare(node)))
        return Phrase(f"({phrase.text})", bracketed=True)

    def _fill(self, pattern: str, grip: Grip, depth: int, *nodes: Node) -> Phrase:
        """Only what ends a prefix can itself be a prefix with no brackets."""
        grips = [*[Grip.WORD] * (len(nodes) - 1), Grip.PREFIX if grip else Grip.WORD]
        parts = [
            Phrase(quotation(node)) if self._is_path(node) else self._part(node, least, depth)
            for node, least in zip(map(bare, nodes), grips, strict=True)
        ]
        text = pattern.format(*(part.text for part in parts))
        return Phrase(text, grip, any(part.bracketed for part in parts))

    def _is_path(self, node: Node) -> bool:
        """Whether it is a field, or an item of a field or item. A phrase quotes those."""
        if node.kind == Kind.SEQ_SELECT:
            return bare(node[Role.COLLECTION]).kind in (Kind.DOT_NAME, Kind.SEQ_SELECT)
        return node.kind == Kind.DOT_NAME and self.find(node.target) is not None

    def _word(self, node: Node) -> Phrase | None:
        match node.kind:
            case Kind.LITERAL if "\n" not in node.text:
                return Phrase(node.text)
            case Kind.NEGATION if node[Role.INNER].kind == Kind.LITERAL:
                return Phrase(node.text)
            case Kind.THIS:
                return Phrase("this object" if self.sort(node) == "class" else "this value")
            case Kind.NAME if len(node.tokens) == 1:
                return Phrase(self._constant(node) or named(node.name))
            case Kind.SEQ_DISPLAY if not node.children:
                return Phrase("the empty sequence")
            case Kind.SET_DISPLAY if not node.children:
                return Phrase("the empty set")
        return None

    def _constant(self, node: Node) -> str | None:
        constant = self.find(node.target)
        value = constant.node.get(Role.DEFINITION) if constant else None
        is_number = value and value.kind == Kind.LITERAL and value.text[0].isdigit()
        return f"{value.text} ({node.name})" if value and is_number else None

    def _compound(self, node: Node, depth: int) -> Phrase | None:
        match node.kind if depth <= DEEPEST_TERM else "":
            case Kind.BINARY:
                return self._operation(node, depth)
            case Kind.UNARY if node.operator == "Cardinality":
                size = _SIZES.get(self.sort(node[Role.INNER]), "the size of")
                return self._fill(f"{size} {{}}", Grip.PREFIX, depth, node[Role.INNER])
            case Kind.DOT_NAME:
                return self._field(node, depth)
            case Kind.SEQ_SELECT:
                return self._selection(node, depth)
            case Kind.OLD if self.looks_back(node):
                return self._old(node, depth)
        return None

    def _operation(self, node: Node, depth: int) -> Phrase | None:
        sort, left, right = self.sort(node), node[Role.FIRST], node[Role.SECOND]
        # Dafny's division rounds down only where the divisor is positive.
        if sort == "int" and node.operator == "/" and right.kind == Kind.LITERAL:
            return self._fill("{} divided by {} (rounded down)", Grip.LOOSE, depth, left, right)
        if not (word := _OPERATORS.get(sort, {}).get(node.operator)):
            return None
        runs_on = "set" not in sort and any({left.operator, node.operator} <= r for r in _RUNS)
        first = self._part(left, Grip.LOOSE if runs_on else Grip.WORD, depth)
        second = self._part(right, Grip.WORD, depth)
        text = f"{first.text} {word} {second.text}"
        return Phrase(text, Grip.LOOSE, first.bracketed or second.bracketed)

    def _field(self, node: Node, depth: int) -> Phrase | None:
        """A path such as `s.items[i].price` is quoted, since English would read it backwards."""
        member, owner = self.find(node.target), node[Role.HEAD]
        if member and not self._word(bare(owner)):
            return None
        name = node.name if member else _BUILT_IN_FIELDS.get(node.name)
        is_field = not (member and member.kind in FUNCTIONS) and not node.name.endswith("?")
        if name and is_field and owner.type and self.sort(owner) != "tuple":
            return self._fill(f"the {name} of {{}}", Grip.PREFIX, depth, owner)
        return None

    def _selection(self, node: Node, depth: int) -> Phrase | None:
        whole, bounds = node[Role.COLLECTION], node.all(Role.FIRST, Role.SECOND)
        match self.sort(whole), node.operator, [bound.role for bound in bounds]:
            case "seq" | "array", "[]", _:
                pattern = "the item at index {} of {}"
            case "map" | "imap", "[]", _:
                pattern = "the entry for {} in {}"
            case "multiset", "[]", _:
                pattern = "the number of copies of {} in {}"
            case "seq" | "array", "[..]", []:
                pattern = "the contents of {}"
            case "seq" | "array", "[..]", [Role.SECOND]:
                pattern = "the part before index {} of {}"
            case "seq" | "array", "[..]", [Role.FIRST]:
                pattern = "the part from index {} onward of {}"
            case "seq" | "array", "[..]", _:
                pattern = "the part from index {} to just before index {} of {}"
            case _:
                return None
        return self._fill(pattern, Grip.PREFIX, depth, *bounds, whole)

    def _old(self, node: Node, depth: int) -> Phrase | None:
        # `old(a)[0]` is the present item of the same array, which no short phrase makes clear.
        if self.is_reference(node):
            return None
        return self._fill(f"{self.former} {{}}", Grip.PREFIX, depth, node[Role.EXPRESSION])
