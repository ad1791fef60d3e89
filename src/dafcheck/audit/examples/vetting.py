"""Turning what an example says into Dafny text that is one plain expression and nothing more.

A value goes into a proof of ours, so it must not be able to end the expression, hide what follows
it, or assume anything. Dafny's scanner and parser decide that, against a list of what is allowed.
"""

import re
from decimal import Decimal
from itertools import accumulate

from dafcheck.audit.examples.example import DEEPEST_VALUE, Written
from dafcheck.dafny.program import scan
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Kind

MOST_TOKENS = 5_000

_ALLOWED = frozenset(
    {Kind.LITERAL, Kind.CHAR_LITERAL, Kind.STRING_LITERAL, Kind.NAME, Kind.DOT_NAME, Kind.CALL}
    | {Kind.PARENTHESES, Kind.DATATYPE_VALUE, Kind.DATATYPE_UPDATE, Kind.CONVERSION}
    | {Kind.BINARY, Kind.CHAIN, Kind.UNARY, Kind.NEGATION, Kind.CONDITIONAL}
    | {Kind.SEQ_DISPLAY, Kind.SET_DISPLAY, Kind.MULTISET_DISPLAY, Kind.MAP_DISPLAY}
    | {Kind.SEQ_SELECT, Kind.MULTI_SELECT, Kind.SEQ_UPDATE, Kind.SEQ_CONSTRUCTION}
    | {Kind.MULTISET_OF, Kind.LAMBDA, Kind.BOUND_VARIABLE}
)
"""None of these holds a statement, an attribute, a frame or the pattern of a verifier bug."""
_CLOSERS = {"(": ")", "[": "]", "{": "}", "{:": "}"}
_ONLY_NUMBERS = re.compile(r"[-+*/\d., \[\]{}]+")
_WHOLE_NUMBER = re.compile(r"(?<![\d.])\d+(?![\d.])")
_FRACTION = re.compile(r"-?\d+\.0*[1-9]\d*")
_BRACKETS = {"set": "{%s}", "iset": "iset{%s}", "multiset": "multiset{%s}", "tuple": "(%s)"}


class BadExample(Exception):
    """An example does not fit its declaration, for the reason in the message."""


def spelled(value: Written, type: Type | None) -> str:
    """A JSON value as Dafny text of a type. A string is Dafny already, and is only checked."""
    plain = type.expanded if type else None
    head = plain.head if plain else ""
    if isinstance(value, str):
        return _with_reals(expression(value)) if _holds_reals(plain) else expression(value)
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float) and value.is_integer() and head in ("int", "bitvector"):
        # Some writers of JSON give every number a point.
        return f"{Decimal(repr(value)):.0f}"
    if isinstance(value, int | float):
        digits = f"{Decimal(repr(value)):f}"
        is_real = head == "real" or isinstance(value, float)
        return digits + (".0" if is_real and "." not in digits else "")
    types = [*plain.arguments] if plain else []
    if head != "tuple":
        is_row = head.startswith("array") and head != "array"
        types = [plain if is_row and _has_lists(value) else (types or [None])[0]] * len(value)  # type: ignore[list-item]
    padded = [*types, *[None] * len(value)]
    return _BRACKETS.get(head, "[%s]") % ", ".join(map(spelled, value, padded))


def _holds_reals(type: Type | None) -> bool:
    """Whether a type is `real`, or a collection or an array of nothing else."""
    while type and type.head != "datatype" and len(type.expanded.arguments) == 1:
        type = type.expanded.arguments[0]
    return type is not None and type.head == "real"


def _with_reals(text: str) -> str:
    """Dafny takes no `2` for a real. Where a text has only numbers, each can only mean one."""
    return _WHOLE_NUMBER.sub(r"\g<0>.0", text) if _ONLY_NUMBERS.fullmatch(text) else text


def is_fraction(text: str) -> bool:
    """Whether the text is a decimal number that is not whole."""
    return bool(_FRACTION.fullmatch(text))


def _has_lists(values: tuple[Written, ...]) -> bool:
    return any(isinstance(value, tuple) for value in values)


def expression(text: str) -> str:
    """The text on one line, if its brackets match and it has no comment and no `;`."""
    parts = statements(text)
    if len(parts) > 1:
        raise BadExample("it should be one expression, with no `;`")
    return parts[0]


def statements(text: str) -> list[str]:
    """The same as `expression`, for each of the parts that `;` separates."""
    if not all(character.isprintable() or character in "\t\r\n" for character in text):
        raise BadExample("it has a control character; write that as an escape, such as `\\n`")
    source = scan(text)
    tokens = source.tokens
    if not tokens:
        raise BadExample('it is empty; an empty string is written `"\\"\\""` in JSON')
    gaps = [*map(source.gap, range(len(tokens))), source.text[source.end(len(tokens) - 1) :]]
    if source.preprocessed or source.unclosed_comment or any(map(str.strip, gaps)):
        raise BadExample("it has a comment or a directive")
    if len(tokens) > MOST_TOKENS:
        raise BadExample(f"it has more than {MOST_TOKENS:,} tokens")
    _check_tokens(tokens)
    parts = [""]
    depths = accumulate((token in _CLOSERS) - (token in ")]}") for token in tokens)
    for token, gap, depth in zip(tokens, gaps, depths, strict=False):
        if token == ";" and not depth:
            parts.append("")
        else:
            parts[-1] += (" " if gap and parts[-1] else "") + token
    return parts[:-1] if parts[1:] and not parts[-1] else parts


def _check_tokens(tokens: tuple[str, ...]) -> None:
    awaited: list[str] = []
    for token in tokens:
        if "\n" in token:
            raise BadExample("a string in it runs over two lines")
        # Alone, these begin a literal that would run on into our own text.
        if token in ('"', "'", "@", "\\"):
            raise BadExample(f"it has a stray `{token}`")
        if token in _CLOSERS:
            awaited.append(_CLOSERS[token])
        elif token in _CLOSERS.values() and (not awaited or awaited.pop() != token):
            raise BadExample("its brackets do not match")
        if len(awaited) > DEEPEST_VALUE:
            raise BadExample(f"its brackets are nested more than {DEEPEST_VALUE} deep")
    if awaited:
        raise BadExample("its brackets do not match")


def check_tree(tree: Node) -> None:
    """Refuse an expression that has any part which is not on the list."""
    for node in tree.walk():
        if node.kind not in _ALLOWED:
            raise BadExample(
                f"`{node.text[:40]}` is not allowed in a value; "
                "use literals, constructors, operators, lambdas and calls of functions"
            )
