"""Which of the reference's asserts a task gives. Those stay, since one may be the goal."""

import difflib
from collections.abc import Callable, Iterator, Sequence

from dafcheck.dafny.program import scan
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind

type _Words = tuple[str, ...]


def given_hints(reference: Node, modified_input: str) -> Callable[[Node], bool]:
    """For each assert and `decreases *` of the reference, whether the input has it at that place.

    The input need not parse, so its tokens are lined up with the reference's.
    """
    heads = {node.first: _head(node) for node in reference.walk() if _may_be_goal(node)}
    if not any(words[0] in modified_input for words in heads.values()):
        return lambda _hint: False
    known = sorted(set(heads.values()), key=len, reverse=True)
    tokens = scan(modified_input).tokens
    if not any(words[:2] == tokens[at : at + 2] for at in _starts(tokens) for words in known):
        return lambda _hint: False
    ours = list(_grouped(reference.source.tokens, known))
    theirs = [words for _, words in _grouped(tokens, known)]
    kept = {ours[number][0] for number in _common([words for _, words in ours], theirs)}
    return lambda hint: hint.first in kept


def _may_be_goal(node: Node) -> bool:
    return node.kind == Kind.ASSERT or node.gives_up_termination


def _head(node: Node) -> _Words:
    """Without its `;`."""
    return node.tokens[:-1] if node.tokens[-1] == ";" else node.tokens


def _starts(tokens: _Words) -> Iterator[int]:
    return (at for at, token in enumerate(tokens) if token in ("assert", "decreases"))


def _grouped(tokens: _Words, heads: Sequence[_Words]) -> Iterator[tuple[int, _Words]]:
    """Each token with its number. An assert's keyword stands for the whole of it."""
    starts = set(_starts(tokens))
    for at, token in enumerate(tokens):
        whole = (words for words in heads if _stands_at(words, tokens, at)) if at in starts else ()
        yield at, next(iter(whole), (token,))


def _stands_at(words: _Words, tokens: _Words, at: int) -> bool:
    end = at + len(words)
    ends = words[0] == "decreases" or tokens[end : end + 1] in ((";",), ("by",))
    return ends and tokens[at:end] == words


def _common(ours: Sequence[_Words], theirs: Sequence[_Words]) -> Iterator[int]:
    """The numbers of our items that they have too. Most tasks change one place, if any."""
    shortest = min(len(ours), len(theirs))
    start = next((n for n in range(shortest) if ours[n] != theirs[n]), shortest)
    end = next((n for n in range(shortest - start) if ours[~n] != theirs[~n]), shortest - start)
    yield from range(start)
    yield from range(len(ours) - end, len(ours))
    ours, theirs = ours[start : len(ours) - end], theirs[start : len(theirs) - end]
    if any(len(words) > 1 for words in theirs):
        blocks = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
        yield from (start + block.a + n for block in blocks for n in range(block.size))
