"""Writing a concrete value as a Dafny expression."""

from collections.abc import Iterable
from decimal import Decimal, localcontext
from fractions import Fraction

from dafcheck.dafny.program import Program
from dafcheck.dafny.scope import Scope
from dafcheck.dafny.syntax import Type
from dafcheck.dafny.vocabulary import Role
from dafcheck.evaluation.concrete import (
    Array,
    Concrete,
    Map,
    Multiset,
    Record,
    Unsupported,
    members,
)
from dafcheck.evaluation.interpreter import Evaluator

_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\0": r"\0", "\\": "\\\\"}


class Literals:
    """Writes values beside one declaration. One that has no literal raises `Unsupported`."""

    def __init__(self, program: Program, scope: Scope, *, standalone: bool = False) -> None:
        """With `standalone`, a literal has its type even where the context gives none."""
        self._program = program
        self._scope = scope
        self._standalone = standalone
        self._evaluator = Evaluator(program)

    def of(self, value: Concrete, type: Type | None) -> str:
        written = self._plain(value, type)
        if not self._standalone:
            return written
        spelled = self._scope.type(type) if type and not _is_generic(type) else None
        if spelled and type and type.head in ("newtype", "bitvector"):
            return f"({written} as {spelled})"
        if spelled and type and type.expanded.arguments and _hides_its_type(value, written):
            return f"(var literal': {spelled} := {written}; literal')"
        return f"({written})" if written[0] == "-" else written

    def _plain(self, value: Concrete, type: Type | None) -> str:
        match value:
            case None:
                return "null"
            case bool():
                return str(value).lower()
            case int():
                return str(value)
            case Fraction():
                return _real(value)
            case str():
                return _quoted(value, "'")
            case Array():
                return value.name
            case Record():
                return self._record(value, type)
            case tuple() | frozenset() | Multiset() | Map():
                return self._collection(value, type.expanded if type else None)
        raise Unsupported("a function has no literal")

    def _collection(self, value: Concrete, type: Type | None) -> str:
        head, arguments = (type.head, type.arguments) if type else ("", ())
        first, last = (arguments[0], arguments[-1]) if arguments else (None, None)
        if isinstance(value, Map):
            items = (f"{self.of(key, first)} := {self.of(item, last)}" for key, item in value.items)
            return f"{'imap' if head == 'imap' else 'map'}[{_in_order(items)}]"
        if isinstance(value, tuple):
            if isinstance(value[0], str) if value else first and first.head == "char":
                return _quoted(value, '"')
            return f"[{', '.join(self.of(element, first) for element in value)}]"
        keyword = "multiset" if isinstance(value, Multiset) else "iset" if head == "iset" else ""
        return f"{keyword}{{{_in_order(self.of(member, first) for member in members(value))}}}"

    def _record(self, value: Record, type: Type | None) -> str:
        typed = list(self._evaluator.typed_parts(type, value))
        fields = [
            self.of(field, own) for own, field in typed or ((None, part) for part in value.fields)
        ]
        name, declared = value.constructor, type and type.expanded.declaration
        if declared and type and type.head == "datatype":
            datatype = self._program[declared]
            for constructor in datatype.node.all(Role.CONSTRUCTORS):
                if constructor.name == value.constructor:
                    name = self._scope.constructor(datatype, constructor) or name
                    if "nameonly" in constructor.tokens:
                        fields = list(map("{} := {}".format, value.names, fields))
        return f"{name}({', '.join(fields)})" if fields or not name else name


def _is_generic(type: Type) -> bool:
    return type.head == "parameter" or any(map(_is_generic, type.arguments))


def _hides_its_type(value: Concrete, written: str) -> bool:
    """A constructor need not mention every type argument, and an empty collection mentions none."""
    if isinstance(value, Record):
        return bool(value.constructor)
    return written.endswith(("[]", "{}"))


def _in_order(texts: Iterable[str]) -> str:
    """Python's order within a set changes from run to run, and evidence must not."""
    return ", ".join(sorted(texts, key=lambda text: (len(text), text)))


def _real(number: Fraction) -> str:
    places = number.denominator.bit_length()
    if 10**places % number.denominator:
        return f"({number.numerator}.0 / {number.denominator}.0)"
    with localcontext(prec=places + number.numerator.bit_length() + 1):
        digits = f"{Decimal(number.numerator) / number.denominator:f}"
    return digits if "." in digits else f"{digits}.0"


def _quoted(characters: Iterable[str], quote: str) -> str:
    def escaped(character: str) -> str:
        if character == quote:
            return f"\\{quote}"
        plain = character if " " <= character <= "~" else f"\\U{{{ord(character):X}}}"
        return _ESCAPES.get(character, plain)

    return f"{quote}{''.join(map(escaped, characters))}{quote}"
