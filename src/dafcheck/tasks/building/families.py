"""Families: programs so alike that a split must keep them on one side."""

from collections.abc import Iterable, Mapping

from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard.hints import hints
from dafcheck.storage.cache import digest

_OPTIONAL = frozenset({";", "(", ")", "&&", "||"})
"""Tokens that layout can add. To overlook too many only keeps more programs on one side."""
_BEFORE_A_NAME = frozenset({"label", "module", "import", "opened"})


def shape(tree: Node) -> str:
    """A hash that ignores names, layout, hints and the order of declarations.

    Every name becomes the same word, so it does not matter how a renaming treats scopes.
    """
    tokens = tree.source.tokens
    names = {node.name for node in tree.walk()}
    names |= {word for at, word in enumerate(tokens[1:]) if tokens[at] in _BEFORE_A_NAME}
    names |= {word for at, word in enumerate(tokens[:-1]) if tokens[at + 1] in (".", ":")}
    hinted = {token for hint in hints(tree) for token in range(hint.first, hint.last + 1)}

    def of(node: Node) -> str:
        members = node.children if node is tree else node.all(Role.MEMBERS)
        apart = {token for member in members for token in range(member.first, member.last + 1)}
        own = (n for n in range(node.first, node.last + 1) if n not in apart and n not in hinted)
        words = (tokens[n] for n in own if tokens[n] not in _OPTIONAL)
        return digest(["" if word in names else word for word in words], sorted(map(of, members)))

    return of(tree)


def joined(traits: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Each program's family, where programs that share any trait are of one family.

    A family is named by its least trait, so the order of the programs does not matter.
    """
    parents: dict[str, str] = {}

    def root(trait: str) -> str:
        while (parent := parents.get(trait, trait)) != trait:
            parents[trait] = parents.get(parent, parent)
            trait = parent
        return trait

    kept = {name: list(own) for name, own in traits.items()}
    for own in kept.values():
        roots = set(map(root, own))
        parents |= dict.fromkeys(roots, min(roots))
    return {name: root(own[0]) for name, own in kept.items()}
