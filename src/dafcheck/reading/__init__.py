"""A contract in literal English, made from its tree with no model."""

from collections import Counter

from dafcheck.dafny.contract import definitions_of
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.reading.declarations import Reader
from dafcheck.reading.nouns import named
from dafcheck.reading.outline import Outline, bulleted, plain
from dafcheck.text import some

MOST_DEFINITIONS = 12
LONGEST_DEFINITION = 25
"""Lines. A definition is read whole or not at all, since part of one would say something else."""
LARGEST_DEFINITION = 2000
"""Characters, for one that is mostly a quotation."""
PREDICATE_ALLOWANCE = 12
"""A predicate may be this many times as long. It is the very thing that a contract says."""
MOST_NAMED = 30
"""Of the definitions that are not read. The rest are counted."""


def reading_of(program: Program, declaration: Declaration) -> str:
    """Plain text, in which indentation shows grouping and scope, and code is in backquotes."""
    lines = Reader(program, declaration).contract().lines
    text = "\n".join(lines)
    # Only these are sure to be English. Any other first word may be a name, whose case matters.
    if text.startswith(("for every ", "if ", "the ", "all of ", "there is ", "this ")):
        text = text[0].upper() + text[1:]
    if definitions := _definitions(program, definitions_of(program, declaration)):
        text += "\n\n" + "\n".join(bulleted("Where", definitions).lines)
    return text


def _definitions(program: Program, reached: list[Declaration]) -> list[Outline]:
    spellings = Counter(used.node.name for used in reached)
    names = [
        used.node.name if spellings[used.node.name] == 1 else used.name.partition("#")[0]
        for used in reached
    ]
    read = [
        _capped(name, used, Reader(program, used).definition(name))
        for used, name in zip(reached[:MOST_DEFINITIONS], names, strict=False)
    ]
    if rest := [named(name) for name in names[MOST_DEFINITIONS:]]:
        unread = some(rest, MOST_NAMED)
        read.append(plain(f"only the nearest {MOST_DEFINITIONS} are read; it also uses {unread}"))
    return read


def _capped(name: str, used: Declaration, definition: Outline) -> Outline:
    is_predicate = used.node.type is not None and used.node.type.head == "bool"
    allowance = PREDICATE_ALLOWANCE if is_predicate else 1
    lines, characters = LONGEST_DEFINITION * allowance, LARGEST_DEFINITION * allowance
    if len(definition.lines) > lines:
        return plain(f"{named(name)} is too long to read here (over {lines} lines)")
    if sum(map(len, definition.lines)) > characters:
        return plain(f"{named(name)} is too long to read here (over {characters} characters)")
    return definition
