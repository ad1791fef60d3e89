"""Names, types and quotations: the words that stand for one thing each."""

from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.vocabulary import Role

LONGEST_CONSTRAINT = 60
"""Characters of a subset type's constraint that are repeated beside a variable of that type."""

_SCALARS = {
    "int": "integer",
    "nat": "non-negative integer",
    "real": "real number",
    "bool": "boolean",
    "char": "character",
    "string": "string",
}
_COLLECTIONS = {
    "seq": "sequence",
    "set": "finite set",
    "iset": "possibly infinite set",
    "multiset": "multiset",
    "array": "array",
    "map": "finite map",
    "imap": "possibly infinite map",
}
_ENGLISH = frozenset(
    {"a", "an", "the", "it", "and", "or", "not", "of", "to", "from", "at", "all", "every", "some"}
    | {"empty", "plus", "minus", "times", "item", "items", "index", "key", "first", "value"}
)
"""A variable with one of these names would read as a word of the sentence."""


def backquoted(code: str) -> str:
    return f"`` {code} ``" if "`" in code else f"`{code}`"


def quotation(node: Node) -> str:
    """Its code on one line, without comments."""
    source = node.source
    spaced = (
        f"{' ' if at > node.first and source.gap(at) else ''}{source.tokens[at]}"
        for at in range(node.first, node.last + 1)
    )
    return backquoted("".join(spaced).replace("\n", "\\n"))


def named(name: str) -> str:
    return backquoted(name) if name.lower() in _ENGLISH else name


def with_article(noun: str) -> str:
    return f"{'an' if noun.lstrip('`')[:1].lower() in tuple('aeio') else 'a'} {noun}"


def type_noun(type_: Type | None, name: str = "") -> str:
    """As in `sequence s (of integers)`."""
    noun, detail = _noun(type_) if type_ else ("value", "")
    return " ".join(filter(None, [noun, name and named(name), detail and f"({detail})"]))


def variable(program: Program, node: Node) -> str:
    """A subset type is a premise that nobody sees, so it is spelled out beside the variable."""
    noun, type_ = type_noun(node.type, node.name), node.type
    while type_ and not type_.is_subset and type_.base:
        type_ = type_.base
    if not type_ or type_.declaration not in program.index:
        return noun
    definition = program[type_.declaration].node
    bound, constraint = definition.get(Role.VARIABLE), definition.get(Role.CONSTRAINT)
    if not bound or not constraint:
        return noun
    uses = {part: node.name for part in constraint.walk() if part.target == bound.target}
    text = constraint.text_with(uses)
    captured = node.name != bound.name and node.name in constraint.tokens
    if captured or "\n" in text or len(text) > LONGEST_CONSTRAINT:
        return f"{noun} (limited by its type)"
    return f"{noun} (limited to {backquoted(text)})"


def _noun(type_: Type) -> tuple[str, str]:
    if type_.text in _SCALARS:
        return _SCALARS[type_.text], ""
    if type_.head in _COLLECTIONS and type_.text.startswith(f"{type_.head}<"):
        held = " to ".join(map(_plural, type_.arguments))
        return _COLLECTIONS[type_.head], f"{'from' if 'map' in type_.head else 'of'} {held}"
    if type_.head != "parameter" and type_.text.isidentifier():
        return named(type_.text), ""
    nullable = type_.text.partition("<")[0].endswith("?") and type_.head != "arrow"
    return "value", f"of type {backquoted(type_.text)}{', possibly null' if nullable else ''}"


def _plural(type_: Type) -> str:
    return (
        f"{_SCALARS[type_.text]}s" if type_.text in _SCALARS else f"{backquoted(type_.text)} values"
    )
